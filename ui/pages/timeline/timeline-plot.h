/* A stacked chart of one process's timeline, and how it is drawn. Bands and legend are tied by number as well
 * as by colour. */
#pragma once

#include "analysis.h"
#include "analysis/timeline-bands.h"
#include "widgets/drawing.h"

typedef struct {
    LsAnalysis *analysis; /* its timeline has at least two points */
    gboolean resident;
    GArray *bands;                     /* LsBand */
    GPtrArray *names;                  /* of each band */
    guint64 most;                      /* the highest that the chart reaches, */
    guint peak;                        /* and the point at which it does */
    guint series[LS_N_SERIES_COLOURS]; /* the colour of each band */
} LsTimelinePlot;

/* Slow. */
LsTimelinePlot *ls_timeline_plot_new(LsAnalysis *analysis, gboolean resident);
void ls_timeline_plot_free(LsTimelinePlot *plot);

/* Gives each band the colour that it had in an earlier plot. */
void ls_timeline_plot_keep_colours(LsTimelinePlot *plot, const LsTimelinePlot *earlier);

double ls_timeline_plot_time(const LsTimelinePlot *plot, guint point);

/* The figures at a point, each on a line. */
char *ls_timeline_plot_describe(const LsTimelinePlot *plot, guint point);

/* Where the chart lies in a widget, and what its edges stand for. */
typedef struct {
    GdkRectangle area;
    double start, end; /* seconds */
    double top;        /* bytes */
    double step;       /* the bytes between grid lines */
} LsPlotFrame;

LsPlotFrame ls_timeline_plot_frame(const LsTimelinePlot *plot, GtkWidget *widget);
double ls_plot_frame_x(const LsPlotFrame *frame, double time);
double ls_plot_frame_time(const LsPlotFrame *frame, double x);

void ls_timeline_plot_draw(const LsTimelinePlot *plot, const LsCanvas *canvas, const LsPlotFrame *frame);
