/* A package joins the sections of many .dwo files, and has an index of each unit's part of them. libdw is
 * given one unit's parts as an ELF file in memory, with the addresses and ranges that the skeleton would
 * supply. */
#include "symbols/dwarf-package.h"

#include <dwarf.h>

typedef struct {
    const guint8 *bytes;
    gsize size;
} Span;

enum { INFO, ABBREV, STR_OFFSETS, RNGLISTS, STR, ADDR, RANGES, NAMES, N_SECTIONS };

static const char *const section_names[N_SECTIONS] = {
    ".debug_info.dwo", ".debug_abbrev.dwo", ".debug_str_offsets.dwo", ".debug_rnglists.dwo",
    ".debug_str.dwo",  ".debug_addr.dwo",   ".debug_ranges.dwo",      ".shstrtab",
};

/* The index has four words, a hash table of unit ids and their rows, and then two tables with a column for
 * each section: the offsets, under a row of DW_SECT numbers, and the sizes. */
enum { INDEX_HEADER_BYTES = 16, ADDR_HEADER_BYTES = 8 };

struct LsDwarfPackage {
    LsElfFile *file;
    Span index, sections[N_SECTIONS];
    guint32 version, n_columns, n_rows, n_slots;
    GString *names;
    GPtrArray *dwarfs, *elves, *address_tables;
};

static Span read_section(const LsElfFile *file, const char *name)
{
    Elf_Scn *section = ls_elf_file_find_section(file, name);
    GElf_Shdr header;
    if (!section || !gelf_getshdr(section, &header) ||
        (header.sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0))
        return (Span){0};
    const Elf_Data *data = elf_getdata(section, NULL);
    return data && data->d_buf ? (Span){data->d_buf, data->d_size} : (Span){0};
}

static Span slice(Span whole, guint64 offset, guint64 size)
{
    return offset < whole.size ? (Span){whole.bytes + offset, MIN(size, whole.size - offset)} : (Span){0};
}

/* Little-endian; 0 past the end. */
static guint64 read_number(Span span, guint64 offset, gsize width)
{
    guint64 number = 0;
    if (slice(span, offset, width).size == width)
        memcpy(&number, span.bytes + offset, width);
    return number;
}

LsDwarfPackage *ls_dwarf_package_read(LsElfFile *file, const LsElfFile *skeletons)
{
    g_autoptr(LsDwarfPackage) package = g_new0(LsDwarfPackage, 1);
    package->file = file;
    package->dwarfs = g_ptr_array_new_with_free_func((GDestroyNotify)(void (*)(void))dwarf_end);
    package->elves = g_ptr_array_new_with_free_func((GDestroyNotify)(void (*)(void))elf_end);
    package->address_tables = g_ptr_array_new_with_free_func(g_free);
    package->names = g_string_new_len("", 1);
    for (int i = 0; i < N_SECTIONS; i++)
        g_string_append_len(package->names, section_names[i], (gssize)strlen(section_names[i]) + 1);

    for (int i = INFO; i <= STR; i++)
        package->sections[i] = read_section(file, section_names[i]);
    package->sections[ADDR] = read_section(skeletons, ".debug_addr");
    package->sections[RANGES] = read_section(skeletons, ".debug_ranges");
    package->sections[NAMES] = (Span){(const guint8 *)package->names->str, package->names->len};
    package->index = read_section(file, ".debug_cu_index");
    package->version = read_number(package->index, 0, 2);
    package->n_columns = read_number(package->index, 4, 4);
    package->n_rows = read_number(package->index, 8, 4);
    package->n_slots = read_number(package->index, 12, 4);
    if (!package->n_slots || package->n_slots > package->index.size ||
        package->n_columns > package->index.size || ls_elf_file_has_changed(file))
        return NULL;
    ls_elf_file_finish_reading(file);
    return g_steal_pointer(&package);
}

void ls_dwarf_package_free(LsDwarfPackage *package)
{
    g_ptr_array_unref(package->dwarfs);
    g_ptr_array_unref(package->elves);
    g_ptr_array_unref(package->address_tables);
    g_string_free(package->names, TRUE);
    ls_elf_file_free(package->file);
    g_free(package);
}

/* From 1; 0 if there is no such unit. */
static guint64 find_row(const LsDwarfPackage *package, guint64 id)
{
    guint64 rows = INDEX_HEADER_BYTES + (guint64)package->n_slots * 8;
    for (guint64 i = 0; i < package->n_slots; i++) {
        guint64 slot = (id + i * (id >> 32 | 1)) & (package->n_slots - 1);
        guint64 row = read_number(package->index, rows + slot * 4, 4);
        if (!row || read_number(package->index, INDEX_HEADER_BYTES + slot * 8, 8) == id)
            return row;
    }
    return 0;
}

