/* What every GtkTextView here needs, and a .ui file cannot give it. */
#pragma once

#include <gtk/gtk.h>

/* `name` is for screen readers. */
void ls_text_view_set_up(GtkTextView *view, const char *name);
