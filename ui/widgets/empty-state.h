/* Fills a place that has nothing to show: an icon, a title, an explanation and a next step. */
#pragma once

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(LsEmptyState, ls_empty_state, LS, EMPTY_STATE, GtkBox)

/* Plain UTF-8 text. `icon_name` and `description` may be NULL. */
void ls_empty_state_set(LsEmptyState *self, const char *icon_name, const char *title,
                        const char *description);

/* A button for an action such as "win.check", or none if `action_name` is NULL. */
void ls_empty_state_set_action(LsEmptyState *self, const char *label, const char *action_name);
