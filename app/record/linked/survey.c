#include "record/linked/survey-private.h"

#include <elfutils/libdwelf.h>
#include <glib/gi18n.h>

/* The language's runtime. What an allocator calls when it fails leads all over that, and back to the
 * allocator. AArch64's atomic operations share a variable. */
#define RUNTIME                                                                                              \
    "^(__aarch64_|_ZSt|_ZNK?S[a-z]|_ZT[IS]|_ZN9__gnu_cxx|_ZN10__cxxabiv1|__cxa_|__gxx_|_Unwind_|DW\\.ref\\." \
    "|__clang_"                                                                                              \
    "call_)|"                                                                                                \
    "^_[ZR].*((?i)panic|_fail|3fmt|alloc_error|precondition_check|abort)"

/* What its dynamic symbols say. */
typedef struct {
    gboolean exports_malloc, is_python;
    gboolean imports_allocator, imports_pages, imports_madvise;
    gboolean imports_rusts; /* its allocator, or what its default one cannot do without */
} Linkage;

static Linkage read_linkage(const LsElfFile *file)
{
    static const char *const mapping[] = {"mmap", "mmap64", "sbrk", "brk", NULL};
    Linkage linkage = {0};
    gsize strings = 0;
    Elf_Data *table = ls_elf_file_read_table(file, ".dynsym", &strings);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
        const char *name = elf_strptr(file->elf, strings, symbol.st_name) ?: "";
        if (symbol.st_shndx != SHN_UNDEF) {
            linkage.exports_malloc |= g_str_equal(name, "malloc");
            linkage.is_python |= g_str_equal(name, "PyObject_Malloc");
            continue;
        }
        linkage.imports_allocator |= g_str_has_suffix(name, "alloc") || g_str_has_suffix(name, "free") ||
                                     g_str_has_prefix(name, "_Zn");
        linkage.imports_rusts |=
            g_str_equal(name, "posix_memalign") || g_str_has_suffix(name, "__rust_alloc");
        linkage.imports_pages |= g_strv_contains(mapping, name);
        linkage.imports_madvise |= g_str_equal(name, "madvise");
    }
    return linkage;
}

static gboolean has_bytes(const Elf_Data *data, const char *bytes, gsize size)
{
    return data && data->d_buf && memmem(data->d_buf, data->d_size, bytes, size);
}

static const Elf_Data *read_constants(const LsElfFile *file)
{
    return elf_getdata(ls_elf_file_find_section(file, ".rodata"), NULL);
}

/* They all give pages back, so the strings of most programs need not be read. */
static const LsKnownAllocator *find_by_message(const LsElfFile *file, Linkage linkage)
{
    for (const LsKnownAllocator *known = ls_known_allocators;
         known->name && linkage.imports_madvise && !linkage.is_python; known++) {
        g_autofree char *message = g_strdup(known->inside.message);
        message[0] = '\0';
        if (has_bytes(read_constants(file), message, strlen(known->inside.message)))
            return known;
    }
    return NULL;
}

/* Rust's library may call malloc by itself, beside the program's allocator. */
static gboolean is_rust_without_malloc(const LsElfFile *file, Linkage linkage)
{
    if (linkage.imports_rusts)
        return FALSE;
    /* In parts, or Leakscope itself would seem to be such a program. */
    g_autofree char *source = g_build_path("/", "library", "std", "src/", NULL);
    return has_bytes(read_constants(file), source, strlen(source));
}

/* NULL if the program itself has all there is. */
static LsElfFile *find_debug_file(const LsElfFile *file, const char *path, LsDebugSearch *search)
{
    if (ls_elf_file_find_section(file, ".symtab") && ls_elf_file_find_section(file, ".debug_info"))
        return NULL;
    LsObjectFile link = {0};
    link.debug_link = (char *)dwelf_elf_gnu_debuglink(file->elf, &link.debug_link_checksum);
    g_autoptr(LsElfFile) found = ls_debug_search_by_build_id(search, file->build_id)
                                     ?: ls_debug_search_by_link(search, path, file->build_id, &link);
    return found && ls_elf_file_find_section(found, ".symtab") ? g_steal_pointer(&found) : NULL;
}

