/* A source file with one line highlighted, or the reason why it cannot be shown. */
#pragma once

#include "analysis.h"

#include <gtk/gtk.h>

#define LS_TYPE_SOURCE_PANE (ls_source_pane_get_type())
G_DECLARE_FINAL_TYPE(LsSourcePane, ls_source_pane, LS, SOURCE_PANE, GtkBox)

typedef struct {
    guint32 line;
    double fraction; /* how strongly it is shaded, from 0 to 1 */
    char text[24];
} LsGutterCost;

/* `note`, such as "allocated here", may be NULL. Showing the same line again leaves the scroll position
 * alone. */
void ls_source_pane_show(LsSourcePane *self, LsAnalysis *analysis, const LsFrame *frame, const char *note);

/* The same for a line that is only near what is meant: it is neither highlighted nor named. */
void ls_source_pane_show_near(LsSourcePane *self, LsAnalysis *analysis, const LsFrame *frame,
                              const char *note);

void ls_source_pane_clear(LsSourcePane *self);

/* Call this before it shows the first frame of another stack. If that has no source, the pane needs only a
 * few lines, until some frame has. The signal "need-changed" (void) tells of each change. */
void ls_source_pane_begin_stack(LsSourcePane *self);
gboolean ls_source_pane_needs_room(LsSourcePane *self);

/* As the frames spell it, or NULL. The signal "file-changed" (void) tells of another. */
const char *ls_source_pane_get_file(LsSourcePane *self);

/* An array of LsGutterCost for the gutter, in any order, or NULL. The pane keeps a reference until it is told
 * to show another file, so call this after ls_source_pane_show(). */
void ls_source_pane_set_costs(LsSourcePane *self, GArray *costs);

/* Opens the shown line in the user's editor, if its file was found. */
void ls_source_pane_open_editor(LsSourcePane *self);
