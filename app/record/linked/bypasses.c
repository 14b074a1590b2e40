/* Tells the allocator's code and data from the program's, and looks for calls that go past the entries. */
#include "record/linked/survey-private.h"

#include "process/image.h"
#include "symbols/demangle.h"
#include "symbols/inlined-calls.h"

#include <glib/gi18n.h>

enum { MOST_COPIES = 256 };

#define FOREACH_PART(part, set)                                                                              \
    GHashTableIter part##_iterator;                                                                          \
    g_hash_table_iter_init(&part##_iterator, set);                                                           \
    for (LsPart * part; g_hash_table_iter_next(&part##_iterator, (gpointer *)&part, NULL);)

static void give_up_on_inlining(LsAllocatorSurvey *survey, const char *entry, const char *caller)
{
    ls_survey_give_up(
        survey,
        _("The compiler has inlined or altered the allocator’s %s in %s, so its blocks are unknown. "
          "Compile the allocator by itself and without link-time optimisation, or the program "
          "without any optimisation."),
        ls_plain_symbol(entry), caller);
}

static void give_up_on_bypass(LsAllocatorSurvey *survey, const LsPart *user, const char *inner)
{
    ls_survey_give_up(
        survey,
        _("%s uses the allocator’s inner %s, as after inlining, so its blocks are unknown. Compile "
          "the allocator by itself, with “-g”, and without link-time optimisation."),
        user->name, inner);
}

static LsPart *find_use(const LsAllocatorSurvey *survey, LsPart *user, GHashTable *parts)
{
    const GPtrArray *uses = ls_part_list_uses(survey->code, user);
    for (guint i = 0; i < uses->len; i++) {
        if (g_hash_table_contains(parts, uses->pdata[i]))
            return uses->pdata[i];
    }
    return NULL;
}

/* Those of the set that are the program's, and no entries. */
static GHashTable *list_inner(const LsAllocatorSurvey *survey, GHashTable *parts)
{
    GHashTable *inner = ls_part_set_new();
    FOREACH_PART(part, parts)
    {
        if (part->kind != LS_PART_IMPORT && !g_hash_table_contains(survey->entry_parts, part))
            g_hash_table_add(inner, part);
    }
    return inner;
}

/* A name alone proves nothing: MyISAM's functions begin with "mi_" too, and a variable of Valkey's with
 * "je_". */
static void add_named_functions(LsAllocatorSurvey *survey)
{
    g_autoptr(GRegex) pattern = ls_pattern_new(survey->known->inside.functions);
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    for (guint i = 0; i < survey->code->parts->len; i++) {
        LsPart *part = &g_array_index(survey->code->parts, LsPart, i);
        if (part->kind == LS_PART_FUNCTION && ls_matches(pattern, part->name))
            g_ptr_array_add(named, part);
    }
    for (guint size = 0; size != g_hash_table_size(survey->own);) {
        size = g_hash_table_size(survey->own);
        g_autoptr(GHashTable) inner = list_inner(survey, survey->own);
        for (guint i = 0; i < named->len; i++) {
            if (!g_hash_table_contains(survey->own, named->pdata[i]) &&
                find_use(survey, named->pdata[i], inner))
                ls_survey_add_reach(survey, named->pdata[i], survey->own);
        }
    }
}

/* Such as malloc.constprop.0, which the compiler calls in malloc's place. */
static GHashTable *list_clones(const LsAllocatorSurvey *survey, GHashTable *names)
{
    GHashTable *clones = ls_part_set_new();
    for (guint i = 0; i < survey->code->parts->len; i++) {
        LsPart *part = &g_array_index(survey->code->parts, LsPart, i);
        g_autofree char *stem = g_strndup(part->name, strcspn(part->name, "."));
        if (part->kind == LS_PART_FUNCTION && g_hash_table_contains(names, stem) &&
            !g_hash_table_contains(survey->entry_parts, part))
            g_hash_table_add(clones, part);
    }
    return clones;
}

static void find_called_clones(LsAllocatorSurvey *survey)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    FOREACH_PART(entry, survey->entry_parts)
    {
        g_hash_table_add(names, (gpointer)entry->name);
        for (guint i = 0; entry->aliases && i < entry->aliases->len; i++)
            g_hash_table_add(names, entry->aliases->pdata[i]);
    }
    g_autoptr(GHashTable) clones = list_clones(survey, names);
    g_autoptr(GPtrArray) users = ls_program_code_find_users(survey->code, clones, survey->own);
    for (guint i = 0; i < users->len; i++) {
        if (!g_hash_table_contains(clones, users->pdata[i]))
            give_up_on_bypass(survey, users->pdata[i], find_use(survey, users->pdata[i], clones)->name);
    }
}

static void find_knowns_own(LsAllocatorSurvey *survey)
{
    add_named_functions(survey);
    find_called_clones(survey);
    g_autoptr(GPtrArray) users = ls_program_code_find_users(survey->code, survey->slow_paths, survey->own);
    for (guint i = 0; i < users->len; i++) {
        if (!g_hash_table_contains(survey->slow_paths, users->pdata[i]))
            give_up_on_bypass(survey, users->pdata[i],
                              find_use(survey, users->pdata[i], survey->slow_paths)->name);
    }
    g_autoptr(GRegex) pattern = ls_pattern_new(survey->known->inside.variables);
    for (guint i = 0; i < survey->code->parts->len; i++) {
        LsPart *part = &g_array_index(survey->code->parts, LsPart, i);
        if (part->kind == LS_PART_VARIABLE && !ls_matches(pattern, part->name))
            g_hash_table_remove(survey->own, part);
    }
    for (guint i = 0; i < survey->code->thread_locals->len; i++) {
        LsPart *part = &g_array_index(survey->code->thread_locals, LsPart, i);
        if (ls_matches(pattern, part->name))
            g_hash_table_add(survey->own, part);
    }
}

static gboolean is_listed(const char *symbol, gpointer names)
{
    return g_hash_table_contains(names, ls_plain_symbol(symbol));
}

static void add_names(GHashTable *names, const LsEntryName *family)
{
    for (; family->name; family++) {
        if (family->kind <= LS_ENTRY_FREES)
            g_hash_table_add(names, (gpointer)family->name);
    }
}

/* Also those that have no symbol. */
static GHashTable *list_entry_names(const LsAllocatorSurvey *survey)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < survey->entries->len; i++) {
        const LsFoundEntry *entry = &g_array_index(survey->entries, LsFoundEntry, i);
        for (LsFamily family = 0; family < LS_N_FAMILIES; family++) {
            if (entry->listed == ls_families[family] && !entry->is_watched)
                add_names(names, ls_families[family]);
        }
    }
    return names;
}