static gboolean names_known_allocator(const Elf_Data *names, Linkage linkage)
{
    for (const LsKnownAllocator *known = ls_known_allocators; known->name && linkage.imports_madvise;
         known++) {
        g_autoptr(GRegex) pattern =
            known->inside.slow_paths ? ls_pattern_new(known->inside.slow_paths) : NULL;
        if (pattern && names &&
            g_regex_match_full(pattern, names->d_buf, (gssize)names->d_size, 0, 0, NULL, NULL))
            return TRUE;
    }
    return FALSE;
}

/* One pass over the symbols, which is all that an ordinary program costs. */
static gboolean is_worth_a_look(LsAllocatorSurvey *survey, Linkage linkage)
{
    gsize strings = 0;
    Elf_Data *table = ls_elf_file_read_table(survey->symbols, ".symtab", &strings);
    gboolean has_entry = FALSE, has_rust_entry = FALSE, is_rust = FALSE, has_rusts_default = FALSE;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF)
            continue;
        const char *name = elf_strptr(survey->symbols->elf, strings, symbol.st_name) ?: "";
        has_rusts_default |= g_str_has_suffix(name, "__rdl_alloc");
        name = ls_plain_symbol(name);
        has_entry |= g_str_equal(name, ls_families[LS_FAMILY_C]->name) ||
                     g_str_equal(name, ls_families[LS_FAMILY_CPP]->name);
        has_rust_entry |= g_str_equal(name, ls_families[LS_FAMILY_RUST]->name);
        is_rust |= g_str_equal(name, "rust_eh_personality");
    }
    survey->may_lack[LS_FAMILY_C] = survey->may_lack[LS_FAMILY_CPP] = table && !linkage.imports_allocator;
    survey->may_lack[LS_FAMILY_RUST] = is_rust && !has_rusts_default;
    return has_entry || ((has_rust_entry || is_rust) && !has_rusts_default) ||
           (survey->may_lack[LS_FAMILY_C] && ls_elf_file_find_section(survey->symbols, ".debug_info")) ||
           (table &&
            names_known_allocator(elf_getdata(elf_getscn(survey->symbols->elf, strings), NULL), linkage));
}

static void judge_signs(LsAllocatorSurvey *survey, Linkage linkage)
{
    gboolean is_stripped = !ls_elf_file_find_section(survey->symbols, ".symtab");
    const LsKnownAllocator *known = survey->known ? NULL : find_by_message(survey->file, linkage);
    if (known)
        ls_survey_give_up(
            survey,
            _("The program has %s linked in, but not the symbols by which Leakscope would find it, so "
              "its blocks are unknown. Run a build that is neither stripped nor optimised at link "
              "time, or install its debug file."),
            known->name, NULL);
    else if (!survey->entries->len &&
             (survey->known || linkage.exports_malloc || is_rust_without_malloc(survey->file, linkage) ||
              (is_stripped && linkage.imports_pages && !linkage.imports_allocator)))
        ls_survey_give_up(
            survey,
            _("The program seems to have its own allocator, but not the symbols by which Leakscope "
              "would find it, so its blocks are unknown. Run a build that is neither stripped nor "
              "optimised at link time, or install its debug file."),
            NULL, NULL);
}

/* gcc knows which registers a function changes only if that calls nothing in a library or through a pointer.
 * A known allocator does one or the other wherever it allocates or frees. */
