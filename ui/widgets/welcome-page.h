/* What an empty window shows: the two ways to begin, and the recent programs. */
#pragma once

#include <gtk/gtk.h>

#define LS_TYPE_WELCOME_PAGE (ls_welcome_page_get_type())
G_DECLARE_FINAL_TYPE(LsWelcomePage, ls_welcome_page, LS, WELCOME_PAGE, GtkScrolledWindow)
