#include "record/linked/program-code.h"

#include "base/range-index.h"
#include "process/image.h"

enum { LONGEST_STUB = 24, MOST_PADDING = 15, RELR_SECTION = 19 };

/* A word that the loader fills in. */
typedef struct {
    guint64 address;
    guint64 target;
    LsPart *import; /* in place of a target */
} Pointer;

typedef struct {
    LsRange range;
    guint64 offset;
    const guint8 *bytes; /* NULL until they are read */
} Segment;

const char *ls_plain_symbol(const char *symbol)
{
    const char *scope = symbol[0] == '_' && symbol[1] == 'R' ? strstr(symbol, "7___rustc") : NULL;
    const char *name = scope ? strstr(scope, "___rust_") : NULL;
    return name ? name + 1 : symbol;
}

static const guint8 *read_bytes(LsProgramCode *code, LsRange range)
{
    Segment *segment = (Segment *)ls_ranges_find(code->segments, range.start);
    if (!segment || range.end < range.start || range.end > segment->range.end)
        return NULL;
    if (!segment->bytes) {
        Elf_Data *data = elf_getdata_rawchunk(code->file->elf, (int64_t)segment->offset,
                                              segment->range.end - segment->range.start, ELF_T_BYTE);
        segment->bytes = data ? data->d_buf : NULL;
        code->has_failed |= !data;
    }
    return segment->bytes ? segment->bytes + (range.start - segment->range.start) : NULL;
}

static guint64 read_word(LsProgramCode *code, guint64 address)
{
    guint64 word = 0;
    const guint8 *bytes = read_bytes(code, (LsRange){address, address + sizeof word});
    if (bytes)
        memcpy(&word, bytes, sizeof word);
    return word;
}

static int compare_starts(gconstpointer a, gconstpointer b)
{
    return (*(const guint64 *)a > *(const guint64 *)b) - (*(const guint64 *)a < *(const guint64 *)b);
}

void ls_part_clear(LsPart *part)
{
    g_clear_pointer(&part->aliases, g_ptr_array_unref);
    g_clear_pointer(&part->uses, g_ptr_array_unref);
    g_clear_pointer(&part->calls, g_ptr_array_unref);
}

static void read_segments(LsProgramCode *code, LsRange *read_only)
{
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(code->file->elf, i, &header); i++) {
        Segment segment = {{header.p_vaddr, header.p_vaddr + header.p_filesz}, header.p_offset};
        if (header.p_type == PT_LOAD)
            g_array_append_val(code->segments, segment);
        if (header.p_type == PT_GNU_RELRO)
            *read_only = (LsRange){header.p_vaddr, header.p_vaddr + header.p_memsz};
    }
    g_array_sort(code->segments, compare_starts);
}

static void read_symbols(LsProgramCode *code, const LsElfFile *symbols, LsRange read_only)
{
    gsize strings = 0;
    Elf_Data *table = ls_elf_file_read_table(symbols, ".symtab", &strings);
    GElf_Sym symbol;
    GElf_Shdr section;
    for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        const char *name = elf_strptr(symbols->elf, strings, symbol.st_name);
        if (!name || symbol.st_shndx == SHN_UNDEF ||
            (type != STT_FUNC && type != STT_OBJECT && type != STT_TLS) ||
            !gelf_getshdr(elf_getscn(symbols->elf, symbol.st_shndx), &section))
            continue;
        LsPart part = {{symbol.st_value, symbol.st_value + symbol.st_size},
                       ls_plain_symbol(name),
                       type == STT_FUNC  ? LS_PART_FUNCTION
                       : type == STT_TLS ? LS_PART_THREAD_LOCAL
                                         : LS_PART_VARIABLE,
                       section.sh_flags & SHF_WRITE && !ls_range_contains(read_only, symbol.st_value)};
        if (part.range.end > part.range.start)
            g_array_append_val(type == STT_TLS ? code->thread_locals : code->parts, part);
    }
}

static void join_aliases(LsProgramCode *code)
{
    g_array_sort(code->parts, compare_starts);
    LsPart *parts = (LsPart *)code->parts->data;
    guint count = 0;
    for (guint i = 0; i < code->parts->len; i++) {
        const char *name = parts[i].name;
        if (!count || parts[count - 1].range.start != parts[i].range.start) {
            parts[count++] = parts[i];
        } else {
            parts[count - 1].aliases = parts[count - 1].aliases ?: g_ptr_array_new();
            g_ptr_array_add(parts[count - 1].aliases, (gpointer)name);
        }
        if (parts[count - 1].kind == LS_PART_FUNCTION)
            g_hash_table_insert(code->functions, (gpointer)name, &parts[count - 1]);
    }
    g_array_set_size(code->parts, count);
}

