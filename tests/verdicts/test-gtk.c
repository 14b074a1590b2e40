/* A real GTK window, whose libraries hold memory by offsets and by pointers past headers. Needs a display. */
#include "verdicts.h"

static void test_window(gconstpointer how)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(program("gtk-window"), how));
    assert_verdict(run, g_str_equal(how, "held"));
    g_assert_cmpint(cli_int(run->process, "checks.-1.totals.reachable.blocks"), >, 10000);
}

int main(int argc, char **argv)
{
    g_setenv("NO_AT_BRIDGE", "1", TRUE);
    g_setenv("DBUS_SESSION_BUS_ADDRESS", "disabled:", TRUE);
    g_test_init(&argc, &argv, NULL);
    add_cases("/gtk/window", ARGS("held", "dropped"), test_window);
    return g_test_run();
}
