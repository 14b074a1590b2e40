/* GLib's table of handlers and its weak references hold nothing alive, and what merely resembles them does.
 */
#include "verdicts.h"

static CliRun *run_case(const char *name, const char *count)
{
    return cli_run(NULL, ARGS(program("gobject-bookkeeping"), name, count));
}

static void assert_lost(const CliRun *run, gint64 count, const char *function)
{
    cli_assert_status(run, 23);
    g_assert_cmpint(cli_int(run->process, "checks.-1.totals.lost.blocks"), ==, count);
    g_assert_cmpint(cli_int(run->process, "checks.-1.totals.possible.blocks"), ==, 0);
    g_assert_cmpint(cli_int(run->process, "checks.-1.leaks.0.blocks"), ==, count);
    g_assert_cmpstr(cli_string(run->process, "checks.-1.leaks.0.site.function"), ==, function);
}

static void test_lost(gconstpointer name)
{
    g_autoptr(CliRun) run = run_case(name, "10");
    gboolean makes_its_own = g_str_equal(name, "lost_watcher") || g_str_equal(name, "bound");
    assert_lost(run, 10, makes_its_own ? name : "make_object");
}

static void test_held(gconstpointer name)
{
    g_autoptr(CliRun) run = run_case(name, "10");
    assert_no_leak(run);
}

/* So many that the table is longer than the scan counts a block's words. */
static void test_handlers_go_with_their_object(void)
{
    g_autoptr(CliRun) run = run_case("handler", "20000");
    assert_lost(run, 20000, "make_object");
    cli_assert_leak(run->process, "indirect", 20000L * BLOCK_SIZE, 20000, "make_block", NULL, 0);
}

/* One that the program can still get at may be a singleton. */
static void test_single_object(void)
{
    g_autoptr(CliRun) listed = run_case("handler", "1");
    assert_lost(listed, 1, "make_object");
    g_autoptr(CliRun) weak = run_case("weak_pointer", "1");
    cli_assert_status(weak, 0);
    g_assert_cmpstr(cli_string(weak->json, "diagnosis"), ==, "possible");
    g_assert_cmpuint(cli_length(weak->process, "checks.-1.leaks"), ==, 1);
    cli_assert_contains(weak->err, "Only a weak reference");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_cases("/bookkeeping/lost",
              ARGS("handler", "disconnected", "weak_ref", "several_weak_refs", "weak_pointer", "weak_member",
                   "lost_watcher", "watched", "watched_instance", "bound"),
              test_lost);
    add_cases("/bookkeeping/held",
              ARGS("handler_data", "binding", "weak_notify_data", "toggle_ref", "owning_closure", "damaged",
                   "busy"),
              test_held);
    g_test_add_func("/bookkeeping/handlers-go-with-their-object", test_handlers_go_with_their_object);
    g_test_add_func("/bookkeeping/single-object", test_single_object);
    return g_test_run();
}
