#include "process/module-exports.h"

#include <libelf.h>
#include <string.h>

enum {
    MOST_SEGMENTS = 32,
    MOST_ENTRIES = 1024,
    LONGEST_CHAIN = 1024,
    LONGEST_NAME = 64,
    MOST_TABLE_BYTES = 64 << 20,
};

static guint64 find_dynamic_section(const LsImage *image, const LsMappedModule *module)
{
    Elf64_Ehdr header;
    Elf64_Phdr segments[MOST_SEGMENTS];
    ls_image_read(image, module->range.start, &header, sizeof header);
    gsize count = MIN(header.e_phnum, MOST_SEGMENTS);
    ls_image_read(image, module->range.start + header.e_phoff, segments, count * sizeof *segments);
    for (gsize i = 0; i < count; i++) {
        if (segments[i].p_type == PT_DYNAMIC)
            return module->bias + segments[i].p_vaddr;
    }
    return 0;
}

gboolean ls_exports_open(LsExports *exports, const LsImage *image, const LsMappedModule *module)
{
    *exports = (LsExports){image, module->bias};
    guint64 section = find_dynamic_section(image, module);
    Elf64_Dyn entry;
    for (guint i = 0; section && i < MOST_ENTRIES; i++) {
        if (ls_image_read(image, section + i * sizeof entry, &entry, sizeof entry) || entry.d_tag == DT_NULL)
            break;
        /* The loader adds the bias to most of them. */
        guint64 address =
            entry.d_un.d_ptr + (ls_range_contains(module->range, entry.d_un.d_ptr) ? 0 : module->bias);
        if (entry.d_tag == DT_SYMTAB)
            exports->symbols = address;
        else if (entry.d_tag == DT_STRTAB)
            exports->strings = address;
        else if (entry.d_tag == DT_STRSZ)
            exports->strings_size = MIN(entry.d_un.d_val, MOST_TABLE_BYTES);
        else if (entry.d_tag == DT_GNU_HASH)
            exports->gnu_hash = address;
        else if (entry.d_tag == DT_HASH)
            exports->hash = address;
        else if (entry.d_tag == DT_RELA)
            exports->relocations = address;
        else if (entry.d_tag == DT_RELASZ)
            exports->relocations_size = entry.d_un.d_val;
        else if (entry.d_tag == DT_JMPREL)
            exports->calls = address;
        else if (entry.d_tag == DT_PLTRELSZ)
            exports->calls_size = entry.d_un.d_val;
    }
    char last;
    return exports->symbols && exports->strings_size && (exports->gnu_hash || exports->hash) &&
           !ls_image_read(image, exports->strings + exports->strings_size - 1, &last, sizeof last);
}

static guint32 read_entry(const LsExports *exports, guint64 table, guint64 index)
{
    guint32 entry;
    ls_image_read(exports->image, table + index * sizeof entry, &entry, sizeof entry);
    return entry;
}

static LsRange range_if_named(const LsExports *exports, guint64 index, const char *name)
{
    Elf64_Sym symbol;
    char found[LONGEST_NAME];
    gsize size = MIN(strlen(name) + 1, sizeof found);
    ls_image_read(exports->image, exports->symbols + index * sizeof symbol, &symbol, sizeof symbol);
    ls_image_read(exports->image, exports->strings + symbol.st_name, found, size);
    guint64 start = exports->bias + symbol.st_value;
    return symbol.st_shndx != SHN_UNDEF && memcmp(found, name, size) == 0
               ? (LsRange){start, start + symbol.st_size}
               : (LsRange){0};
}

