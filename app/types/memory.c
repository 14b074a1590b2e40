#include "types/memory.h"

enum { LONGEST_NAME = 4096, NAME_STEP = 128, MOST_DATA = 1 << 20, MOST_PAGES = 4096 };

static guint64 measure_readable(const LsMemory *memory, guint64 address)
{
    const LsMapping *mapping = ls_ranges_find(memory->areas->mappings, address);
    return mapping && mapping->readable && !mapping->is_device ? mapping->range.end - address : 0;
}

static gboolean read_through_pages(const LsMemory *memory, guint64 address, gpointer buffer, gsize size)
{
    guint64 offset = address % LS_SMALLEST_PAGE;
    if (!memory->pages || offset + size > LS_SMALLEST_PAGE)
        return ls_image_read(memory->image, address, buffer, size) == 0;
    gpointer number = GSIZE_TO_POINTER(address / LS_SMALLEST_PAGE);
    char *page = g_hash_table_lookup(memory->pages, number);
    if (!page) {
        g_autofree char *fresh = g_malloc(LS_SMALLEST_PAGE);
        if (ls_image_read(memory->image, address - offset, fresh, LS_SMALLEST_PAGE) != 0)
            return FALSE;
        if (g_hash_table_size(memory->pages) == MOST_PAGES)
            g_hash_table_remove_all(memory->pages);
        page = g_steal_pointer(&fresh);
        g_hash_table_insert(memory->pages, number, page);
    }
    memcpy(buffer, page + offset, size);
    return TRUE;
}

gboolean ls_memory_read(const LsMemory *memory, guint64 address, gpointer buffer, gsize size)
{
    if (size <= measure_readable(memory, address) && read_through_pages(memory, address, buffer, size))
        return TRUE;
    memset(buffer, 0, size);
    return FALSE;
}

guint64 ls_memory_read_word(const LsMemory *memory, guint64 address)
{
    guint64 word = 0;
    ls_memory_read(memory, address, &word, sizeof word);
    return word;
}

char *ls_memory_read_name(const LsMemory *memory, guint64 address, const char *punctuation)
{
    char name[LONGEST_NAME];
    gsize most = MIN(sizeof name, measure_readable(memory, address));
    for (gsize i = 0; i < most; i++) {
        if (i % NAME_STEP == 0 && !ls_memory_read(memory, address + i, name + i, MIN(NAME_STEP, most - i)))
            break;
        if (!name[i])
            return i ? g_strdup(name) : NULL;
        if (!g_ascii_isalnum(name[i]) && !strchr(punctuation, name[i]))
            break;
    }
    return NULL;
}

GArray *ls_memory_read_data(const LsMemory *memory, LsRange module)
{
    GArray *words = g_array_new(FALSE, FALSE, sizeof(guint64));
    for (guint i = 0; i < memory->areas->mappings->len; i++) {
        const LsMapping *mapping = &g_array_index(memory->areas->mappings, LsMapping, i);
        guint64 start = MAX(mapping->range.start, module.start), end = MIN(mapping->range.end, module.end);
        if (!mapping->writable || start >= end || end - start > MOST_DATA)
            continue;
        guint before = words->len, count = (end - start) / sizeof(guint64);
        g_array_set_size(words, before + count);
        ls_memory_read(memory, start, &g_array_index(words, guint64, before), count * sizeof(guint64));
    }
    return words;
}
