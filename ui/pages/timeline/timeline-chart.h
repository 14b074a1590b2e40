/* Shows a timeline plot, on which the pointer or the keys select a span.
 *
 * Signals:
 *   "span-changed" (void) */
#pragma once

#include "pages/timeline/timeline-plot.h"

#define LS_TYPE_TIMELINE_CHART (ls_timeline_chart_get_type())
G_DECLARE_FINAL_TYPE(LsTimelineChart, ls_timeline_chart, LS, TIMELINE_CHART, GtkDrawingArea)

/* Takes `plot`. NULL also drops the span. */
void ls_timeline_chart_show(LsTimelineChart *self, LsTimelinePlot *plot);

/* FALSE if none is selected. */
gboolean ls_timeline_chart_get_span(LsTimelineChart *self, double *from, double *to);
