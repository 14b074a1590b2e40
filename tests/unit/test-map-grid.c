#include "analysis/map-grid.h"

#define MIB ((guint64)1 << 20)

static void add_block(GArray *runs, guint64 address, guint64 size, gboolean lost)
{
    LsMapRun run = {address, size, size, lost ? size : 0, 1, runs->len};
    g_array_append_val(runs, run);
}

/* Two regions, of 256 and of 64 bytes. */
static GArray *small_heap(void)
{
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(LsMapRun));
    add_block(runs, 0x1000, 96, FALSE);
    add_block(runs, 0x1060, 8, TRUE);
    add_block(runs, 0x10c0, 64, FALSE);
    add_block(runs, 1024 * MIB, 64, FALSE);
    return runs;
}

static void test_totals(void)
{
    g_autoptr(GArray) runs = small_heap();
    g_autoptr(LsMapGrid) grid = ls_map_grid_new(runs);
    const LsMapTotals *totals = ls_map_grid_totals(grid);
    g_assert_cmpuint(totals->used_bytes, ==, 232);
    g_assert_cmpuint(totals->lost_bytes, ==, 8);
    g_assert_cmpuint(totals->free_bytes, ==, 88);
    g_assert_cmpuint(totals->notable_address, ==, 0x1060);
}

static void test_cells(void)
{
    g_autoptr(GArray) runs = small_heap();
    g_autoptr(LsMapGrid) grid = ls_map_grid_new(runs);
    g_autoptr(GArray) array = ls_map_grid_cells(grid, 64, 0, 100);
    const LsMapCell *cells = &g_array_index(array, LsMapCell, 0);
    g_assert_cmpuint(array->len, ==, 6);
    g_assert_cmpuint(cells[0].used_bytes, ==, 64);
    g_assert_cmpuint(cells[1].used_bytes, ==, 40);
    g_assert_cmpuint(cells[1].lost_bytes, ==, 8);
    g_assert_cmpuint(cells[1].run->address, ==, 0x1060);
    g_assert_null(cells[2].run);
    g_assert_true(cells[4].gap);
    g_assert_cmpuint(cells[4].length, ==, 1024 * MIB - 0x1100);
    g_assert_cmpuint(cells[5].address, ==, 1024 * MIB);
}

static void test_fit(void)
{
    g_autoptr(GArray) runs = small_heap();
    g_autoptr(LsMapGrid) grid = ls_map_grid_new(runs);
    g_assert_cmpuint(ls_map_grid_fit(grid, 1000), ==, LS_MAP_FINEST_SCALE);
    g_assert_cmpuint(ls_map_grid_fit(grid, 6), ==, 64);
    g_assert_cmpuint(ls_map_grid_fit(grid, 5), ==, 128);
    g_assert_cmpuint(ls_map_grid_fit(grid, 1), ==, 256);
    g_assert_cmpuint(ls_map_grid_find_cell(grid, 64, 0), ==, 0);
    g_assert_cmpuint(ls_map_grid_find_cell(grid, 64, G_MAXUINT64), ==, 5);
}

static void test_small_leak_in_a_large_run(void)
{
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(LsMapRun));
    LsMapRun run = {MIB, MIB, MIB / 2, 1, 5000};
    g_array_append_val(runs, run);
    g_autoptr(LsMapGrid) grid = ls_map_grid_new(runs);
    g_autoptr(GArray) cells = ls_map_grid_cells(grid, 4096, 7, 1);
    g_assert_cmpuint(g_array_index(cells, LsMapCell, 0).used_bytes, ==, 2048);
    g_assert_cmpuint(g_array_index(cells, LsMapCell, 0).lost_bytes, ==, 1);
}

static void test_a_hole_in_an_arena_is_free(void)
{
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(LsMapRun));
    add_block(runs, 64 * MIB, 64, FALSE);
    add_block(runs, 74 * MIB + 64, 64, FALSE);
    add_block(runs, 128 * MIB, 64, FALSE);
    add_block(runs, 140 * MIB, MIB, FALSE);
    g_autoptr(LsMapGrid) grid = ls_map_grid_new(runs);
    g_assert_cmpuint(ls_map_grid_totals(grid)->free_bytes, ==, 10 * MIB);
}

static void test_random_heaps(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (int round = 0; round < 50; round++) {
        g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(LsMapRun));
        guint64 address = 4096;
        for (int i = g_rand_int_range(random, 1, 40); i > 0; i--) {
            guint64 size = g_rand_int_range(random, 0, 3000);
            add_block(runs, address, size, g_rand_boolean(random));
            address += size + (g_rand_int_range(random, 0, 6) ? g_rand_int_range(random, 1, 2000) : 70 << 20);
        }
        g_autoptr(LsMapGrid) grid = ls_map_grid_new(runs);
        guint64 scale = (guint64)1 << g_rand_int_range(random, 4, 14), used = 0, lost = 0;
        for (guint64 i = 0; i < ls_map_grid_count_cells(grid, scale); i++) {
            g_autoptr(GArray) one = ls_map_grid_cells(grid, scale, i, 1);
            const LsMapCell *cell = &g_array_index(one, LsMapCell, 0);
            g_assert_cmpuint(ls_map_grid_find_cell(grid, scale, cell->address), ==, i);
            used += cell->used_bytes;
            lost += cell->lost_bytes;
        }
        g_assert_cmpuint(used, ==, ls_map_grid_totals(grid)->used_bytes);
        g_assert_cmpuint(lost, ==, ls_map_grid_totals(grid)->lost_bytes);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/map-grid/totals", test_totals);
    g_test_add_func("/map-grid/cells", test_cells);
    g_test_add_func("/map-grid/fit", test_fit);
    g_test_add_func("/map-grid/small-leak-in-a-large-run", test_small_leak_in_a_large_run);
    g_test_add_func("/map-grid/hole-in-an-arena", test_a_hole_in_an_arena_is_free);
    g_test_add_func("/map-grid/random-heaps", test_random_heaps);
    return g_test_run();
}
