/* What an empty window shows: the three ways to begin, and the recent programs. */
#pragma once

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(LsWelcomePage, ls_welcome_page, LS, WELCOME_PAGE, GtkScrolledWindow)
