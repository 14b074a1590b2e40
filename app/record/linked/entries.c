/* Tells which allocator a program has, and which of its functions are the entries. */
#include "record/linked/survey-private.h"

#include <glib/gi18n.h>

static LsPart *find_function(const LsAllocatorSurvey *survey, const char *prefix, const char *name)
{
    g_autofree char *symbol = g_strconcat(prefix, name, NULL);
    return ls_program_code_find_function(survey->code, symbol);
}

static guint count_entries(const LsAllocatorSurvey *survey, const char *prefix, const LsEntryName *list)
{
    guint count = 0;
    for (; list->name; list++)
        count += find_function(survey, prefix, list->name) != NULL;
    return count;
}

static void add_entry(LsAllocatorSurvey *survey, LsFoundEntry entry)
{
    if (!entry.part)
        return;
    /* The standard ones come first, as the first of several names for one function chooses its hook. */
    guint place = entry.is_standard ? 0 : survey->entries->len;
    while (place < survey->entries->len && g_array_index(survey->entries, LsFoundEntry, place).is_standard)
        place++;
    g_array_insert_val(survey->entries, place, entry);
    if (!entry.is_watched)
        g_hash_table_add(survey->entry_parts, entry.part);
}

static void add_family(LsAllocatorSurvey *survey, LsFamily family, const char *prefix)
{
    for (const LsEntryName *name = ls_families[family]; name->name; name++)
        add_entry(survey, (LsFoundEntry){name, find_function(survey, prefix, name->name), TRUE});
}

static void give_up_on_second(LsAllocatorSurvey *survey)
{
    ls_survey_give_up(
        survey,
        _("The program has more than one allocator linked in, so their blocks are unknown. Link "
          "all but one as shared libraries."),
        NULL, NULL);
}

static void find_known(LsAllocatorSurvey *survey)
{
    for (const LsKnownAllocator *known = ls_known_allocators; known->name; known++) {
        g_autoptr(GRegex) pattern =
            known->inside.slow_paths ? ls_pattern_new(known->inside.slow_paths) : NULL;
        for (guint i = 0; pattern && i < survey->code->parts->len; i++) {
            LsPart *part = &g_array_index(survey->code->parts, LsPart, i);
            if (part->kind != LS_PART_FUNCTION || !ls_matches(pattern, part->name))
                continue;
            if (survey->known && survey->known != known)
                give_up_on_second(survey);
            survey->known = known;
            g_hash_table_add(survey->slow_paths, part);
        }
    }
}

/* A wrapper in the program may have a name that ends likewise, so the prefix of the most entries wins. */
static char *find_prefix(const LsAllocatorSurvey *survey)
{
    g_autoptr(GRegex) pattern =
        survey->known->inside.prefix ? ls_pattern_new(survey->known->inside.prefix) : NULL;
    char *best = g_strdup("");
    guint most = 0;
    for (guint i = 0; pattern && i < survey->code->parts->len; i++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(pattern, g_array_index(survey->code->parts, LsPart, i).name, 0, &match))
            continue;
        g_autofree char *prefix = g_match_info_fetch(match, 0);
        guint count = count_entries(survey, prefix, survey->known->entries) +
                      count_entries(survey, prefix, ls_families[LS_FAMILY_C]);
        if (count > most) {
            most = count;
            g_free(best);
            best = g_steal_pointer(&prefix);
        }
    }
    return best;
}

/* The parts that only the allocator itself would use. */
static GHashTable *list_insides(const LsAllocatorSurvey *survey)
{
    if (survey->known)
        return g_hash_table_ref(survey->slow_paths);
    g_autoptr(GHashTable) reach = ls_part_set_new();
    for (guint i = 0; i < survey->entries->len; i++) {
        if (!g_array_index(survey->entries, LsFoundEntry, i).is_watched)
            ls_survey_add_reach(survey, g_array_index(survey->entries, LsFoundEntry, i).part, reach);
    }
    GHashTable *insides = ls_part_set_new();
    GHashTableIter members;
    g_hash_table_iter_init(&members, reach);
    for (gpointer part; g_hash_table_iter_next(&members, &part, NULL);) {
        if (ls_part_is_state(part))
            g_hash_table_add(insides, part);
    }
    return insides;
}

/* Whether the family is another face of the allocator that was found before. */
static gboolean is_same_allocator(const LsAllocatorSurvey *survey, LsFamily family)
{
    g_autoptr(GHashTable) insides = list_insides(survey), reach = ls_part_set_new();
    for (const LsEntryName *name = ls_families[family]; name->name; name++) {
        LsPart *part = name->kind <= LS_ENTRY_FREES ? find_function(survey, "", name->name) : NULL;
        if (part && g_hash_table_contains(survey->entry_parts, part))
            return TRUE;
        if (part)
            ls_survey_add_reach(survey, part, reach);
    }
    return ls_sets_meet(insides, reach);
}

