#include "pages.h"

#include "leaks/leaks-page.h"

#include <glib/gi18n.h>

const LsPage ls_pages[] = {
    {"leaks", N_("Leaks"), ls_leaks_page_new, LS_PAGE_MEMORY | LS_PAGE_CHECKS | LS_PAGE_SEARCH},
    {NULL},
};
