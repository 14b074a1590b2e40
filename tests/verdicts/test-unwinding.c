/* The helper's stacks against libgcc's own, and the options that change the walk. */
#include "snapshot/capture.h"
#include "verdicts.h"

#include <glib/gstdio.h>

typedef struct {
    guint64 certain, doubtful; /* by the oracle */
    guint64 recorded;
} Counts;

static Counts *counts_of(GHashTable *stacks, const char *stack)
{
    if (!g_hash_table_contains(stacks, stack))
        g_hash_table_insert(stacks, g_strdup(stack), g_new0(Counts, 1));
    return g_hash_table_lookup(stacks, stack);
}

static void count_logged(GHashTable *stacks, const char *log)
{
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(log, &text, NULL, NULL));
    for (char *line = text, *end; *line; line = end + 1) {
        end = rawmemchr(line, '\n');
        gboolean is_doubtful = end[-1] == '?';
        end[-is_doubtful] = '\0';
        Counts *counts = counts_of(stacks, line);
        counts->certain += !is_doubtful;
        counts->doubtful += is_doubtful;
    }
}

static void count_recorded(GHashTable *stacks, const char *capture)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(LsSnapshot) snapshot = ls_capture_load(capture, &error);
    g_assert_no_error(error);
    const LsProcess *process = g_ptr_array_index(snapshot->processes, 1);
    for (guint i = 0; i < process->buckets->len; i++) {
        const LsBucket *bucket = &g_array_index(process->buckets, LsBucket, i);
        g_autoptr(GString) text = g_string_new(NULL);
        for (LsStackId stack = bucket->stack; stack >= LS_FIRST_STACK;) {
            LsStackNode node = g_array_index(process->stacks, LsStackNode, stack);
            g_string_append_printf(text, "%lx ",
                                   ls_symbols_location(snapshot->symbols, node.location)->offset);
            stack = node.parent;
        }
        counts_of(stacks, text->str)->recorded += bucket->allocations;
    }
}

static char *new_temporary_file(void)
{
    char *path = NULL;
    g_assert_true(g_close(g_file_open_tmp("leakscope-unwinding-XXXXXX", &path, NULL), NULL));
    return path;
}

static void assert_same_stacks(const char *const *command, guint least_stacks)
{
    g_autofree char *log = new_temporary_file(), *capture = new_temporary_file();
    g_autofree char *log_setting = g_strconcat("ORACLE_LOG=", log, NULL);
    g_autofree char *preload_setting = g_strconcat("LD_PRELOAD=", program("unwind-oracle.so"), NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "run", "--no-leak-check", "--output", capture, "--", "env", log_setting,
                            preload_setting, NULL);
    g_strv_builder_addv(builder, (const char **)command);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    g_autoptr(CliRun) run = cli_call((const char *const *)arguments);
    cli_assert_status(run, 0);

    g_autoptr(GHashTable) stacks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    count_logged(stacks, log);
    count_recorded(stacks, capture);
    g_unlink(log);
    g_unlink(capture);

    GHashTableIter iter;
    guint n_wrong = 0, n_certain = 0;
    g_hash_table_iter_init(&iter, stacks);
    for (gpointer stack, value; g_hash_table_iter_next(&iter, &stack, &value);) {
        const Counts *counts = value;
        n_certain += counts->certain > 0;
        if (counts->recorded - counts->certain > counts->doubtful && n_wrong++ < 20)
            g_test_message("libgcc %lu, Leakscope %lu: %s", counts->certain, counts->recorded, (char *)stack);
    }
    g_test_message("%u distinct stacks", n_certain);
    g_assert_cmpuint(n_wrong, ==, 0);
    g_assert_cmpuint(n_certain, >=, least_stacks);
}

static void test_python(void)
{
    assert_same_stacks(ARGS("/usr/bin/python3", "-I", "-c",
                            "import json, re; re.compile('(a|b)*c'); json.dumps([{'a': [1.5]}] * 99)"),
                       500);
}

