#include "symbols/debug-info-private.h"

#include "base/range-index.h"
#include "symbols/line-program.h"
#include "symbols/wrappers.h"

#include <elfutils/libdwelf.h>

gboolean ls_module_path_is_c_library(const char *path)
{
    return strstr(path, "/libc.so.") || strstr(path, "/ld-linux");
}

static void hide_section(const LsElfFile *file, const char *name)
{
    Elf_Scn *section = ls_elf_file_find_section(file, name);
    GElf_Shdr header;
    if (section && gelf_getshdr(section, &header)) {
        header.sh_type = SHT_NOBITS;
        gelf_update_shdr(section, &header);
    }
}

/* libdw reads and inflates every section that it knows at once. */
static Dwarf *read_dwarf(const LsElfFile *file)
{
    static const char *const unused[] = {".debug_macro", ".debug_macinfo", ".debug_pubnames", ".debug_frame",
                                         ".debug_aranges"};
    for (gsize i = 0; i < G_N_ELEMENTS(unused); i++)
        hide_section(file, unused[i]);
    Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    /* libdw would exit with status 1, which could be the program's. */
    if (dwarf)
        dwarf_new_oom_handler(dwarf, abort);
    if (dwarf && ls_elf_file_has_changed(file))
        g_clear_pointer(&dwarf, dwarf_end);
    return dwarf;
}

static void read_shared_dwarf(LsDebugInfo *info, LsDebugSearch *search)
{
    const char *name = NULL;
    const void *id = NULL;
    ssize_t id_length = dwelf_dwarf_gnu_debugaltlink(info->dwarf, &name, &id);
    if (id_length <= 0)
        return;
    g_autofree char *build_id = ls_build_id_to_text(id, id_length);
    info->shared_file = ls_debug_search_shared(search, info->file, name, build_id);
    if (!info->shared_file)
        return;
    info->shared_dwarf = read_dwarf(info->shared_file);
    ls_elf_file_finish_reading(info->shared_file);
    if (info->shared_dwarf)
        dwarf_setalt(info->dwarf, info->shared_dwarf);
}

/* Returns where the ranges end that the linker discarded, or 0. */
static guint64 add_ranges(GArray *index, Dwarf_Die *die, guint64 unit_base, gconstpointer value)
{
    guint64 discarded_end = 0;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        start += unit_base;
        end += unit_base;
        if (start >= LS_FIRST_KEPT_ADDRESS)
            ls_range_index_add(index, start, end, value);
        else
            discarded_end = MAX(discarded_end, end);
    }
    return discarded_end;
}

static void free_unit(gpointer data)
{
    LsUnit *unit = data;
    g_clear_pointer(&unit->functions, g_array_unref);
    g_free(unit);
}

/* libdw's own search needs .debug_aranges, which clang omits. */
static void index_units(LsDebugInfo *info)
{
    Dwarf_CU *cu = NULL;
    Dwarf_Die die;
    guint8 type = 0;
    while (dwarf_get_units(info->dwarf, cu, &cu, NULL, &type, &die, NULL) == 0) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        info->has_split_units |= type == DW_UT_skeleton;
        LsUnit *unit = g_new0(LsUnit, 1);
        unit->die = die;
        info->has_scoped_names |= ls_language_has_scopes(dwarf_srclang(&die));
        g_ptr_array_add(info->units, unit);
        unit->discarded_end = add_ranges(info->unit_ranges, &unit->die, 0, unit);
    }
    ls_range_index_seal(info->unit_ranges);
}

LsDebugInfo *ls_debug_info_read(LsElfFile *file, const char *module_path, LsDebugSearch *search)
{
    g_autoptr(LsDebugInfo) info = g_new0(LsDebugInfo, 1);
    g_rec_mutex_init(&info->lock);
    info->file = file;
    info->units = g_ptr_array_new_with_free_func(free_unit);
    info->unit_ranges = ls_range_index_new();
    info->function_dies = g_ptr_array_new_with_free_func(g_free);
    info->paths = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    /* Every run reads the C library, whose location lists are a third of its bytes. */
    if (ls_module_path_is_c_library(module_path)) {
        hide_section(file, ".debug_loc");
        hide_section(file, ".debug_loclists");
    }
    info->dwarf = read_dwarf(file);
    if (!info->dwarf)
        return NULL;
    info->line_programs = elf_getdata(ls_elf_file_find_section(file, ".debug_line"), NULL);
    read_shared_dwarf(info, search);
    ls_elf_file_finish_reading(file);
    index_units(info);
    LsElfFile *package = info->has_split_units ? ls_debug_search_package(search, module_path) : NULL;
    if (package)
        info->package = ls_dwarf_package_read(package, file);
    return g_steal_pointer(&info);
}

