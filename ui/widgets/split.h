/* Divides a GtkPaned in a proportion, which holds as the window is resized and follows the user's dragging.
 */
#pragma once

#include <gtk/gtk.h>

/* `share` is the first child's. Asking for the same again leaves the divider where the user put it. */
void ls_split(GtkPaned *paned, GtkOrientation orientation, double share);

/* Puts the first child on top, with only the height that it needs. */
void ls_split_to_fit(GtkPaned *paned);
