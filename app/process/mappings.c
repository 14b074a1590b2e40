#include "process/mappings.h"

#include "preload/build-id.h"
#include "symbols/elf-file.h"

#include <string.h>

static void clear_mapping(gpointer data)
{
    g_free(((LsMapping *)data)->name);
}

/* "start-end rwxp offset major:minor inode name" */
static LsMapping parse_heading(char *line)
{
    LsMapping mapping = {0};
    mapping.range.start = g_ascii_strtoull(line, &line, 16);
    mapping.range.end = g_ascii_strtoull(line + 1, &line, 16);
    mapping.readable = line[1] == 'r';
    mapping.writable = line[2] == 'w';
    mapping.executable = line[3] == 'x';
    mapping.shared = line[4] == 's';
    mapping.file_offset = g_ascii_strtoull(line + 5, &line, 16);
    mapping.has_file = g_ascii_strtoull(strchr(line + 1, ' '), &line, 10) != 0;
    mapping.name = g_strdup(line + strspn(line, " "));
    return mapping;
}

static guint64 bytes_after(const char *line, const char *label)
{
    return g_str_has_prefix(line, label) ? 1024 * g_ascii_strtoull(line + strlen(label), NULL, 10) : 0;
}

static void parse_detail(const char *line, LsMapping *mapping)
{
    if (line[0] == 'R')
        mapping->resident_bytes += bytes_after(line, "Rss:");
    else if (line[0] == 'A' || line[0] == 'S' || line[0] == 'P')
        mapping->written_bytes += bytes_after(line, "Anonymous:") + bytes_after(line, "Swap:") +
                                  bytes_after(line, "Private_Hugetlb:");
    else if (line[0] == 'V')
        mapping->is_device = strstr(line, " io") || strstr(line, " pf");
}

GArray *ls_mappings_read(const LsProcessMemory *memory)
{
    GArray *mappings = g_array_new(FALSE, TRUE, sizeof(LsMapping));
    g_array_set_clear_func(mappings, clear_mapping);
    g_autofree char *text = ls_process_memory_proc_file(memory, "smaps");
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;) {
        if (!g_ascii_isupper(line[0])) {
            LsMapping mapping = parse_heading(line);
            g_array_append_val(mappings, mapping);
        } else if (mappings->len) {
            parse_detail(line, &g_array_index(mappings, LsMapping, mappings->len - 1));
        }
    }
    return mappings;
}

gconstpointer ls_ranges_find(const GArray *array, guint64 address)
{
    gsize element_size = g_array_get_element_size((GArray *)array);
    for (guint low = 0, high = array->len; low < high;) {
        guint middle = (low + high) / 2;
        const LsRange *range = (const LsRange *)(array->data + middle * element_size);
        if (address < range->start)
            high = middle;
        else if (address >= range->end)
            low = middle + 1;
        else
            return range;
    }
    return NULL;
}

static void clear_module(gpointer data)
{
    LsMappedModule *module = data;
    g_free(module->path);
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

static char *read_build_id(const LsProcessMemory *memory, guint64 bias, const Elf64_Phdr *segment)
{
    alignas(8) guint8 notes[512];
    gsize size = MIN(segment->p_memsz, sizeof notes), length = 0;
    ls_process_memory_read(memory, bias + segment->p_vaddr, notes, size);
    const guint8 *id = ls_find_build_id(notes, size, segment->p_align, &length);
    return id ? ls_build_id_to_text(id, length) : NULL;
}

static gboolean read_module(const LsProcessMemory *memory, guint64 start, LsMappedModule *module)
{
    Elf64_Ehdr header;
    Elf64_Phdr segments[32];
    if (ls_process_memory_read(memory, start, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return FALSE;
    gsize count = MIN(header.e_phnum, G_N_ELEMENTS(segments));
    ls_process_memory_read(memory, start + header.e_phoff, segments, count * sizeof *segments);
    LsRange linked = {G_MAXUINT64, 0};
    for (gsize i = 0; i < count; i++) {
        if (segments[i].p_type == PT_LOAD) {
            linked.start = MIN(linked.start, segments[i].p_vaddr & -(guint64)LS_PAGE_SIZE);
            linked.end = MAX(linked.end, segments[i].p_vaddr + segments[i].p_memsz);
        }
    }
    module->bias = start - linked.start;
    module->range = (LsRange){start, (module->bias + linked.end + 7) & ~7UL};
    if (linked.start >= linked.end)
        return FALSE;
    for (gsize i = 0; i < count && !module->build_id; i++) {
        if (segments[i].p_type == PT_NOTE)
            module->build_id = read_build_id(memory, module->bias, &segments[i]);
    }
    return TRUE;
}

GArray *ls_mappings_find_modules(const GArray *mappings, const LsProcessMemory *memory)
{
    GArray *modules = g_array_new(FALSE, TRUE, sizeof(LsMappedModule));
    g_array_set_clear_func(modules, clear_module);
    guint64 covered = 0;
    for (guint i = 0; i < mappings->len; i++) {
        const LsMapping *mapping = &g_array_index(mappings, LsMapping, i);
        LsMappedModule module = {0};
        if (mapping->has_file && !mapping->shared && !mapping->is_device && mapping->file_offset == 0 &&
            mapping->range.start >= covered && has_code(mappings, i) &&
            read_module(memory, mapping->range.start, &module)) {
            module.path = g_strdup(mapping->name);
            g_array_append_val(modules, module);
            covered = module.range.end;
        }
    }
    return modules;
}
