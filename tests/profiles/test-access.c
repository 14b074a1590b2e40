#include "support/cli-run.h"

#include <signal.h>

static const char instrumented_program[] = PROGRAMS "accesses-instrumented";

static const struct {
    const char *function;
    gint64 all, through_libc;
} known_counts[] = {
    {"busy_neighbour", 500, 0}, {"idle_neighbour", 0, 0}, {"first_owner", 3000, 0},    {"second_owner", 0, 0},
    {"zeroed", 0, 0},           {"source", 200, 200},     {"copy", 100, 100},          {"shifted", 120, 120},
    {"checked", 200, 200},      {"before_resize", 6, 0},  {"after_resize", 9, 0},      {"still_live", 7, 0},
    {"huge_live", 2, 0},        {"huge_freed", 4, 0},     {"swept", 3 << 18, 1 << 18},
};

static JsonObject *site_of(JsonObject *process, const char *function)
{
    JsonObject *site = cli_search(process, "sites", "stack.0.function", function);
    g_assert_nonnull(site);
    return site;
}

/* The compiler may have unrolled a loop into several sites. */
static gint64 accesses_of(JsonObject *process, const char *function)
{
    JsonArray *sites = json_object_get_array_member(process, "sites");
    gint64 sum = 0;
    site_of(process, function);
    for (guint i = 0; i < json_array_get_length(sites); i++) {
        JsonObject *site = json_array_get_object_element(sites, i);
        if (g_strcmp0(cli_string(site, "stack.0.function"), function) == 0)
            sum += cli_int(site, "accesses");
    }
    return sum;
}

static void assert_known_counts(JsonObject *process, gboolean instrumented)
{
    g_assert_cmpint(cli_boolean(process, "instrumented"), ==, instrumented);
    for (gsize i = 0; i < G_N_ELEMENTS(known_counts); i++) {
        g_test_message("%s", known_counts[i].function);
        g_assert_cmpint(accesses_of(process, known_counts[i].function), ==,
                        instrumented ? known_counts[i].all : known_counts[i].through_libc);
    }
}

static void assert_use(JsonObject *process, const char *function, const char *use)
{
    g_assert_cmpstr(cli_string(site_of(process, function), "use"), ==, use);
}

static void test_instrumented(void)
{
    g_autoptr(CliRun) run = cli_run(ARGS("--profile", "access"), ARGS(instrumented_program));
    cli_assert_status(run, 0);
    assert_known_counts(run->process, TRUE);
    assert_use(run->process, "busy_neighbour", "hot");
    assert_use(run->process, "still_live", "cold");
    assert_use(run->process, "idle_neighbour", "untouched");
    assert_use(run->process, "_IO_file_doallocate", "unknown");
    g_assert_cmpfloat_with_epsilon(cli_double(site_of(run->process, "before_resize"), "accesses_per_byte"),
                                   0.06, 1e-6);
    g_assert_cmpint(accesses_of(cli_object(run->json, "processes.1"), "in_child"), ==, 6);
}

static void test_unmodified(void)
{
    g_autoptr(CliRun) run = cli_run(ARGS("--profile", "access"), ARGS(PROGRAMS "accesses"));
    cli_assert_status(run, 0);
    assert_known_counts(run->process, FALSE);
    assert_use(run->process, "idle_neighbour", "unknown");
    cli_assert_contains(run->err, "only accesses through memcpy, memmove and memset are counted");

    JsonObject *lifetime = cli_object(site_of(run->process, "slept_on"), "lifetime");
    double least = cli_double(lifetime, "least"), most = cli_double(lifetime, "most");
    g_assert_cmpfloat(least, >=, 0.01);
    g_assert_cmpfloat(most, <=, cli_double(site_of(run->process, "still_live"), "lifetime.least"));
    g_assert_cmpfloat_with_epsilon(cli_double(lifetime, "mean"), (least + most) / 2, 1e-4);
}

