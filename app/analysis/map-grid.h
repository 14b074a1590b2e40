/* The heap's address space laid out as a row of equal cells, in which each huge gap takes a single cell.
 *
 *   region  runs with no huge gap between them; it starts on a new cell
 *   scale   the bytes that one cell stands for, a power of two
 *
 * Immutable once made. */
#pragma once

#include "snapshot/snapshot.h"

#define LS_MAP_FINEST_SCALE 16

typedef struct LsMapGrid LsMapGrid;

typedef struct {
    guint64 used_bytes; /* lost ones included */
    guint64 lost_bytes;
    guint64 free_bytes;      /* between the blocks of a region */
    guint64 notable_address; /* of the run with most lost bytes, or else with most used */
} LsMapTotals;

typedef struct {
    gboolean gap; /* a collapsed one, of `length` bytes */
    guint64 address;
    guint64 length;
    guint64 used_bytes;
    guint64 lost_bytes;
    const LsMapRun *run; /* the one with most lost bytes in the cell, or else most used; NULL if it is free */
} LsMapCell;

/* `runs` holds LsMapRun by address. */
LsMapGrid *ls_map_grid_new(GArray *runs);
void ls_map_grid_free(LsMapGrid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsMapGrid, ls_map_grid_free)

const LsMapTotals *ls_map_grid_totals(const LsMapGrid *grid);

/* The finest scale that needs at most `n_cells`, or, if none does, the one at which each region is a cell. */
guint64 ls_map_grid_fit(const LsMapGrid *grid, guint64 n_cells);

guint64 ls_map_grid_count_cells(const LsMapGrid *grid, guint64 scale);

/* The cell that covers `address`; the first or the last for an address outside the heap. */
guint64 ls_map_grid_find_cell(const LsMapGrid *grid, guint64 scale, guint64 address);

/* An array of LsMapCell: `count` of them from `first` on, or fewer at the end. */
GArray *ls_map_grid_cells(const LsMapGrid *grid, guint64 scale, guint64 first, guint count);
