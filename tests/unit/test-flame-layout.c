/* Flame graphs, and the paths that lead from their boxes to whole stacks. */
#include "analysis/flame-layout.h"
#include "support/made-up.h"

typedef struct {
    LsSnapshot *snapshot;
    LsFunctions *functions;
    LsCallTree *tree;
    LsCallRow *root;
} Fixture;

static void set_up(Fixture *fixture, gconstpointer unused)
{
    static const struct {
        const char *stack;
        guint64 bytes;
    } sites[] = {
        {"main > write > copy", 500}, {"main > read > copy", 200}, {"main > read > parse", 100},
        {"main > read", 199},         {"main > tiny", 1},
    };
    fixture->snapshot = made_up_snapshot();
    LsProcess *process = made_up_process(fixture->snapshot, "server");
    for (gsize i = 0; i < G_N_ELEMENTS(sites); i++)
        made_up_bucket(process, made_up_stack(fixture->snapshot, process, sites[i].stack), sites[i].bytes, 1);
    fixture->functions = ls_functions_new(fixture->snapshot->symbols, NULL);
    fixture->tree = ls_call_tree_new_for_measure(fixture->functions, process, LS_MEASURE_LIVE_BYTES,
                                                 LS_ALL_THREADS, NULL);
    fixture->root = ls_call_rows_top_down(fixture->tree);
}

static void tear_down(Fixture *fixture, gconstpointer unused)
{
    ls_call_row_free(fixture->root);
    ls_call_tree_unref(fixture->tree);
    ls_functions_unref(fixture->functions);
    ls_snapshot_unref(fixture->snapshot);
}

/* `names` leads down from `row`, and is separated by spaces. */
static LsCallRow *find_row(LsCallRow *row, const char *names)
{
    g_auto(GStrv) parts = g_strsplit(names, " ", -1);
    for (char **name = parts; *name; name++) {
        const GPtrArray *children = ls_call_row_children(row);
        for (guint i = 0; i < children->len; i++)
            if (g_str_equal(((LsCallRow *)children->pdata[i])->frame->function, *name))
                row = children->pdata[i];
        g_assert_cmpstr(row->frame->function, ==, *name);
    }
    return row;
}

static void assert_boxes(const GArray *boxes, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 1; i < boxes->len; i++) {
        const LsFlameBox *box = &g_array_index(boxes, LsFlameBox, i);
        g_string_append_printf(text, "%u:%s@%.0f+%.0f ", box->depth, box->row->frame->function,
                               box->start * 100, box->width * 100);
    }
    g_assert_cmpstr(g_strchomp(text->str), ==, expected);
}

static void test_whole(Fixture *fixture, gconstpointer unused)
{
    g_autoptr(GArray) zoom = ls_flame_path(fixture->functions, fixture->root);
    g_autoptr(GArray) boxes = ls_flame_layout(fixture->functions, fixture->root, zoom, 0.01);
    assert_boxes(boxes, "1:main@0+100 2:read@0+50 2:write@50+50 3:copy@0+20 3:parse@20+10 3:copy@50+50");
    g_assert_true(ls_flame_box_at(boxes, 3, 0.25)->row == find_row(fixture->root, "main read parse"));
    g_assert_cmpuint(ls_flame_trunk_end(boxes)->depth, ==, 1);
    g_assert_null(ls_flame_box_at(boxes, 3, 0.4));

    const LsCallRow *row = find_row(fixture->root, "main write copy");
    g_autoptr(GArray) path = ls_flame_path(fixture->functions, row);
    g_assert_true(ls_flame_follow(fixture->functions, boxes, path)->row == row);
}

static void test_zoom_as_far_as_it_exists(Fixture *fixture, gconstpointer unused)
{
    g_autoptr(GArray) zoom = ls_flame_path(fixture->functions, find_row(fixture->root, "main read"));
    guint64 gone = 1;
    g_array_append_val(zoom, gone);
    g_autoptr(GArray) boxes = ls_flame_layout(fixture->functions, fixture->root, zoom, 0.01);
    assert_boxes(boxes, "1:main@0+100 2:read@0+100 3:copy@0+40 3:parse@40+20");
}

static guint32 costliest_site(const Fixture *fixture, LsCallPath *taken)
{
    g_autoptr(LsCallPath) path = taken;
    guint32 site = G_MAXUINT32;
    g_assert_true(ls_call_path_find_costliest(path, fixture->tree, &site));
    return site;
}

static void test_costliest_stack(Fixture *fixture, gconstpointer unused)
{
    const LsCallRow *copy = find_row(fixture->root, "main read copy");
    g_assert_cmpuint(costliest_site(fixture, ls_call_path_for_row(fixture->root)), ==, 0);
    g_assert_cmpuint(costliest_site(fixture, ls_call_path_for_row(copy)), ==, 1);
    g_assert_cmpuint(costliest_site(fixture, ls_call_path_for_row(copy->parent)), ==, 1);
    g_assert_cmpuint(costliest_site(fixture, ls_call_path_for_frame(copy->frame)), ==, 0);

    g_autoptr(LsCallRow) bottom = ls_call_rows_bottom_up(fixture->tree);
    g_assert_cmpuint(costliest_site(fixture, ls_call_path_for_row(find_row(bottom, "copy read"))), ==, 1);
    g_assert_cmpuint(costliest_site(fixture, ls_call_path_for_row(find_row(bottom, "read"))), ==, 3);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/flame/whole", Fixture, NULL, set_up, test_whole, tear_down);
    g_test_add("/flame/zoom", Fixture, NULL, set_up, test_zoom_as_far_as_it_exists, tear_down);
    g_test_add("/flame/costliest-stack", Fixture, NULL, set_up, test_costliest_stack, tear_down);
    return g_test_run();
}