static LsPart *get_import(LsProgramCode *code, const char *name)
{
    if (!g_hash_table_contains(code->imports, name))
        g_hash_table_insert(code->imports, (gpointer)name,
                            g_memdup2(&(LsPart){{0}, name, LS_PART_IMPORT}, sizeof(LsPart)));
    return g_hash_table_lookup(code->imports, name);
}

static void read_relocations(LsProgramCode *code, Elf_Data *table)
{
    gsize strings = 0;
    Elf_Data *symbols = ls_elf_file_read_table(code->file, ".dynsym", &strings);
    code->has_failed |= !table || !symbols;
    GElf_Rela relocation;
    GElf_Sym symbol;
    for (int i = 0; gelf_getrela(table, i, &relocation); i++) {
        Pointer pointer = {relocation.r_offset, relocation.r_addend};
        if (GELF_R_SYM(relocation.r_info) && gelf_getsym(symbols, GELF_R_SYM(relocation.r_info), &symbol)) {
            pointer.target += symbol.st_value;
            /* The second is a library's variable, which is copied into the program. */
            if (symbol.st_shndx == SHN_UNDEF || symbol.st_value == pointer.address)
                pointer.import = get_import(code, elf_strptr(code->file->elf, strings, symbol.st_name) ?: "");
        }
        g_array_append_val(code->pointers, pointer);
    }
}

/* An even word is an address. An odd one has a bit for each of the next 63 words. */
static void read_packed_relocations(LsProgramCode *code, LsRange table)
{
    guint64 next = 0;
    for (guint64 at = table.start; at < table.end && read_word(code, at); at += sizeof at) {
        guint64 word = read_word(code, at), address = word & 1 ? next : word;
        next = address + (word & 1 ? 63 : 1) * sizeof word;
        for (guint64 bits = word & 1 ? word >> 1 : 1; bits; bits >>= 1, address += sizeof word) {
            if (bits & 1)
                g_array_append_vals(code->pointers, &(Pointer){address, read_word(code, address)}, 1);
        }
    }
}

static void read_pointers(LsProgramCode *code)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(code->file->elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC))
            continue;
        if (header.sh_type == SHT_RELA)
            read_relocations(code, elf_getdata(section, NULL));
        else if (header.sh_type == RELR_SECTION)
            read_packed_relocations(code, (LsRange){header.sh_addr, header.sh_addr + header.sh_size});
    }
    /* At a fixed address, the linker has filled in the rest of this table. */
    if (code->is_fixed && gelf_getshdr(ls_elf_file_find_section(code->file, ".got"), &header)) {
        for (guint64 at = header.sh_addr;
             at - header.sh_addr < header.sh_size && read_bytes(code, (LsRange){at, at + 1});
             at += sizeof at) {
            if (ls_ranges_find(code->parts, read_word(code, at)))
                g_array_append_vals(code->pointers, &(Pointer){at, read_word(code, at)}, 1);
        }
    }
    g_array_sort(code->pointers, compare_starts);
}

LsProgramCode *ls_program_code_new(const LsElfFile *file, const LsElfFile *symbols)
{
    GElf_Ehdr header;
    LsProgramCode *code = g_new0(LsProgramCode, 1);
    code->file = file;
    code->is_fixed = gelf_getehdr(file->elf, &header) && header.e_type == ET_EXEC;
    code->parts = g_array_new(FALSE, FALSE, sizeof(LsPart));
    code->thread_locals = g_array_new(FALSE, FALSE, sizeof(LsPart));
    code->pointers = g_array_new(FALSE, FALSE, sizeof(Pointer));
    code->segments = g_array_new(FALSE, FALSE, sizeof(Segment));
    code->functions = g_hash_table_new(g_str_hash, g_str_equal);
    code->imports = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    LsRange read_only = {0};
    read_segments(code, &read_only);
    read_symbols(code, symbols, read_only);
    join_aliases(code);
    g_array_set_clear_func(code->parts, (GDestroyNotify)ls_part_clear);
    read_pointers(code);
    return code;
}