static LsRange find_by_gnu_hash(const LsExports *exports, const char *name)
{
    struct {
        guint32 n_buckets, first_symbol, n_filter_words, shift;
    } table;
    ls_image_read(exports->image, exports->gnu_hash, &table, sizeof table);
    if (!table.n_buckets)
        return (LsRange){0};
    guint64 buckets = exports->gnu_hash + sizeof table + table.n_filter_words * sizeof(guint64);
    guint64 chains = buckets + table.n_buckets * sizeof(guint32);
    LsRange found = {0};
    guint64 first = read_entry(exports, buckets, elf_gnu_hash(name) % table.n_buckets);
    for (guint64 index = first; first && !found.start && index < first + LONGEST_CHAIN; index++) {
        found = range_if_named(exports, index, name);
        if (read_entry(exports, chains, index - table.first_symbol) & 1)
            break;
    }
    return found;
}

static LsRange find_by_hash(const LsExports *exports, const char *name)
{
    guint64 n_buckets = read_entry(exports, exports->hash, 0);
    LsRange found = {0};
    guint64 index = n_buckets ? read_entry(exports, exports->hash, 2 + elf_hash(name) % n_buckets) : 0;
    for (guint i = 0; index && !found.start && i < LONGEST_CHAIN; i++) {
        found = range_if_named(exports, index, name);
        index = read_entry(exports, exports->hash, 2 + n_buckets + index);
    }
    return found;
}

LsRange ls_exports_find_range(const LsExports *exports, const char *name)
{
    return exports->gnu_hash ? find_by_gnu_hash(exports, name) : find_by_hash(exports, name);
}

/* NULL if it is too large, or cannot be read. A NUL follows it. */
static gpointer read_table(const LsExports *exports, guint64 address, guint64 size)
{
    g_autofree char *table = size <= MOST_TABLE_BYTES ? g_malloc0(size + 1) : NULL;
    return table && !ls_image_read(exports->image, address, table, size) ? g_steal_pointer(&table) : NULL;
}

/* Also true if the tables cannot be read. A slot that still points into `unbound` has never been used. */
static gboolean has_bound(const LsExports *exports, const char *strings, const char *prefix, guint64 table,
                          guint64 size, LsRange unbound)
{
    g_autofree Elf64_Rela *entries = read_table(exports, table, size);
    guint64 count = entries ? size / sizeof *entries : 0, n_symbols = 0;
    for (guint64 i = 0; i < count; i++)
        n_symbols = MAX(n_symbols, ELF64_R_SYM(entries[i].r_info) + 1);
    g_autofree Elf64_Sym *symbols = read_table(exports, exports->symbols, n_symbols * sizeof *symbols);
    if (!entries || !symbols)
        return TRUE;
    for (guint64 i = 0; i < count; i++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(entries[i].r_info)];
        if (symbol->st_shndx != SHN_UNDEF || symbol->st_name >= exports->strings_size ||
            strncmp(strings + symbol->st_name, prefix, strlen(prefix)) != 0)
            continue;
        guint64 slot;
        ls_image_read(exports->image, exports->bias + entries[i].r_offset, &slot, sizeof slot);
        if (!ls_range_contains(unbound, slot))
            return TRUE;
    }
    return FALSE;
}

gboolean ls_module_may_have_called(const LsImage *image, const LsMappedModule *module,
                                   const char *const *prefixes)
{
    LsExports exports;
    if (!ls_exports_open(&exports, image, module))
        return TRUE;
    g_autofree char *strings = read_table(&exports, exports.strings, exports.strings_size);
    for (; strings && *prefixes; prefixes++) {
        if (memmem(strings, exports.strings_size, *prefixes, strlen(*prefixes)) &&
            (has_bound(&exports, strings, *prefixes, exports.calls, exports.calls_size, module->range) ||
             has_bound(&exports, strings, *prefixes, exports.relocations, exports.relocations_size,
                       (LsRange){0})))
            return TRUE;
    }
    return !strings;
}

gboolean ls_modules_may_have_called(const LsImage *image, const GArray *modules, const char *const *prefixes)
{
    for (guint i = 0; i < modules->len; i++) {
        if (ls_module_may_have_called(image, &g_array_index(modules, LsMappedModule, i), prefixes))
            return TRUE;
    }
    return FALSE;
}
