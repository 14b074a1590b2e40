#include "commands.h"

void build_orders(void)
{
    g_free(scratch_shell(0, "cp \"$G_TEST_SRCDIR/cli/programs/orders.c\" . && cc -g -O0 orders.c -o orders"));
}

void assert_refused(const char *const *arguments, const char *words)
{
    g_autoptr(CliRun) run = cli_call(arguments);
    cli_assert_status(run, 125);
    cli_assert_contains(run->err, words);
    g_assert_cmpstr(run->out, ==, "");
}

void assert_prints(const char *script, const char *expected)
{
    g_autofree char *out = scratch_shell(0, script);
    g_assert_cmpstr(out, ==, expected);
}