/* A copy that only calls another entry, as delete calls free, does no harm. */
static gboolean only_passes_on(const LsAllocatorSurvey *survey, const char *symbol)
{
    LsPart *entry = ls_program_code_find_function(survey->code, ls_plain_symbol(symbol));
    const GPtrArray *uses = entry ? ls_part_list_uses(survey->code, entry) : NULL;
    return uses && uses->len == 1 && g_hash_table_contains(survey->entry_parts, uses->pdata[0]);
}

static void find_inlined(LsAllocatorSurvey *survey, LsDebugInfo *info, GHashTable *names)
{
    g_autoptr(GArray) copies = ls_debug_info_find_inlined(info, is_listed, names, G_MAXUINT);
    for (guint i = 0; i < copies->len; i++) {
        const LsInlinedCode *copy = &g_array_index(copies, LsInlinedCode, i);
        const LsPart *caller = ls_ranges_find(survey->code->parts, copy->start);
        if (caller && !only_passes_on(survey, copy->symbol) &&
            (!g_hash_table_contains(survey->own, caller) ||
             caller == ls_program_code_find_function(survey->code, ls_plain_symbol(copy->symbol))))
            give_up_on_inlining(survey, copy->symbol, caller->name);
    }
}

void ls_survey_find_vanished(LsAllocatorSurvey *survey, LsFamily family)
{
    if (!survey->may_lack[family] || !ls_survey_get_debug_info(survey))
        return;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal), reach = ls_part_set_new();
    g_hash_table_add(names, (gpointer)ls_families[family]->name);
    g_autoptr(GArray) copies = ls_debug_info_find_inlined(survey->info, is_listed, names, MOST_COPIES);
    const LsPart *caller = NULL;
    for (guint i = 0; i < copies->len; i++) {
        const LsInlinedCode *copy = &g_array_index(copies, LsInlinedCode, i);
        LsPart piece = ls_part_of_code((LsRange){copy->start, copy->end});
        caller = caller ?: ls_ranges_find(survey->code->parts, copy->start);
        ls_survey_add_reach(survey, &piece, reach);
        g_hash_table_remove(reach, &piece);
        ls_part_clear(&piece);
    }
    if (caller && !ls_survey_reaches_allocator(survey, reach, LS_ENTRY_GIVES))
        give_up_on_inlining(survey, ls_families[family]->name, caller->name);
}