void ls_debug_info_free(LsDebugInfo *info)
{
    g_ptr_array_unref(info->units);
    g_array_unref(info->unit_ranges);
    g_ptr_array_unref(info->function_dies);
    g_hash_table_unref(info->paths);
    g_clear_pointer(&info->types, g_hash_table_unref);
    if (info->index)
        info->free_index(info->index);
    g_rec_mutex_clear(&info->lock);
    g_clear_pointer(&info->package, ls_dwarf_package_free);
    dwarf_end(info->dwarf);
    dwarf_end(info->shared_dwarf);
    g_clear_pointer(&info->file, ls_elf_file_free);
    g_clear_pointer(&info->shared_file, ls_elf_file_free);
    g_free(info);
}

/* Lambdas, and methods of local classes, lie within other functions. */
static gboolean may_hold_functions(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
           tag == DW_TAG_lexical_block || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
           tag == DW_TAG_union_type;
}

static void index_functions(LsDebugInfo *info, LsUnit *unit, Dwarf_Die *parent, guint depth)
{
    Dwarf_Die die;
    if (depth > LS_DEEPEST_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram && ls_die_has_code(&die)) {
            Dwarf_Die *kept = g_memdup2(&die, sizeof die);
            g_ptr_array_add(info->function_dies, kept);
            guint64 discarded_end = add_ranges(unit->functions, kept, unit->base, kept);
            unit->discarded_end = MAX(unit->discarded_end, discarded_end);
        }
        if (may_hold_functions(tag))
            index_functions(info, unit, &die, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

Dwarf_Die *ls_unit_contents(LsDebugInfo *info, LsUnit *unit)
{
    if (!unit->contents.addr) {
        /* With -gsplit-dwarf, they are in a unit of another file. */
        Dwarf_Die split = {0};
        if (!info->package || !ls_dwarf_package_find_unit(info->package, &unit->die, &split, &unit->base))
            dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
        unit->contents = split.addr ? split : unit->die;
    }
    return &unit->contents;
}

static Dwarf_Die *find_function(LsDebugInfo *info, LsUnit *unit, guint64 address)
{
    if (!unit->functions) {
        unit->functions = ls_range_index_new();
        index_functions(info, unit, ls_unit_contents(info, unit), 0);
        ls_range_index_seal(unit->functions);
    }
    return ls_range_index_find(unit->functions, address, NULL);
}

Dwarf_Die *ls_debug_info_find_function(LsDebugInfo *info, guint64 address)
{
    LsUnit *unit = ls_range_index_find(info->unit_ranges, address, NULL);
    Dwarf_Die *function = unit ? find_function(info, unit, address) : NULL;
    return function && !info->package ? function : NULL;
}

static gboolean find_inlined_call(Dwarf_Die *scope, guint64 address, guint depth, Dwarf_Die *call)
{
    Dwarf_Die die;
    if (depth > LS_DEEPEST_NESTING || dwarf_child(scope, &die) != 0)
        return FALSE;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&die, address) > 0) {
            *call = die;
            return TRUE;
        }
        if (tag == DW_TAG_lexical_block && (!ls_die_has_code(&die) || dwarf_haspc(&die, address) > 0) &&
            find_inlined_call(&die, address, depth + 1, call))
            return TRUE;
    } while (dwarf_siblingof(&die, &die) == 0);
    return FALSE;
}

gboolean ls_die_find_inlined_call(Dwarf_Die *scope, guint64 address, Dwarf_Die *call)
{
    return find_inlined_call(scope, address, 0, call);
}

static char *make_full_path(const char *name, const char *folder)
{
    if (!g_path_is_absolute(name) && !(folder && g_path_is_absolute(folder)))
        return g_strdup(name);
    g_autofree char *path = g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
    /* Only the file system knows where ".." leads after a symbolic link. */
    char *resolved = strstr(path, "/../") ? realpath(path, NULL) : NULL;
    return resolved ? resolved : g_canonicalize_filename(path, "/");
}

static const char *full_path(LsDebugInfo *info, LsUnit *unit, const char *name)
{
    if (!name)
        return NULL;
    char *path = g_hash_table_lookup(info->paths, name);
    if (!path) {
        path = make_full_path(name, ls_die_string(&unit->die, DW_AT_comp_dir));
        g_hash_table_insert(info->paths, (gpointer)name, path);
    }
    return path;
}

static const char *numbered_file(LsDebugInfo *info, LsUnit *unit, Dwarf_Word number)
{
    Dwarf_Files *files = NULL;
    if (dwarf_getsrcfiles(&unit->die, &files, NULL) != 0)
        return NULL;
    return full_path(info, unit, dwarf_filesrc(files, number, NULL, NULL));
}

