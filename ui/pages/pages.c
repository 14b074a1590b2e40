#include "pages/pages.h"

#include <glib/gi18n.h>

const LsWindowPage ls_pages[] = {
    {"leaks", N_("Leaks"), ls_leaks_page_new, LS_PAGE_MEMORY | LS_PAGE_CHECKS | LS_PAGE_SEARCH},
    {"heap", N_("Heap"), ls_heap_page_new, LS_PAGE_MEMORY | LS_PAGE_SAMPLED | LS_PAGE_SEARCH},
    {"timeline", N_("Timeline"), ls_timeline_page_new, LS_PAGE_MEMORY | LS_PAGE_RECORDED | LS_PAGE_SEARCH},
    {"map", N_("Map"), ls_map_page_new, LS_PAGE_MEMORY | LS_PAGE_RECORDED},
    {"growth", N_("Growth"), ls_growth_page_new,
     LS_PAGE_MEMORY | LS_PAGE_RECORDED | LS_PAGE_CHECKS | LS_PAGE_SEARCH},
    {"compare", N_("Compare"), ls_compare_page_new, LS_PAGE_MEMORY | LS_PAGE_ON_REQUEST | LS_PAGE_SEARCH},
    {NULL},
};