static void test_winding_paths(gconstpointer name)
{
    assert_same_stacks(ARGS(program(name), "1", g_test_thorough() ? "100000" : "3000"), 1000);
}

static void assert_recursion(const char *const *options, const char *calls, guint frames, gboolean is_cut)
{
    g_autoptr(CliRun) run = cli_run(options, ARGS(program("recursion"), calls));
    JsonObject *leak = cli_assert_leak(run->process, "lost", BLOCK_SIZE, 1, "make_block", NULL, 0);
    guint found = 0;
    for (guint i = 0; i < cli_length(leak, "stack"); i++) {
        g_autofree char *path = g_strdup_printf("stack.%u.function", i);
        found += g_strcmp0(cli_string(leak, path), "recurse") == 0;
    }
    g_assert_cmpuint(found, ==, frames);
    g_assert_cmpint(cli_boolean(leak, "stack_cut"), ==, is_cut);
    g_assert_cmpint(cli_search(leak, "stack", "function", "main") == NULL, ==, is_cut);
}

static void test_max_depth(void)
{
    assert_recursion(NULL, "300", 300, FALSE);
    assert_recursion(ARGS("--max-depth", "8"), "300", 7, TRUE);
    assert_recursion(ARGS("--max-depth", "1"), "300", 0, TRUE);
}

static void test_deeper_than_default(void)
{
    assert_recursion(NULL, "3000", 1023, TRUE);
    assert_recursion(ARGS("--max-depth", "4096"), "3000", 3000, FALSE);
    assert_recursion(ARGS("--max-depth", "4096"), "9000", 4095, TRUE);
}

static void test_frame_pointers(void)
{
    g_autoptr(CliRun) run = cli_run(ARGS("--unwind", "frame-pointer"), ARGS(program("recursion"), "5"));
    JsonObject *leak = cli_assert_leak(run->process, "lost", BLOCK_SIZE, 1, "make_block", NULL, 0);
    g_assert_cmpstr(cli_string(leak, "stack.5.function"), ==, "recurse");
    g_assert_cmpstr(cli_string(leak, "stack.6.function"), ==, "main");
    assert_recursion(ARGS("--unwind", "frame-pointer", "--max-depth", "8"), "300", 7, TRUE);
}

static void test_junk_frame_pointer(gconstpointer method)
{
    g_autoptr(CliRun) run = cli_run(ARGS("--unwind", method), ARGS(program("junk-frame-pointer")));
    assert_no_leak(run);
    gint64 allocations = 0;
    for (guint i = 0; i < cli_length(run->process, "sites"); i++) {
        g_autofree char *path = g_strdup_printf("sites.%u", i);
        JsonObject *site = cli_object(run->process, path);
        g_assert_null(cli_search(site, "stack", "function", "never_called"));
        if (g_strcmp0(cli_string(site, "stack.0.function"), "allocate_with_frame_pointer") == 0)
            allocations += cli_int(site, "allocations");
    }
    g_assert_cmpint(allocations, ==, 24);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/unwinding/as-libgcc/python", test_python);
    g_test_add_data_func("/unwinding/as-libgcc/winding-paths", "winding-paths", test_winding_paths);
    g_test_add_data_func("/unwinding/as-libgcc/winding-paths-O2", "winding-paths-O2", test_winding_paths);
    g_test_add_func("/unwinding/max-depth", test_max_depth);
    g_test_add_func("/unwinding/deeper-than-default", test_deeper_than_default);
    g_test_add_func("/unwinding/frame-pointers", test_frame_pointers);
    g_test_add_data_func("/unwinding/junk/frame-pointer", "frame-pointer", test_junk_frame_pointer);
    g_test_add_data_func("/unwinding/junk/tables", "tables", test_junk_frame_pointer);
    return g_test_run();
}
