/* The margin of the source pane: each line's cost and number, and an arrow at the line in question. */
#pragma once

#include "widgets/source-pane.h"

#include <gtksourceview/gtksource.h>

typedef struct LsGutter LsGutter;

/* Freed with the view. */
LsGutter *ls_gutter_new(GtkSourceView *view);

/* The buffer holds the file's lines from `first` to `last`. */
void ls_gutter_set_lines(LsGutter *gutter, guint first, guint last, guint marked);

/* As ls_source_pane_set_costs(). */
void ls_gutter_set_costs(LsGutter *gutter, GArray *costs);
