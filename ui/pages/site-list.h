/* The data of a table with a row for each of some stacks, named for their sites. Each of its items begins
 * with an LsStackId. */
#pragma once

#include "pages/details.h"

typedef struct {
    LsAnalysis *analysis;
    char *filter;
    LsFilterField filter_field;
    GArray *items;
    guint8 *matches; /* for each function; NULL without a filter */
} LsSiteList;

/* The table's list() fills it. */
LsSiteList *ls_site_list_new(LsAnalysis *analysis, const char *filter, LsFilterField filter_field);

/* For list(): takes the items from `get`, unless it has them. */
GPtrArray *ls_site_list_items(LsSiteList *list,
                              GArray *(*get)(const LsFunctions *functions, const LsProcess *process));

/* For the members of an LsTableKind. */
void ls_site_list_free(gpointer list);
guint64 ls_site_list_key(gpointer list, gpointer item);
char *ls_site_list_name(gpointer list, gpointer item);
char *ls_site_list_detail(gpointer list, gpointer item);
gboolean ls_site_list_matches(gpointer list, gpointer item);

/* Shows a row of such a table, which may be NULL. */
void ls_site_list_fill_details(const LsRow *row, LsDetails *details);

/* "http.c:118, from handle_request": for rows that may have the same site. */
char *ls_format_place_and_caller(const LsFunctions *functions, const LsProcess *process, LsStackId stack);