static Span find_part(const LsDwarfPackage *package, guint64 row, int section, guint32 column_id)
{
    guint64 table = INDEX_HEADER_BYTES + (guint64)package->n_slots * 12;
    guint64 row_bytes = (guint64)package->n_columns * 4;
    for (guint64 cell = table; cell < table + row_bytes; cell += 4) {
        if (read_number(package->index, cell, 4) == column_id)
            return slice(package->sections[section], read_number(package->index, cell + row * row_bytes, 4),
                         read_number(package->index, cell + (package->n_rows + row) * row_bytes, 4));
    }
    return (Span){0};
}

static guint64 offset_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : 0;
}

/* Range lists count from the skeleton's address, which libdw takes for 0. So the table is made to count from
 * there too. In DWARF 4 it has no header, and so no known end. */
static Span find_addresses(LsDwarfPackage *package, Dwarf_Die *skeleton, guint64 base, gsize unit_bytes)
{
    Span all = package->sections[ADDR];
    guint64 start = offset_attribute(skeleton, DW_AT_addr_base);
    Span table =
        start ? slice(all, start, read_number(all, start - ADDR_HEADER_BYTES, 4))
              : slice(all, offset_attribute(skeleton, DW_AT_GNU_addr_base), unit_bytes * sizeof(guint64));
    if (!base)
        return table;
    guint64 *moved = g_memdup2(table.bytes, table.size);
    g_ptr_array_add(package->address_tables, moved);
    for (gsize i = 0; i < table.size / sizeof *moved; i++)
        moved[i] -= base;
    return (Span){(const guint8 *)moved, table.size};
}

static gboolean add_section(Elf *elf, gsize name, guint32 type, Span contents)
{
    Elf_Scn *section = elf_newscn(elf);
    Elf_Data *data = elf_newdata(section);
    if (!data)
        return FALSE;
    data->d_buf = (void *)contents.bytes;
    data->d_size = contents.size;
    return gelf_update_shdr(section,
                            &(GElf_Shdr){.sh_name = name, .sh_type = type, .sh_size = contents.size});
}

static Dwarf *open_parts(LsDwarfPackage *package, const Span *parts)
{
    Elf *elf = elf_clone(package->file->elf, ELF_C_EMPTY);
    g_ptr_array_add(package->elves, elf);
    GElf_Ehdr header;
    if (!gelf_getehdr(package->file->elf, &header) || !gelf_newehdr(elf, gelf_getclass(package->file->elf)))
        return NULL;
    header.e_shnum = N_SECTIONS + 1;
    header.e_shstrndx = NAMES + 1;
    gsize name = 1;
    for (int i = 0; i < N_SECTIONS; name += strlen(section_names[i++]) + 1) {
        if (!add_section(elf, name, i == NAMES ? SHT_STRTAB : SHT_PROGBITS, parts[i]))
            return NULL;
    }
    Dwarf *dwarf = gelf_update_ehdr(elf, &header) ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    g_ptr_array_add(package->dwarfs, dwarf);
    return dwarf;
}

gboolean ls_dwarf_package_find_unit(LsDwarfPackage *package, Dwarf_Die *skeleton, Dwarf_Die *unit,
                                    guint64 *base)
{
    guint64 id = 0;
    dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
    guint64 row = find_row(package, id);
    if (!row)
        return FALSE;
    Dwarf_Addr low = 0;
    dwarf_lowpc(skeleton, &low);

    Span parts[N_SECTIONS] = {
        [INFO] = find_part(package, row, INFO, DW_SECT_INFO),
        [ABBREV] = find_part(package, row, ABBREV, DW_SECT_ABBREV),
        [STR_OFFSETS] = find_part(package, row, STR_OFFSETS, DW_SECT_STR_OFFSETS),
        [STR] = package->sections[STR],
        [RANGES] =
            slice(package->sections[RANGES], offset_attribute(skeleton, DW_AT_GNU_ranges_base), G_MAXSIZE),
        [NAMES] = package->sections[NAMES],
    };
    if (package->version >= 5)
        parts[RNGLISTS] = find_part(package, row, RNGLISTS, DW_SECT_RNGLISTS);
    parts[ADDR] = find_addresses(package, skeleton, low, parts[INFO].size);

    Dwarf *dwarf = open_parts(package, parts);
    Dwarf_CU *cu = NULL;
    if (!dwarf || dwarf_get_units(dwarf, NULL, &cu, NULL, NULL, unit, NULL) != 0)
        return FALSE;
    *base = low;
    return TRUE;
}