static gboolean may_keep_registers(const LsAllocatorSurvey *survey, const LsFoundEntry *entry)
{
    if (g_str_has_prefix(entry->listed->name, "__rust") ||
        (survey->known && !entry->is_watched && entry->listed->kind != LS_ENTRY_ASKS))
        return FALSE;
    g_autoptr(GHashTable) seen = ls_part_set_new();
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    for (g_ptr_array_add(pending, entry->part); pending->len;) {
        LsPart *part = g_ptr_array_steal_index(pending, pending->len - 1);
        if (part->kind == LS_PART_IMPORT)
            return FALSE;
        if (g_hash_table_add(seen, part))
            g_ptr_array_extend(pending, (GPtrArray *)ls_part_list_calls(survey->code, part), NULL, NULL);
    }
    return TRUE;
}

/* Linkers and rustc give one address to all functions that do nothing, and callers pass those anything. */
static gboolean is_merged(const LsAllocatorSurvey *survey, const LsFoundEntry *entry)
{
    const LsPart *part = entry->part;
    guint n_names = 0;
    for (guint i = 0; i < survey->entries->len; i++)
        n_names += g_array_index(survey->entries, LsFoundEntry, i).part == part;
    return !survey->known && part->aliases && part->aliases->len >= n_names &&
           ls_part_list_uses(survey->code, entry->part)->len == 0;
}

static void add_function(LsAllocatorSurvey *survey, const LsFoundEntry *found, GHashTable *detoured,
                         GArray *functions)
{
    LsCode code = ls_program_code_read(survey->code, found->part);
    gboolean needs_detour = found->listed->kind != LS_ENTRY_SERVES && g_hash_table_add(detoured, found->part);
    gboolean is_query =
        found->listed->kind == LS_ENTRY_ASKS && !g_str_has_prefix(found->listed->name, "mallctl");
    LsDetourCode trial;
    if (needs_detour &&
        (!code.bytes || is_merged(survey, found) ||
         !ls_detour_make(code.bytes, code.range, code.range.start, code.range.start, is_query, &trial))) {
        if (!found->is_watched)
            ls_survey_give_up(
                survey,
                _("Leakscope cannot redirect the allocator’s %s, which is too short or begins with "
                  "code that cannot be moved, so its blocks are unknown. Compile the allocator "
                  "without optimisation."),
                found->listed->name, NULL);
        return;
    }
    LsLinkedFunction function = {
        {.function = found->part->range.start,
         .role = !needs_detour       ? LS_ENTRY_CALLED
                 : found->is_watched ? LS_ENTRY_WATCHED
                                     : LS_ENTRY_RECORDED,
         .is_standard = found->is_standard,
         .has_result = found->listed->kind != LS_ENTRY_FREES,
         .keeps_registers = may_keep_registers(survey, found)},
        needs_detour ? g_bytes_new(code.bytes, MAX(code.range.end - code.range.start, sizeof(guint64)))
                     : NULL,
        code.range.end,
        is_query};
    g_strlcpy(function.entry.name, found->listed->name, sizeof function.entry.name);
    g_array_append_val(functions, function);
}

static void clear_function(gpointer function)
{
    g_bytes_unref(((LsLinkedFunction *)function)->code);
}

static gboolean records_all(const GArray *functions, const char *const *names)
{
    guint count = 0;
    for (guint i = 0; i < functions->len; i++) {
        const LsLinkedEntry *entry = &g_array_index(functions, LsLinkedFunction, i).entry;
        count += entry->role != LS_ENTRY_WATCHED && g_strv_contains(names, entry->name);
    }
    return count == g_strv_length((char **)names);
}

static LsRange find_extent(const LsElfFile *file)
{
    LsRange extent = {G_MAXUINT64, 0};
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD)
            extent = (LsRange){MIN(extent.start, segment.p_vaddr),
                               MAX(extent.end, segment.p_vaddr + segment.p_memsz)};
    }
    return extent;
}