/* Without DWARF, a copy of an entry shows only by what it uses. */
static gboolean would_copy_show(const LsAllocatorSurvey *survey, LsPart *entry)
{
    g_autoptr(GHashTable) reach = ls_survey_find_reach(survey, entry);
    g_hash_table_remove(reach, entry);
    return ls_set_has_any(reach, ls_part_is_state) || ls_sets_meet(reach, survey->entry_parts);
}

/* Returns whether DWARF tells of all the entries. */
static gboolean verify_entries(LsAllocatorSurvey *survey, GHashTable *names)
{
    LsDebugInfo *info = ls_survey_get_debug_info(survey);
    gboolean is_described = info != NULL, can_free = FALSE;
    const char *unsure = NULL;
    for (guint i = 0; i < survey->entries->len; i++) {
        const LsFoundEntry *entry = &g_array_index(survey->entries, LsFoundEntry, i);
        if (entry->is_watched || entry->listed->kind > LS_ENTRY_FREES)
            continue;
        can_free |= entry->listed->kind == LS_ENTRY_FREES;
        if (info && ls_debug_info_covers(info, entry->part->range.start))
            continue;
        is_described = FALSE;
        if (!would_copy_show(survey, entry->part))
            unsure = entry->part->name;
    }
    if (info)
        find_inlined(survey, info, names);
    if (unsure || (!can_free && !is_described))
        ls_survey_give_up(survey,
                          _("Without debug information, Leakscope cannot tell whether the allocator’s %s was "
                            "inlined, so its blocks are unknown. Compile the allocator with “-g”."),
                          unsure ?: "free", NULL);
    return is_described;
}

static gboolean is_standard_library(const char *symbol)
{
    g_autofree char *name = ls_demangle(symbol);
    return g_regex_match_simple("^<?(core|std)::|^__", name, 0, 0);
}

/* What lies behind the entries of a home-made allocator. */
typedef struct {
    GHashTable *parts, *clones;
    GHashTable *inlined; /* the symbols of the functions that are inlined there; NULL without DWARF */
} Inner;

static const char *find_common_inlined(const LsAllocatorSurvey *survey, const LsPart *user,
                                       const Inner *inner)
{
    g_autoptr(GHashTable) symbols = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *own_name = g_strndup(user->name, strcspn(user->name, "."));
    g_hash_table_add(symbols, own_name);
    ls_debug_info_list_inlined(survey->info, user->range.start, symbols);
    GHashTableIter members;
    g_hash_table_iter_init(&members, symbols);
    for (gpointer symbol, common; g_hash_table_iter_next(&members, &symbol, NULL);) {
        if ((common = g_hash_table_lookup(inner->inlined, symbol)) && !is_standard_library(common))
            return common;
    }
    return NULL;
}