void ls_program_code_free(LsProgramCode *code)
{
    g_array_unref(code->parts);
    g_array_unref(code->thread_locals);
    g_array_unref(code->pointers);
    g_array_unref(code->segments);
    g_hash_table_unref(code->functions);
    g_hash_table_unref(code->imports);
    g_free(code);
}

LsPart *ls_program_code_find_function(const LsProgramCode *code, const char *name)
{
    return g_hash_table_lookup(code->functions, name);
}

static LsCode read_code(LsProgramCode *code, LsRange range)
{
    const guint8 *bytes = read_bytes(code, range);
    return (LsCode){bytes, bytes ? range : (LsRange){0}, code->is_fixed};
}

LsCode ls_program_code_read(LsProgramCode *code, const LsPart *function)
{
    guint next = ls_count_starts_up_to(code->parts, function->range.start);
    LsRange range = function->range;
    if (next < code->parts->len &&
        g_array_index(code->parts, LsPart, next).range.start - range.end <= MOST_PADDING)
        range.end = g_array_index(code->parts, LsPart, next).range.start;
    /* A detour takes the first word, also where that is more than the function. */
    return read_bytes(code, (LsRange){range.start, range.start + sizeof(guint64)}) ? read_code(code, range)
                                                                                   : (LsCode){0};
}

static const Pointer *find_pointer(const LsProgramCode *code, guint64 address)
{
    guint count = ls_count_starts_up_to(code->pointers, address);
    const Pointer *pointer = count ? &g_array_index(code->pointers, Pointer, count - 1) : NULL;
    return pointer && pointer->address == address ? pointer : NULL;
}

static LsPart *find_target(const LsProgramCode *code, const Pointer *pointer)
{
    return !pointer ? NULL : pointer->import ?: (LsPart *)ls_ranges_find(code->parts, pointer->target);
}

/* The linker's stubs have no symbols. Each jumps through a pointer. */
static LsPart *see_through_stub(LsProgramCode *code, guint64 address)
{
    g_autoptr(GArray) references =
        ls_code_list_references(read_code(code, (LsRange){address, address + LONGEST_STUB}));
    const Pointer *pointer = NULL;
    for (guint i = 0; i < references->len && !pointer; i++)
        pointer = find_pointer(code, g_array_index(references, LsReference, i).address);
    return find_target(code, pointer);
}

static LsPart *resolve(LsProgramCode *code, LsReference reference)
{
    LsPart *part = (LsPart *)ls_ranges_find(code->parts, reference.address);
    const Pointer *pointer = find_pointer(code, reference.address);
    if (!part)
        return pointer || !reference.is_call ? find_target(code, pointer)
                                             : see_through_stub(code, reference.address);
    if (part->kind == LS_PART_FUNCTION)
        return reference.is_call || reference.address == part->range.start ? part : NULL;
    return pointer && pointer->import && pointer->target == pointer->address ? pointer->import : part;
}

static void add_once(GPtrArray *parts, GHashTable *known, LsPart *part)
{
    if (part && g_hash_table_add(known, part))
        g_ptr_array_add(parts, part);
}

static void read_function(LsProgramCode *code, LsPart *function)
{
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL), called = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) references = ls_code_list_references(read_code(code, function->range));
    for (guint i = 0; i < references->len; i++) {
        LsReference reference = g_array_index(references, LsReference, i);
        LsPart *part =
            ls_range_contains(function->range, reference.address) ? NULL : resolve(code, reference);
        add_once(function->uses, used, part);
        if (reference.is_call && part && part->kind != LS_PART_VARIABLE)
            add_once(function->calls, called, part);
    }
}

static void read_variable(LsProgramCode *code, LsPart *variable)
{
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    LsRange range = variable->range;
    for (guint i = ls_count_starts_up_to(code->pointers, range.start - 1);
         i < code->pointers->len && g_array_index(code->pointers, Pointer, i).address < range.end; i++)
        add_once(variable->uses, used, find_target(code, &g_array_index(code->pointers, Pointer, i)));
    /* Nothing marks the pointers of a program at a fixed address. A round number is more likely a size. */
    if (!code->is_fixed || !read_bytes(code, range))
        return;
    for (guint64 at = range.start; at + sizeof at <= range.end; at += sizeof at) {
        guint64 word = read_word(code, at);
        LsPart *part = word % LS_SMALLEST_PAGE ? (LsPart *)ls_ranges_find(code->parts, word) : NULL;
        add_once(variable->uses, used, part && part->range.start == word ? part : NULL);
    }
}

