#include "pages/site-list.h"

#include "snapshot/wording.h"

#include <glib/gi18n.h>

LsSiteList *ls_site_list_new(LsAnalysis *analysis, const char *filter, LsFilterField filter_field)
{
    LsSiteList *list = g_new(LsSiteList, 1);
    *list = (LsSiteList){ls_analysis_ref(analysis), g_strdup(filter), filter_field};
    return list;
}

GPtrArray *ls_site_list_items(LsSiteList *list,
                              GArray *(*get)(const LsFunctions *functions, const LsProcess *process))
{
    if (!list->items) {
        list->items = get(list->analysis->functions, list->analysis->process);
        if (*list->filter)
            list->matches = ls_functions_match(list->analysis->functions, list->filter, list->filter_field);
    }
    return ls_items_of_array(list->items);
}

void ls_site_list_free(gpointer data)
{
    LsSiteList *list = data;
    g_clear_pointer(&list->items, g_array_unref);
    g_free(list->matches);
    g_free(list->filter);
    ls_analysis_unref(list->analysis);
    g_free(list);
}

guint64 ls_site_list_key(gpointer list, gpointer item)
{
    return *(LsStackId *)item;
}

char *ls_site_list_name(gpointer data, gpointer item)
{
    const LsAnalysis *analysis = ((LsSiteList *)data)->analysis;
    return ls_format_function(analysis->snapshot->symbols, ls_analysis_site(analysis, *(LsStackId *)item));
}

char *ls_format_place_and_caller(const LsFunctions *functions, const LsProcess *process, LsStackId stack)
{
    g_autoptr(GPtrArray) frames = ls_stack_frames(functions->symbols, process->stacks, stack);
    guint site = ls_blame_find_site(functions->blame, frames);
    g_autofree char *place = ls_format_place(functions->symbols, frames->pdata[site], FALSE);
    if (site + 1 == frames->len || !((const LsFrame *)frames->pdata[site + 1])->function)
        return g_steal_pointer(&place);
    g_autofree char *caller = ls_format_function(functions->symbols, frames->pdata[site + 1]);
    /* Translators: a file and line, and the function that called that code. */
    return g_strdup_printf(_("%s, from %s"), place, caller);
}

char *ls_site_list_detail(gpointer data, gpointer item)
{
    const LsAnalysis *analysis = ((LsSiteList *)data)->analysis;
    return ls_format_place_and_caller(analysis->functions, analysis->process, *(LsStackId *)item);
}

gboolean ls_site_list_matches(gpointer data, gpointer item)
{
    const LsSiteList *list = data;
    if (!list->matches)
        return TRUE;
    g_autoptr(GPtrArray) frames = ls_analysis_frames(list->analysis, *(LsStackId *)item);
    return ls_functions_match_any(list->analysis->functions, list->matches, frames);
}

void ls_site_list_fill_details(const LsRow *row, LsDetails *details)
{
    if (!row) {
        ls_details_clear(details);
        return;
    }
    const LsSiteList *list = row->listing->source->data;
    ls_details_show_stack(details, list->analysis, *(LsStackId *)row->item, 0);
}
