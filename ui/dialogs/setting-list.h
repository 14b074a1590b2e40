/* Shows a setting that is a list of strings, each with a button that removes it. */
#pragma once

#include <gtk/gtk.h>

/* `placeholder` is shown while the list is empty. */
void ls_setting_list_bind(GtkListBox *list, const char *key, const char *placeholder);