const GPtrArray *ls_part_list_uses(LsProgramCode *code, LsPart *part)
{
    static const GPtrArray none;
    if (part->kind != LS_PART_FUNCTION && part->kind != LS_PART_VARIABLE)
        return &none;
    if (!part->uses) {
        part->uses = g_ptr_array_new();
        part->calls = g_ptr_array_new();
        (part->kind == LS_PART_FUNCTION ? read_function : read_variable)(code, part);
    }
    return part->uses;
}

const GPtrArray *ls_part_list_calls(LsProgramCode *code, LsPart *part)
{
    const GPtrArray *uses = ls_part_list_uses(code, part);
    return part->calls ?: uses;
}

GArray *ls_program_code_list_ranges(const LsProgramCode *code, GHashTable *parts, LsPartKind kind)
{
    GArray *ranges = g_array_new(FALSE, FALSE, sizeof(LsRange));
    LsRange *last = NULL;
    for (guint i = 0; i < code->parts->len; i++) {
        const LsPart *part = &g_array_index(code->parts, LsPart, i);
        if (part->kind != kind || !g_hash_table_contains(parts, part)) {
            last = NULL;
        } else if (last && part->range.start <= last->end + MOST_PADDING * (kind == LS_PART_FUNCTION)) {
            last->end = MAX(last->end, part->range.end);
        } else {
            g_array_append_val(ranges, part->range);
            last = &g_array_index(ranges, LsRange, ranges->len - 1);
        }
    }
    return ranges;
}

/* The parts themselves, and the linker's pointers to them. */
static GArray *list_targets(const LsProgramCode *code, GHashTable *parts)
{
    GArray *targets = ls_program_code_list_ranges(code, parts, LS_PART_FUNCTION);
    g_autoptr(GArray) variables = ls_program_code_list_ranges(code, parts, LS_PART_VARIABLE);
    g_array_append_vals(targets, variables->data, variables->len);
    for (guint i = 0; i < code->pointers->len; i++) {
        const Pointer *pointer = &g_array_index(code->pointers, Pointer, i);
        if (!pointer->import && g_hash_table_contains(parts, find_target(code, pointer)) &&
            !ls_ranges_find(code->parts, pointer->address))
            g_array_append_vals(targets, &(LsRange){pointer->address, pointer->address + sizeof(guint64)}, 1);
    }
    g_array_sort(targets, compare_starts);
    return targets;
}

GPtrArray *ls_program_code_find_users(LsProgramCode *code, GHashTable *parts, GHashTable *except)
{
    GPtrArray *users = g_ptr_array_new();
    g_autoptr(GArray) targets = list_targets(code, parts);
    for (guint i = 0; i < code->parts->len; i++) {
        LsPart *part = &g_array_index(code->parts, LsPart, i);
        if (part->kind != LS_PART_FUNCTION || g_hash_table_contains(except, part) ||
            !ls_code_may_refer(read_code(code, part->range), targets))
            continue;
        const GPtrArray *uses = ls_part_list_uses(code, part);
        guint use = 0;
        while (use < uses->len && !g_hash_table_contains(parts, uses->pdata[use]))
            use++;
        if (use < uses->len)
            g_ptr_array_add(users, part);
    }
    return users;
}

static gboolean is_in_data(LsProgramCode *code, guint64 address)
{
    for (guint i = 0; i < code->pointers->len; i++) {
        if (g_array_index(code->pointers, Pointer, i).target == address)
            return TRUE;
    }
    for (guint i = 0; code->is_fixed && i < code->segments->len; i++) {
        LsRange range = g_array_index(code->segments, Segment, i).range;
        const guint8 *bytes = read_bytes(code, range);
        if (bytes && memmem(bytes, range.end - range.start, &address, sizeof address))
            return TRUE;
    }
    return FALSE;
}

gboolean ls_part_is_unused(LsProgramCode *code, LsPart *function)
{
    if (g_str_equal(function->name, "main") || is_in_data(code, function->range.start) ||
        ls_elf_file_find_export(code->file, function->name))
        return FALSE;
    g_autoptr(GHashTable) itself = g_hash_table_new(NULL, NULL);
    g_hash_table_add(itself, function);
    g_autoptr(GPtrArray) users = ls_program_code_find_users(code, itself, itself);
    return users->len == 0;
}
