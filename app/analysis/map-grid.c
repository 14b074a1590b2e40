#include "analysis/map-grid.h"

#include "base/range-index.h"

enum { LEAST_HUGE_GAP = 2 << 20, LEAST_MAPPED_BLOCK = 128 << 10, ARENA_BYTES = 64 << 20 };

typedef struct {
    guint64 start, end;
} Region;

struct LsMapGrid {
    GArray *runs;
    GArray *regions;
    LsMapTotals totals;
};

static guint64 run_end(const LsMapRun *run)
{
    /* An empty block still has an address of its own. */
    return run->address + MAX(run->length, 1);
}

static gboolean has_small_blocks(const LsMapRun *run)
{
    return run->used_bytes < (guint64)run->blocks * LEAST_MAPPED_BLOCK;
}

/* A long gap mostly holds libraries, stacks or nothing at all, unless it lies within one of malloc's arenas.
 */
static gboolean is_huge_gap(const LsMapRun *before, const LsMapRun *after, guint64 gap)
{
    gboolean one_arena = before->address / ARENA_BYTES == after->address / ARENA_BYTES &&
                         has_small_blocks(before) && has_small_blocks(after);
    return gap >= LEAST_HUGE_GAP && !one_arena;
}

static void add_run(LsMapGrid *grid, const LsMapRun *run)
{
    LsMapTotals *totals = &grid->totals;
    totals->used_bytes += run->used_bytes;
    totals->lost_bytes += run->lost_bytes;
    totals->free_bytes += run->length - MIN(run->used_bytes, run->length);

    Region *last = grid->regions->len ? &g_array_index(grid->regions, Region, grid->regions->len - 1) : NULL;
    guint64 gap = last ? run->address - MIN(last->end, run->address) : 0;
    if (!last || is_huge_gap(run - 1, run, gap)) {
        Region region = {run->address, run_end(run)};
        g_array_append_val(grid->regions, region);
        return;
    }
    totals->free_bytes += gap;
    last->end = MAX(last->end, run_end(run));
}

LsMapGrid *ls_map_grid_new(GArray *runs)
{
    LsMapGrid *grid = g_new0(LsMapGrid, 1);
    grid->runs = g_array_ref(runs);
    grid->regions = g_array_new(FALSE, FALSE, sizeof(Region));
    const LsMapRun *notable = NULL;
    for (guint i = 0; i < runs->len; i++) {
        const LsMapRun *run = &g_array_index(runs, LsMapRun, i);
        add_run(grid, run);
        if (!notable || run->lost_bytes > notable->lost_bytes ||
            (run->lost_bytes == notable->lost_bytes && run->used_bytes > notable->used_bytes))
            notable = run;
    }
    grid->totals.notable_address = notable ? notable->address : 0;
    return grid;
}

void ls_map_grid_free(LsMapGrid *grid)
{
    g_array_unref(grid->runs);
    g_array_unref(grid->regions);
    g_free(grid);
}

const LsMapTotals *ls_map_grid_totals(const LsMapGrid *grid)
{
    return &grid->totals;
}

static guint64 region_cells(const Region *region, guint64 scale)
{
    return (region->end - region->start - 1) / scale + 1;
}

guint64 ls_map_grid_count_cells(const LsMapGrid *grid, guint64 scale)
{
    guint64 cells = 0;
    for (guint i = 0; i < grid->regions->len; i++)
        cells += region_cells(&g_array_index(grid->regions, Region, i), scale) + (i > 0);
    return cells;
}

guint64 ls_map_grid_fit(const LsMapGrid *grid, guint64 n_cells)
{
    guint64 limit = MAX(n_cells, grid->regions->len ? 2 * (guint64)grid->regions->len - 1 : 0);
    guint64 scale = LS_MAP_FINEST_SCALE;
    while (ls_map_grid_count_cells(grid, scale) > limit && scale <= G_MAXUINT64 / 2)
        scale *= 2;
    return scale;
}

guint64 ls_map_grid_find_cell(const LsMapGrid *grid, guint64 scale, guint64 address)
{
    guint64 first = 0;
    for (guint i = 0; i < grid->regions->len; i++) {
        const Region *region = &g_array_index(grid->regions, Region, i);
        if (address < region->start)
            return first - (i > 0);
        if (address < region->end)
            return first + (address - region->start) / scale;
        first += region_cells(region, scale) + 1;
    }
    return first ? first - 2 : 0;
}

static guint first_run_ending_after(const GArray *runs, guint64 address)
{
    guint count = ls_count_starts_up_to(runs, address);
    return count && run_end(&g_array_index(runs, LsMapRun, count - 1)) > address ? count - 1 : count;
}

/* Where in a run of several blocks the bytes lie is not known, so they are spread evenly. Rounding up keeps a
 * small lost block visible. */
static guint64 share_of(guint64 bytes, guint64 overlap, const LsMapRun *run)
{
    guint64 length = MAX(run->length, 1);
    return (guint64)(((unsigned __int128)bytes * overlap + length - 1) / length);
}

static LsMapCell measure_cell(const GArray *runs, guint64 address, guint64 length)
{
    LsMapCell cell = {.address = address, .length = length};
    guint64 best_lost = 0, best_used = 0;
    for (guint i = first_run_ending_after(runs, address); i < runs->len; i++) {
        const LsMapRun *run = &g_array_index(runs, LsMapRun, i);
        if (run->address >= address + length)
            break;
        guint64 overlap = MIN(run_end(run), address + length) - MAX(run->address, address);
        guint64 used = share_of(run->used_bytes, overlap, run);
        guint64 lost = share_of(run->lost_bytes, overlap, run);
        cell.used_bytes += used;
        cell.lost_bytes += lost;
        if (!cell.run || lost > best_lost || (lost == best_lost && used > best_used)) {
            cell.run = run;
            best_lost = lost;
            best_used = used;
        }
    }
    return cell;
}

GArray *ls_map_grid_cells(const LsMapGrid *grid, guint64 scale, guint64 first, guint count)
{
    GArray *cells = g_array_sized_new(FALSE, FALSE, sizeof(LsMapCell), count);
    guint64 skip = first;
    for (guint i = 0; i < grid->regions->len && cells->len < count; i++) {
        const Region *region = &g_array_index(grid->regions, Region, i);
        guint64 n = region_cells(region, scale);
        for (guint64 at = skip; at < n && cells->len < count; at++) {
            guint64 address = region->start + at * scale;
            LsMapCell cell = measure_cell(grid->runs, address, MIN(scale, region->end - address));
            g_array_append_val(cells, cell);
        }
        if (skip <= n && i + 1 < grid->regions->len && cells->len < count) {
            LsMapCell gap = {.gap = TRUE, .address = region->end, .length = region[1].start - region->end};
            g_array_append_val(cells, gap);
        }
        skip -= MIN(skip, n + 1);
    }
    return cells;
}