/* Returns the symbol by which `user` may get or free a block, or NULL. Merely to read or set up the
 * allocator's variables is no bypass, but only DWARF tells that from an inlined call. */
static const char *find_bypass(const LsAllocatorSurvey *survey, LsPart *user, const Inner *inner)
{
    const char *state = NULL, *function = NULL;
    const GPtrArray *uses = ls_part_list_uses(survey->code, user);
    for (guint i = 0; i < uses->len; i++) {
        LsPart *used = uses->pdata[i];
        if (!g_hash_table_contains(inner->parts, used))
            continue;
        if (ls_part_is_state(used))
            state = used->name;
        if (used->kind != LS_PART_FUNCTION)
            continue;
        g_autoptr(GHashTable) reach = ls_survey_find_reach(survey, used);
        if (g_hash_table_contains(inner->clones, used) || ls_set_has_any(reach, ls_part_is_state))
            return used->name;
        if (!is_standard_library(used->name))
            function = used->name;
    }
    return !state ? NULL : function ?: inner->inlined ? find_common_inlined(survey, user, inner) : state;
}

static GHashTable *list_inlined(const LsAllocatorSurvey *survey)
{
    GHashTable *symbols = g_hash_table_new(g_str_hash, g_str_equal);
    FOREACH_PART(part, survey->own)
    {
        if (part->kind == LS_PART_FUNCTION)
            ls_debug_info_list_inlined(survey->info, part->range.start, symbols);
    }
    return symbols;
}

/* A function that runs before the helper could leave unknown blocks in the allocator's variables. */
static gboolean may_allocate_first(const LsAllocatorSurvey *survey)
{
    return ls_elf_file_find_section(survey->file, ".preinit_array") != NULL;
}

static void find_home_mades_own(LsAllocatorSurvey *survey)
{
    g_autoptr(GHashTable) names = list_entry_names(survey), clones = list_clones(survey, names);
    FOREACH_PART(clone, clones)
    {
        ls_survey_add_reach(survey, clone, survey->own);
    }
    g_autoptr(GHashTable) inlined = verify_entries(survey, names) ? list_inlined(survey) : NULL;
    g_autoptr(GHashTable) inner = list_inner(survey, survey->own), shared = ls_part_set_new();
    g_autoptr(GPtrArray) users = ls_program_code_find_users(survey->code, inner, survey->own);
    for (guint i = 0; i < users->len && !survey->problem; i++) {
        const char *bypass = find_bypass(survey, users->pdata[i], &(Inner){inner, clones, inlined});
        /* The compiler keeps an external function though it has inlined every call. */
        if (bypass && ls_part_is_unused(survey->code, users->pdata[i]))
            continue;
        if (bypass)
            give_up_on_bypass(survey, users->pdata[i], bypass);
        const GPtrArray *uses = ls_part_list_uses(survey->code, users->pdata[i]);
        for (guint j = 0; j < uses->len; j++) {
            if (g_hash_table_contains(inner, uses->pdata[j]))
                ls_survey_add_reach(survey, uses->pdata[j], shared);
        }
    }
    gboolean shares_all = may_allocate_first(survey);
    FOREACH_PART(part, inner)
    {
        if (g_hash_table_contains(shared, part) || (shares_all && part->kind == LS_PART_VARIABLE))
            g_hash_table_remove(survey->own, part);
    }
}

void ls_survey_find_own(LsAllocatorSurvey *survey)
{
    FOREACH_PART(entry, survey->entry_parts)
    {
        ls_survey_add_reach(survey, entry, survey->own);
    }
    if (survey->known)
        find_knowns_own(survey);
    else if (g_hash_table_size(survey->own))
        find_home_mades_own(survey);
}
