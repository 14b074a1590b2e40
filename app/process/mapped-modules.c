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

/* A module's first bytes, which as a rule have its headers and notes too. */
typedef struct {
    const LsImage *image;
    guint64 start;
    guint8 bytes[1024];
} Head;

static gboolean read_head(const LsImage *image, guint64 start, Head *head)
{
    head->image = image;
    head->start = start;
    return ls_image_read(image, start, head->bytes, sizeof head->bytes) == 0;
}

static void read_part(const Head *head, guint64 address, gpointer buffer, gsize size)
{
    if (size <= sizeof head->bytes && address - head->start <= sizeof head->bytes - size)
        memcpy(buffer, head->bytes + (address - head->start), size);
    else
        ls_image_read(head->image, address, buffer, size);
}

static char *read_build_id(const Head *head, guint64 bias, const Elf64_Phdr *segment)
{
    alignas(8) guint8 notes[512];
    gsize size = MIN(segment->p_memsz, sizeof notes), length = 0;
    read_part(head, bias + segment->p_vaddr, notes, size);
    const guint8 *id = ls_find_build_id(notes, size, segment->p_align, &length);
    return id ? ls_build_id_to_text(id, length) : NULL;
}

static guint checksum_of(const Head *head)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(head->bytes, sizeof head->bytes);
    return g_bytes_hash(bytes);
}

gboolean ls_mapped_module_is_loaded(const LsMappedModule *module, const LsImage *image)
{
    Head head;
    return read_head(image, module->range.start, &head) && checksum_of(&head) == module->checksum;
}

static gboolean read_module(const LsImage *image, guint64 start, LsMappedModule *module)
{
    Head head;
    Elf64_Ehdr header;
    Elf64_Phdr segments[32];
    if (!read_head(image, start, &head) || memcmp(head.bytes, ELFMAG, SELFMAG) != 0)
        return FALSE;
    read_part(&head, start, &header, sizeof header);
    gsize count = MIN(header.e_phnum, G_N_ELEMENTS(segments));
    read_part(&head, start + header.e_phoff, segments, count * sizeof *segments);
    LsRange linked = {G_MAXUINT64, 0};
    for (gsize i = 0, n_holes = 0; i < count; i++) {
        if (segments[i].p_type == PT_LOAD) {
            LsRange hole = {(linked.end + LS_PAGE_SIZE - 1) & -(guint64)LS_PAGE_SIZE,
                            segments[i].p_vaddr & -(guint64)LS_PAGE_SIZE};
            if (linked.end && hole.start < hole.end && n_holes < LS_MOST_HOLES)
                module->holes[n_holes++] =
                    (LsRange){start + hole.start - linked.start, start + hole.end - linked.start};
            linked.start = MIN(linked.start, hole.end);
            linked.end = MAX(linked.end, segments[i].p_vaddr + segments[i].p_memsz);
        }
    }
    module->checksum = checksum_of(&head);
    module->bias = start - linked.start;
    module->range = (LsRange){start, (module->bias + linked.end + 7) & ~7UL};
    if (linked.start >= linked.end)
        return FALSE;
    for (gsize i = 0; i < count && !module->build_id; i++) {
        if (segments[i].p_type == PT_NOTE)
            module->build_id = read_build_id(&head, module->bias, &segments[i]);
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

const LsMappedModule *ls_modules_find_owner(const GArray *modules, guint64 address)
{
    const LsMappedModule *module = ls_ranges_find(modules, address);
    for (guint i = 0; module && i < LS_MOST_HOLES; i++) {
        if (ls_range_contains(module->holes[i], address))
            return NULL;
    }
    return module;
}

void ls_mapped_module_set_file(LsMappedModule *module, const char *open_as)
{
    g_autofree char *mapped = module->path;
    module->path = open_as || module->build_id ? ls_path_before_deletion(mapped) : g_strdup(mapped);
    module->open_as = g_strdup(open_as);
}