/* Sets `type` to that of `die`, less typedefs and qualifiers, and returns its tag; 0 for void. */
static int find_type(Dwarf_Die *die, Dwarf_Die *type)
{
    return ls_die_follow(die, DW_AT_type, type) && dwarf_peel_type(type, type) == 0 ? dwarf_tag(type) : 0;
}

static gboolean takes_number(Dwarf_Die *function)
{
    Dwarf_Die origin, child, type;
    function = ls_die_follow(function, DW_AT_abstract_origin, &origin) ? &origin : function;
    for (gboolean more = ls_die_first_child(function, &child); more; more = ls_die_next(&child)) {
        if (dwarf_tag(&child) == DW_TAG_formal_parameter && find_type(&child, &type) == DW_TAG_base_type)
            return TRUE;
    }
    return FALSE;
}

/* "void *" or "char *". What returns a pointer to anything else makes an object, and is a good site. */
static gboolean returns_raw_memory(Dwarf_Die *function)
{
    Dwarf_Die pointer, target;
    if (find_type(function, &pointer) != DW_TAG_pointer_type)
        return FALSE;
    int tag = find_type(&pointer, &target);
    return tag == 0 || (tag == DW_TAG_base_type && dwarf_bytesize(&target) == 1);
}

static LsFunctionKind judge_kind(Dwarf_Die *function)
{
    const char *name = ls_die_string(function, DW_AT_name);
    if (!name)
        return LS_FUNCTION_PLAIN;
    if (g_str_has_prefix(name, "operator()") && dwarf_hasattr_integrate(function, DW_AT_artificial))
        return LS_FUNCTION_LAMBDA;
    gboolean is_allocator =
        ls_name_suggests_copying(name) || (ls_name_suggests_allocating(name) && takes_number(function));
    return is_allocator && returns_raw_memory(function) ? LS_FUNCTION_ALLOCATOR : LS_FUNCTION_PLAIN;
}

static LsSourcePlace place_of_call(LsDebugInfo *info, LsUnit *unit, Dwarf_Die *caller, Dwarf_Die *call)
{
    LsSourcePlace place = {.symbol = ls_die_symbol(caller),
                           .name = ls_die_string(caller, DW_AT_name),
                           .kind = judge_kind(caller)};
    Dwarf_Word number = 0;
    if (ls_die_number(call, DW_AT_call_file, &number))
        place.file = numbered_file(info, unit, number);
    if (ls_die_number(call, DW_AT_call_line, &number))
        place.line = number;
    return place;
}

static LsSourcePlace place_under_discarded_code(LsDebugInfo *info, LsUnit *unit, guint64 address)
{
    const Elf_Data *programs = info->line_programs;
    Dwarf_Word offset = 0;
    LsLineRow row = {0};
    if (!programs || !ls_die_number(&unit->die, DW_AT_stmt_list, &offset) || offset >= programs->d_size ||
        !ls_line_program_find((const guint8 *)programs->d_buf + offset, programs->d_size - offset, address,
                              &row))
        return (LsSourcePlace){0};
    return (LsSourcePlace){.file = numbered_file(info, unit, row.file), .line = row.line};
}

static LsSourcePlace place_of_address(LsDebugInfo *info, LsUnit *unit, guint64 address)
{
    if (address <= unit->discarded_end)
        return place_under_discarded_code(info, unit, address);
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    int line = 0;
    if (!row || dwarf_lineno(row, &line) != 0)
        return (LsSourcePlace){0};
    return (LsSourcePlace){.file = full_path(info, unit, dwarf_linesrc(row, NULL, NULL)), .line = line};
}

void ls_debug_info_find(LsDebugInfo *info, guint64 address, GArray *places)
{
    LS_LOCK_DEBUG_INFO(info);
    LsUnit *unit = ls_range_index_find(info->unit_ranges, address, NULL);
    if (!unit)
        return;
    guint first = places->len;
    Dwarf_Die *function = find_function(info, unit, address);
    Dwarf_Die scope = function ? *function : (Dwarf_Die){0};
    for (Dwarf_Die call; function && find_inlined_call(&scope, address - unit->base, 0, &call);
         scope = call) {
        LsSourcePlace caller = place_of_call(info, unit, &scope, &call);
        g_array_insert_val(places, first, caller);
    }
    LsSourcePlace innermost = place_of_address(info, unit, address);
    innermost.symbol = function ? ls_die_symbol(&scope) : NULL;
    innermost.name = function ? ls_die_string(&scope, DW_AT_name) : NULL;
    innermost.kind = function ? judge_kind(&scope) : LS_FUNCTION_PLAIN;
    g_array_insert_val(places, first, innermost);
}