/* Without checks no freed block is held back, so addresses are recycled at once. */
static void test_endings(void)
{
    g_autoptr(CliRun) replaced =
        cli_run(ARGS("--profile", "access", "--no-leak-check"), ARGS(instrumented_program, "exec"));
    assert_known_counts(replaced->process, TRUE);
    g_autoptr(CliRun) ended =
        cli_run(ARGS("--profile", "access", "--no-leak-check"), ARGS(instrumented_program, "term"));
    cli_assert_status(ended, 128 + SIGTERM);
    assert_known_counts(ended->process, TRUE);
    g_autoptr(CliRun) killed = cli_run(ARGS("--profile", "access"), ARGS(instrumented_program, "kill"));
    g_assert_cmpint(accesses_of(killed->process, "first_owner"), ==, 3000);
    assert_use(killed->process, "still_live", "unknown");
}

static void test_handed_on(gconstpointer argument)
{
    g_autoptr(CliRun) run =
        cli_run(ARGS("--profile", "access"), ARGS(PROGRAMS "handed-on-instrumented", argument));
    cli_assert_status(run, 0);
    g_assert_cmpint(accesses_of(run->process, "read_into"), ==, 1000);
    g_assert_cmpint(accesses_of(run->process, "written_out"), ==, 500);
    g_assert_cmpint(accesses_of(run->process, "gathered"), ==, 250);
    g_assert_cmpint(accesses_of(run->process, "streamed"), ==, 125);
    assert_use(run->process, "read_into", "hot");
    assert_use(run->process, "printed_into", "unknown");
    assert_use(run->process, "large_printed_into", "unknown");
    assert_use(run->process, "unused", "untouched");
    assert_use(run->process, "large_unused", "untouched");
}

static void test_packed_allocator(void)
{
    g_autoptr(CliRun) run = cli_run(ARGS("--profile", "access"),
                                    ARGS("env", "LD_PRELOAD=libjemalloc.so.2", instrumented_program));
    cli_assert_status(run, 0);
    g_assert_null(strstr(run->err, "cannot be preloaded"));
    assert_known_counts(cli_object(run->json, "processes.1"), TRUE);
}

static void test_leak_check(gconstpointer profile)
{
    g_autoptr(CliRun) run = cli_run(ARGS("--profile", profile), ARGS(instrumented_program, "leak"));
    cli_assert_status(run, 23);
    cli_assert_total(run->process, "lost", 48, 1);
}

static void test_runs_alone(void)
{
#ifdef __x86_64__
    /* An unlimited stack changes the layout of the address space. */
    const char *script = "exec >/dev/null; \"$0\" && ulimit -s $(ulimit -Hs) && \"$0\"";
#else
    const char *script = "\"$0\" >/dev/null";
#endif
    g_autoptr(GSubprocess) program =
        g_subprocess_new(0, NULL, "sh", "-c", script, instrumented_program, NULL);
    g_assert_true(g_subprocess_wait_check(program, NULL, NULL));
}

static void test_no_address_space(void)
{
    g_autoptr(CliRun) run =
        cli_run(ARGS("--profile", "memory"),
                ARGS("sh", "-c", "ulimit -v 4000000 && exec \"$0\"", instrumented_program));
    cli_assert_status(run, 127);
    cli_assert_contains(run->err, "No address space could be reserved");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/access/instrumented", test_instrumented);
    g_test_add_func("/access/unmodified", test_unmodified);
    g_test_add_func("/access/endings", test_endings);
    g_test_add_data_func("/access/handed-on/live", NULL, test_handed_on);
    g_test_add_data_func("/access/handed-on/freed", "free", test_handed_on);
    g_test_add_func("/access/packed-allocator", test_packed_allocator);
    g_test_add_data_func("/access/leak-check/access", "access", test_leak_check);
    g_test_add_data_func("/access/leak-check/memory", "memory", test_leak_check);
    g_test_add_func("/access/runs-alone", test_runs_alone);
    g_test_add_func("/access/no-address-space", test_no_address_space);
    return g_test_run();
}
