/* The heap at a glance: what is in use, the hatched part of it that is lost, and a mark at the peak. */
#pragma once

#include "snapshot/snapshot.h"

#include <gtk/gtk.h>

#define LS_TYPE_USAGE_BAR (ls_usage_bar_get_type())
G_DECLARE_FINAL_TYPE(LsUsageBar, ls_usage_bar, LS, USAGE_BAR, GtkDrawingArea)

void ls_usage_bar_set(LsUsageBar *self, const LsProcessStatus *status);