/* A wrapper's blocks are best recorded where they come from. One that has variables may keep a pool too. */
static gboolean take_as_wrapper(LsAllocatorSurvey *survey, LsFamily family)
{
    const LsEntryName *names = ls_families[family];
    LsPart *allocate = find_function(survey, "", names[0].name);
    g_autoptr(GHashTable) allocating = ls_survey_find_reach(survey, allocate), freeing = ls_part_set_new();
    for (const LsEntryName *name = names; name->name; name++) {
        LsPart *part = name->kind == LS_ENTRY_FREES ? find_function(survey, "", name->name) : NULL;
        if (part)
            ls_survey_add_reach(survey, part, freeing);
    }
    if (!ls_survey_reaches_allocator(survey, allocating, LS_ENTRY_GIVES) ||
        (g_hash_table_size(freeing) && !ls_survey_reaches_allocator(survey, freeing, LS_ENTRY_FREES) &&
         ls_set_has_any(allocating, ls_part_is_state) && !survey->entries->len))
        return FALSE;
    if (ls_set_has_any(allocating, ls_part_is_state))
        add_entry(survey, (LsFoundEntry){names, allocate, TRUE, TRUE});
    return TRUE;
}

static gboolean has_entry(const LsAllocatorSurvey *survey, const char *name)
{
    for (guint i = 0; i < survey->entries->len; i++) {
        const LsFoundEntry *entry = &g_array_index(survey->entries, LsFoundEntry, i);
        if (!entry->is_watched && g_str_equal(entry->listed->name, name))
            return TRUE;
    }
    return FALSE;
}

static void judge_family(LsAllocatorSurvey *survey, LsFamily family)
{
    gboolean is_first = g_hash_table_size(survey->entry_parts) == 0;
    if (!is_first && is_same_allocator(survey, family) && !has_entry(survey, ls_families[family]->name)) {
        add_family(survey, family, "");
    } else if (!find_function(survey, "", ls_families[family]->name)) {
        if (is_first)
            ls_survey_find_vanished(survey, family);
    } else if ((family == LS_FAMILY_C && is_first) || !take_as_wrapper(survey, family)) {
        /* The libraries call a malloc that wraps theirs, so even that one is recorded here. */
        if (!is_first)
            give_up_on_second(survey);
        add_family(survey, family, "");
    }
}

/* Without its malloc, an allocator has no functions of libc's either: those would be the program's own. */
static void add_known_entries(LsAllocatorSurvey *survey, const char *prefix, gboolean libcs)
{
    static const char *const of_libc[] = {"strdup",     "strndup",         "reallocf",
                                          "reallocarr", "_aligned_malloc", NULL};
    for (const LsEntryName *name = survey->known->entries; name->name; name++) {
        if (libcs == (name->kind == LS_ENTRY_MAPS || g_strv_contains(of_libc, name->name)))
            add_entry(survey, (LsFoundEntry){name, find_function(survey, prefix, name->name)});
    }
}

static void verify_needs(LsAllocatorSurvey *survey)
{
    const char *const *needs = survey->known->inside.needs;
    for (gsize i = 0; i < G_N_ELEMENTS(survey->known->inside.needs) && needs[i]; i += 2) {
        if (has_entry(survey, needs[i]) && !has_entry(survey, needs[i + 1]))
            ls_survey_give_up(
                survey,
                _("The program’s allocator has %s but not %s, which Leakscope needs to follow it, so "
                  "its blocks are unknown. Link the program without “--gc-sections”."),
                needs[i], needs[i + 1]);
    }
}

void ls_survey_find_entries(LsAllocatorSurvey *survey)
{
    /* Its mimalloc serves only objects, and not at all under PYTHONMALLOC=malloc. */
    if (!ls_program_code_find_function(survey->code, "PyObject_Malloc"))
        find_known(survey);
    g_autofree char *prefix = survey->known ? find_prefix(survey) : NULL;
    if (prefix)
        add_known_entries(survey, prefix, FALSE);
    if (prefix && prefix[0])
        add_family(survey, LS_FAMILY_C, prefix);
    for (LsFamily family = 0; family < LS_N_FAMILIES; family++)
        judge_family(survey, family);
    if (prefix && has_entry(survey, "malloc"))
        add_known_entries(survey, prefix, TRUE);
    if (prefix)
        verify_needs(survey);
}
