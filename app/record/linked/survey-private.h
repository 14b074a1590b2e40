/* What the steps of a survey share.
 *
 *   entry    a function of the allocator that the program may call, and that known-allocators.h lists
 *   reach    all that some parts use, directly or not, short of the entries and of the language's error
 * handling family   the standard entries of one language bypass   a way for the program to get or free a
 * block without an entry */
#pragma once

#include "preload/hooks/known-allocators.h"
#include "record/linked/program-code.h"
#include "record/linked/survey.h"
#include "symbols/debug-info.h"

typedef enum { LS_ENTRY_GIVES, LS_ENTRY_FREES, LS_ENTRY_ASKS, LS_ENTRY_MAPS, LS_ENTRY_SERVES } LsEntryKind;

typedef struct {
    const char *name; /* NULL after the last */
    LsEntryKind kind;
} LsEntryName;

typedef struct {
    const char *name, *usable_size;
    const LsEntryName *entries;
    LsAllocatorInside inside;
} LsKnownAllocator;

/* Up to one without a name. */
extern const LsKnownAllocator ls_known_allocators[];

typedef enum { LS_FAMILY_C, LS_FAMILY_CPP, LS_FAMILY_RUST, LS_N_FAMILIES } LsFamily;
extern const LsEntryName *const ls_families[LS_N_FAMILIES];

typedef struct {
    const LsEntryName *listed;
    LsPart *part;
    gboolean is_standard, is_watched;
} LsFoundEntry;

typedef struct {
    const LsElfFile *file, *symbols;
    const char *path;
    LsDebugSearch *search;
    LsProgramCode *code;
    LsDebugInfo *info; /* see ls_survey_get_debug_info() */
    gboolean has_read_info;
    GRegex *runtime;
    gboolean may_lack[LS_N_FAMILIES]; /* the symbol of a first entry that was inlined everywhere */

    const LsKnownAllocator *known; /* or NULL */
    GArray *entries;               /* LsFoundEntry */
    GHashTable *entry_parts;       /* sets of LsPart: of those that are not just watched */
    GHashTable *slow_paths;        /* of a known allocator */
    GHashTable *own;               /* the code and data that only the allocator uses */
    char *problem;
} LsAllocatorSurvey;

static inline GHashTable *ls_part_set_new(void)
{
    return g_hash_table_new(NULL, NULL);
}

static inline gboolean ls_matches(const GRegex *pattern, const char *name)
{
    return g_regex_match(pattern, name, 0, NULL);
}

static inline GRegex *ls_pattern_new(const char *pattern)
{
    return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
}

static inline gboolean ls_part_is_state(const LsPart *part)
{
    return part->kind == LS_PART_VARIABLE && part->is_writable;
}

/* reach.c. Adds `part` and its reach to a set. An entry that it uses is added too, but not followed. */
void ls_survey_add_reach(const LsAllocatorSurvey *survey, LsPart *part, GHashTable *reach);
GHashTable *ls_survey_find_reach(const LsAllocatorSurvey *survey, LsPart *part);
gboolean ls_set_has_any(GHashTable *parts, gboolean (*test)(const LsPart *part));
gboolean ls_sets_meet(GHashTable *first, GHashTable *second);

/* NULL if there is no DWARF. */
LsDebugInfo *ls_survey_get_debug_info(LsAllocatorSurvey *survey);

/* The first problem stands. The format takes two symbols at most, which are shown demangled. */
void ls_survey_give_up(LsAllocatorSurvey *survey, const char *format, const char *first, const char *second);

/* entries.c. Fills `known`, `slow_paths` and the entries. */
void ls_survey_find_entries(LsAllocatorSurvey *survey);

/* bypasses.c. Fills `own`, or gives up if there is a bypass. */
void ls_survey_find_own(LsAllocatorSurvey *survey);

/* For a program that has no symbol for the family's first entry. Gives up if a copy of it is inlined. */
void ls_survey_find_vanished(LsAllocatorSurvey *survey, LsFamily family);

/* Whether the set has a function of another allocator. */
gboolean ls_survey_reaches_allocator(const LsAllocatorSurvey *survey, GHashTable *reach, LsEntryKind kind);
