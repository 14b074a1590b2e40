/* The heap at a glance: what is in use, the hatched part of it that is lost, and a mark at the peak. */
#pragma once

#include "snapshot/snapshot.h"

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(LsUsageBar, ls_usage_bar, LS, USAGE_BAR, GtkDrawingArea)

void ls_usage_bar_set(LsUsageBar *self, const LsProcessStatus *status);
