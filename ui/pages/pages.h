/* The pages of the window. */
#pragma once

#include "state.h"

typedef enum {
    LS_PAGE_MEMORY = 1 << 0,     /* shown for the memory and access profiles */
    LS_PAGE_SAMPLED = 1 << 1,    /* shown for the time and cycles profiles */
    LS_PAGE_CHECKS = 1 << 2,     /* hidden when the run makes no leak checks */
    LS_PAGE_ON_REQUEST = 1 << 3, /* hidden until the user asks for it */
    LS_PAGE_SEARCH = 1 << 4,     /* heeds the state's search text */
    LS_PAGE_RECORDED = 1 << 5,   /* hidden for a process of which nothing was recorded */
} LsPageTraits;

typedef struct {
    const char *name;
    const char *title; /* untranslated */
    GtkWidget *(*create)(LsState *state);
    LsPageTraits flags;
} LsWindowPage;

/* In the order of the switcher, and ended by an entry with no name. */
extern const LsWindowPage ls_pages[];

GtkWidget *ls_leaks_page_new(LsState *state);
GtkWidget *ls_heap_page_new(LsState *state);
GtkWidget *ls_timeline_page_new(LsState *state);
GtkWidget *ls_map_page_new(LsState *state);
GtkWidget *ls_growth_page_new(LsState *state);
GtkWidget *ls_compare_page_new(LsState *state);