static void describe(LsAllocatorSurvey *survey, LsLinkedAllocator *allocator)
{
    static const char *const as_glibc[] = {
        "malloc", "calloc", "realloc", "free", "memalign", "malloc_usable_size", NULL};
    g_autoptr(GHashTable) detoured = ls_part_set_new();
    allocator->functions = g_array_new(FALSE, FALSE, sizeof(LsLinkedFunction));
    g_array_set_clear_func(allocator->functions, clear_function);
    for (guint i = 0; i < survey->entries->len; i++)
        add_function(survey, &g_array_index(survey->entries, LsFoundEntry, i), detoured,
                     allocator->functions);
    allocator->is_known = survey->known != NULL;
    allocator->usable_size = survey->known ? survey->known->usable_size : NULL;
    allocator->replaces_glibc =
        survey->known && allocator->exports_malloc && records_all(allocator->functions, as_glibc) &&
        g_hash_table_contains(survey->entry_parts, ls_program_code_find_function(survey->code, "malloc"));
    allocator->program = find_extent(survey->file);
    allocator->code = ls_program_code_list_ranges(survey->code, survey->own, LS_PART_FUNCTION);
    allocator->data = ls_program_code_list_ranges(survey->code, survey->own, LS_PART_VARIABLE);
    for (guint i = 0; i < survey->code->thread_locals->len; i++) {
        const LsPart *part = &g_array_index(survey->code->thread_locals, LsPart, i);
        if (g_hash_table_contains(survey->own, part) &&
            part->range.end - part->range.start > allocator->thread_local.end - allocator->thread_local.start)
            allocator->thread_local = part->range;
    }
    if (allocator->functions->len > LS_MOST_LINKED_ENTRIES || allocator->code->len > LS_MOST_LINKED_RANGES)
        ls_survey_give_up(
            survey,
            _("The allocator’s code is spread too widely over the program, so its blocks are unknown. "
              "Link it as a shared library."),
            NULL, NULL);
}

LsLinkedAllocator *ls_survey_program(const LsElfFile *file, const char *path, LsDebugSearch *search)
{
    /* The loader has a malloc for its own start. */
    if (!ls_elf_file_find_section(file, ".interp"))
        return NULL;
    Linkage linkage = read_linkage(file);
    g_autoptr(LsElfFile) debug_file = find_debug_file(file, path, search);
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(LsFoundEntry));
    g_autoptr(GHashTable) entry_parts = ls_part_set_new(), slow_paths = ls_part_set_new(),
                          own = ls_part_set_new();
    LsAllocatorSurvey survey = {file,
                                debug_file ?: file,
                                path,
                                search,
                                .entries = entries,
                                .entry_parts = entry_parts,
                                .slow_paths = slow_paths,
                                .own = own};
    g_autoptr(LsProgramCode) code = survey.code =
        is_worth_a_look(&survey, linkage) ? ls_program_code_new(file, survey.symbols) : NULL;
    g_autoptr(GRegex) runtime = survey.runtime = code ? ls_pattern_new(RUNTIME) : NULL;
    if (code)
        ls_survey_find_entries(&survey);
    if (code && !survey.problem)
        ls_survey_find_own(&survey);
    judge_signs(&survey, linkage);

    LsLinkedAllocator allocator = {.exports_malloc = linkage.exports_malloc};
    if (entries->len && !survey.problem)
        describe(&survey, &allocator);
    if (code && code->has_failed) {
        g_free(survey.problem);
        survey.problem = g_strdup(_("The program’s file could not be read, so the blocks of its allocator "
                                    "are unknown. The file may be damaged, or memory may have run out."));
    }
    g_clear_pointer(&survey.info, ls_debug_info_free);
    allocator.problem = survey.problem;
    return allocator.problem || allocator.functions ? g_memdup2(&allocator, sizeof allocator) : NULL;
}

void ls_linked_allocator_free(LsLinkedAllocator *allocator)
{
    g_free(allocator->problem);
    g_clear_pointer(&allocator->functions, g_array_unref);
    g_clear_pointer(&allocator->code, g_array_unref);
    g_clear_pointer(&allocator->data, g_array_unref);
    g_free(allocator);
}
