/* A flame graph that zooms, and marks the functions that a cost tree's filter names. It keeps its zoom and
 * selection from one tree to the next, until the state's "reset".
 *
 * Signals:
 *   "selected" (void)      another box is selected, or the selected one has new data */
#pragma once

#include "pages/details.h"

#define LS_TYPE_FLAME_GRAPH (ls_flame_graph_get_type())
G_DECLARE_FINAL_TYPE(LsFlameGraph, ls_flame_graph, LS, FLAME_GRAPH, GtkBox)

void ls_flame_graph_set_up(LsFlameGraph *self, LsState *state);

void ls_flame_graph_show(LsFlameGraph *self, LsCostTree *costs);

/* Shows the selected box in `details`. */
void ls_flame_graph_fill_details(LsFlameGraph *self, LsDetails *details);
