/* Memory over time, and what is still live from a span of it. */
#pragma once

#include "state.h"

#define LS_TYPE_TIMELINE_PAGE (ls_timeline_page_get_type())
G_DECLARE_FINAL_TYPE(LsTimelinePage, ls_timeline_page, LS, TIMELINE_PAGE, GtkStack)

GtkWidget *ls_timeline_page_new(LsState *state);
