#include "support/capture-bytes.h"

#include "analysis/flame-layout.h"
#include "analysis/leak-tree.h"
#include "analysis/main-process.h"
#include "analysis/map-grid.h"
#include "analysis/timeline-bands.h"
#include "report/diff-text.h"
#include "snapshot/capture-format.h"
#include "snapshot/capture.h"

#include <zstd.h>

GByteArray *capture_to_bytes(const LsSnapshot *snapshot)
{
    char *data = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&data, &size);
    g_assert_true(ls_capture_write(snapshot, stream, NULL));
    fclose(stream);
    return g_byte_array_new_take((guint8 *)data, size);
}

LsSnapshot *capture_from_bytes(const guint8 *data, gsize size, GError **error)
{
    FILE *stream = fmemopen((void *)data, size, "r");
    g_assert_nonnull(stream);
    LsSnapshot *snapshot = ls_capture_read(stream, error);
    fclose(stream);
    return snapshot;
}

GByteArray *capture_unpack(const GByteArray *capture)
{
    const LsCaptureHeader *header = (const LsCaptureHeader *)capture->data;
    GByteArray *body = g_byte_array_set_size(g_byte_array_new(), header->unpacked_size);
    size_t size = ZSTD_decompress(body->data, body->len, header + 1, capture->len - sizeof *header);
    g_assert_cmpuint(size, ==, body->len);
    return body;
}

GByteArray *capture_pack(guint32 version, const guint8 *body, gsize size)
{
    LsCaptureHeader header = {LS_CAPTURE_MAGIC, version, 0, size};
    GByteArray *capture = g_byte_array_append(g_byte_array_new(), (const guint8 *)&header, sizeof header);
    g_byte_array_set_size(capture, sizeof header + ZSTD_compressBound(size));
    size_t packed = ZSTD_compress(capture->data + sizeof header, capture->len - sizeof header, body, size, 1);
    return g_byte_array_set_size(capture, sizeof header + packed);
}

char *report_to_text(const LsSnapshot *snapshot, LsFormat format)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    g_assert_true(ls_report_write(snapshot, format, stream, NULL));
    fclose(stream);
    g_assert_true(g_utf8_validate_len(text, size, NULL));
    return text;
}

static void exercise_leaks(const LsSnapshot *snapshot, const LsProcess *process, LsFunctions *functions)
{
    const LsCheck *check = ls_process_last_check(process);
    if (!check || !check->leaks->len)
        return;
    g_autoptr(LsCallRow) root = ls_leak_tree_new(functions, process, check, LS_VERDICT_LOST, "a");
    for (LsCallRow *row = root; row->has_children; ls_leak_row_sum(row, check))
        row = g_ptr_array_index(ls_call_row_children(row), 0);
    g_free(ls_report_leak_text(snapshot, process, &g_array_index(check->leaks, LsLeak, 0)));
}

static void exercise_trees(const LsProcess *process, LsFunctions *functions, LsMeasure measure)
{
    LsCallTreeOptions options = {.fold_libraries = measure % 2};
    g_autoptr(LsCallTree) tree = ls_call_tree_new_for_measure(functions, process, measure, 0, &options);
    g_autoptr(LsCallRow) root = ls_call_rows_top_down(tree);
    g_autoptr(GArray) no_zoom = ls_flame_path(functions, root);
    g_autoptr(GArray) boxes = ls_flame_layout(functions, root, no_zoom, 0.01);
    g_autoptr(LsCallPath) path = ls_call_path_for_row(ls_flame_trunk_end(boxes)->row);
    ls_call_path_find_costliest(path, tree, &(guint32){0});
    if (!path->frame)
        return;
    g_array_unref(ls_call_tree_list_callers(tree, ls_functions_of(functions, path->frame)));
    g_array_unref(ls_call_tree_list_callees(tree, ls_functions_of(functions, path->frame)));
    g_array_unref(ls_call_tree_list_lines(tree, path->frame->file));
}

static void exercise_memory_views(const LsProcess *process)
{
    enum { N_CELLS = 200 };
    g_autoptr(LsMapGrid) grid = ls_map_grid_new(process->map);
    guint64 cell =
        ls_map_grid_find_cell(grid, LS_MAP_FINEST_SCALE, ls_map_grid_totals(grid)->notable_address);
    g_array_unref(ls_map_grid_cells(grid, LS_MAP_FINEST_SCALE, cell, N_CELLS));
    g_array_unref(ls_map_grid_cells(grid, ls_map_grid_fit(grid, N_CELLS), 0, N_CELLS));
    g_array_unref(ls_bands_by_resident_part(process));
    if (process->timeline->len)
        g_array_unref(ls_cohort_costs(process, 1, 5, &(LsAmount){0}));
}

void exercise_diff(LsSnapshot *old_run, LsSnapshot *new_run)
{
    g_autoptr(LsDiff) diff = ls_diff_new(old_run, new_run, NULL);
    if (!diff)
        return;
    g_assert_true(old_run != new_run || !ls_diff_is_worse(diff, LS_FAIL_ON_GROWTH | LS_FAIL_ON_POSSIBLE));
    FILE *nowhere = fopen("/dev/null", "we");
    g_assert_true(ls_diff_write_text(diff, nowhere, NULL));
    fclose(nowhere);
}

void exercise_snapshot(LsSnapshot *snapshot)
{
    for (LsFormat format = 0; format < LS_N_FORMATS; format++) {
        if (ls_format_check_profile(format, snapshot->profile, NULL))
            g_free(report_to_text(snapshot, format));
    }
    g_autoptr(LsFunctions) functions = ls_functions_new(snapshot->symbols, NULL);
    g_assert_nonnull(ls_pick_main_process(snapshot, functions->blame));
    for (guint i = 0; i < snapshot->processes->len; i++) {
        const LsProcess *process = g_ptr_array_index(snapshot->processes, i);
        exercise_leaks(snapshot, process, functions);
        for (LsMeasure measure = 0; measure < LS_N_MEASURES; measure++)
            exercise_trees(process, functions, measure);
        exercise_memory_views(process);
    }
    exercise_diff(snapshot, snapshot);
}

gboolean capture_exercise(guint32 version, const guint8 *body, gsize size)
{
    g_autoptr(GByteArray) capture = capture_pack(version, body, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(LsSnapshot) snapshot = capture_from_bytes(capture->data, capture->len, &error);
    g_assert_true((snapshot == NULL) == (error != NULL));
    if (snapshot)
        exercise_snapshot(snapshot);
    return snapshot != NULL;
}
