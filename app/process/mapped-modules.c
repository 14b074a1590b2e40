#include "process/mapped-modules.h"

#include "preload/build-id.h"
#include "process/proc-files.h"
#include "symbols/elf-file.h"

#include <string.h>

static void clear_module(gpointer data)
{
    LsMappedModule *module = data;
    g_free(module->path);
    g_free(module->open_as);
    g_free(module->build_id);
}

/* A file that the program maps in order to read it has no code mapped from it. */
static gboolean has_code(const GArray *mappings, guint first)
{
    const LsMapping *start = &g_array_index(mappings, LsMapping, first);
    for (const LsMapping *mapping = start; mapping < start + (mappings->len - first); mapping++) {
        if (!g_str_equal(mapping->name, start->name) ||
            (mapping != start && mapping->file_offset == 0 && !mapping->executable))
            break;
        if (mapping->executable)
            return TRUE;
    }
    return FALSE;
}

static char *read_build_id(const LsImage *image, guint64 bias, const Elf64_Phdr *segment)
{
    alignas(8) guint8 notes[512];
    gsize size = MIN(segment->p_memsz, sizeof notes), length = 0;
    ls_image_read(image, bias + segment->p_vaddr, notes, size);
    const guint8 *id = ls_find_build_id(notes, size, segment->p_align, &length);
    return id ? ls_build_id_to_text(id, length) : NULL;
}

static guint read_checksum(const LsImage *image, guint64 start)
{
    guint8 head[1024];
    ls_image_read(image, start, head, sizeof head);
    g_autoptr(GBytes) bytes = g_bytes_new_static(head, sizeof head);
    return g_bytes_hash(bytes);
}

gboolean ls_mapped_module_is_loaded(const LsMappedModule *module, const LsImage *image)
{
    return read_checksum(image, module->range.start) == module->checksum;
}

static gboolean read_module(const LsImage *image, guint64 start, LsMappedModule *module)
{
    Elf64_Ehdr header;
    Elf64_Phdr segments[32];
    if (ls_image_read(image, start, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return FALSE;
    gsize count = MIN(header.e_phnum, G_N_ELEMENTS(segments));
    ls_image_read(image, start + header.e_phoff, segments, count * sizeof *segments);
    LsRange linked = {G_MAXUINT64, 0};
    for (gsize i = 0; i < count; i++) {
        if (segments[i].p_type == PT_LOAD) {
            linked.start = MIN(linked.start, segments[i].p_vaddr & -(guint64)LS_PAGE_SIZE);
            linked.end = MAX(linked.end, segments[i].p_vaddr + segments[i].p_memsz);
        }
    }
    module->checksum = read_checksum(image, start);
    module->bias = start - linked.start;
    module->range = (LsRange){start, (module->bias + linked.end + 7) & ~7UL};
    if (linked.start >= linked.end)
        return FALSE;
    for (gsize i = 0; i < count && !module->build_id; i++) {
        if (segments[i].p_type == PT_NOTE)
            module->build_id = read_build_id(image, module->bias, &segments[i]);
    }
    return TRUE;
}

GArray *ls_mappings_find_modules(const GArray *mappings, const LsImage *image)
{
    GArray *modules = g_array_new(FALSE, TRUE, sizeof(LsMappedModule));
    g_array_set_clear_func(modules, clear_module);
    guint64 covered = 0;
    for (guint i = 0; i < mappings->len; i++) {
        const LsMapping *mapping = &g_array_index(mappings, LsMapping, i);
        LsMappedModule module = {0};
        if (mapping->has_file && !mapping->shared && !mapping->is_device && mapping->file_offset == 0 &&
            mapping->range.start >= covered && has_code(mappings, i) &&
            read_module(image, mapping->range.start, &module)) {
            module.path = g_strdup(mapping->name);
            g_array_append_val(modules, module);
            covered = module.range.end;
        }
    }
    return modules;
}

void ls_mapped_module_set_file(LsMappedModule *module, const char *open_as)
{
    g_autofree char *mapped = module->path;
    module->path = open_as || module->build_id ? ls_path_before_deletion(mapped) : g_strdup(mapped);
    module->open_as = g_strdup(open_as);
}
