/* Follows the references between a program's parts. */
#include "record/linked/survey-private.h"

#include "base/text-safe.h"
#include "symbols/demangle.h"

void ls_survey_add_reach(const LsAllocatorSurvey *survey, LsPart *part, GHashTable *reach)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_hash_table_add(reach, part);
    g_ptr_array_add(pending, part);
    while (pending->len) {
        const GPtrArray *uses =
            ls_part_list_uses(survey->code, g_ptr_array_steal_index(pending, pending->len - 1));
        for (guint i = 0; i < uses->len; i++) {
            LsPart *used = uses->pdata[i];
            if (g_hash_table_contains(reach, used) || ls_matches(survey->runtime, used->name))
                continue;
            g_hash_table_add(reach, used);
            if (!g_hash_table_contains(survey->entry_parts, used))
                g_ptr_array_add(pending, used);
        }
    }
}

GHashTable *ls_survey_find_reach(const LsAllocatorSurvey *survey, LsPart *part)
{
    GHashTable *reach = ls_part_set_new();
    ls_survey_add_reach(survey, part, reach);
    return reach;
}

static gboolean passes(gpointer part, gpointer unused, gpointer test)
{
    return ((gboolean(*)(const LsPart *))test)(part);
}

gboolean ls_set_has_any(GHashTable *parts, gboolean (*test)(const LsPart *part))
{
    return g_hash_table_find(parts, passes, test) != NULL;
}

static gboolean is_in(gpointer part, gpointer unused, gpointer set)
{
    return g_hash_table_contains(set, part);
}

gboolean ls_sets_meet(GHashTable *first, GHashTable *second)
{
    return g_hash_table_find(first, is_in, second) != NULL;
}

static gboolean is_librarys_malloc(const LsPart *part)
{
    return part->kind == LS_PART_IMPORT &&
           g_regex_match_simple("allocx?$|memalign$|^_Zn[wa]", part->name, 0, 0);
}

static gboolean is_librarys_free(const LsPart *part)
{
    return part->kind == LS_PART_IMPORT &&
           g_regex_match_simple("free(_.*sized)?$|dallocx$|^_Zd[la]", part->name, 0, 0);
}

gboolean ls_survey_reaches_allocator(const LsAllocatorSurvey *survey, GHashTable *reach, LsEntryKind kind)
{
    for (guint i = 0; i < survey->entries->len; i++) {
        const LsFoundEntry *entry = &g_array_index(survey->entries, LsFoundEntry, i);
        if (entry->listed->kind == kind && !entry->is_watched && g_hash_table_contains(reach, entry->part))
            return TRUE;
    }
    return ls_set_has_any(reach, kind == LS_ENTRY_FREES ? is_librarys_free : is_librarys_malloc);
}

LsDebugInfo *ls_survey_get_debug_info(LsAllocatorSurvey *survey)
{
    if (survey->has_read_info)
        return survey->info;
    survey->has_read_info = TRUE;
    /* The reader takes a file for itself. */
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", survey->symbols->fd);
    LsElfFile *file =
        ls_elf_file_find_section(survey->symbols, ".debug_info") ? ls_elf_file_open(path) : NULL;
    return survey->info = file ? ls_debug_info_read(file, survey->path, survey->search) : NULL;
}

static char *show_symbol(const char *symbol)
{
    g_autofree char *name = ls_demangle(symbol ?: "");
    name[ls_function_name_length(name)] = '\0';
    return ls_text_safe(name);
}

void ls_survey_give_up(LsAllocatorSurvey *survey, const char *format, const char *first, const char *second)
{
    g_autofree char *first_name = show_symbol(first), *second_name = show_symbol(second);
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    if (!survey->problem)
        survey->problem = g_strdup_printf(format, first_name, second_name);
}
