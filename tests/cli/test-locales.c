/* The CLI in other languages: people get their own, and programs get the same as ever. */
#include "commands.h"

/* Compiles the locale, which the system need not have, and runs ./orders in it. */
static char *run_in_locale(const char *locale, const char *options)
{
    g_autofree char *script =
        g_strdup_printf("{ [ -d %1$s.UTF-8 ] || localedef -i %1$s -f UTF-8 ./%1$s.UTF-8; } && "
                        "LOCPATH=$PWD LC_ALL=%1$s.UTF-8 $CLI run %2$s -- ./orders lose </dev/null 2>&1",
                        locale, options);
    return scratch_shell(23, script);
}

static void test_german(void)
{
    build_orders();
    g_autofree char *report = run_in_locale("de_DE", "");
    cli_assert_contains(report, "Speicher ging verloren: 46 ");
    cli_assert_contains(report, " in 2 Blöcken, aus lose (orders.c:12).");
}

static void test_spanish(void)
{
    build_orders();
    g_autofree char *report = run_in_locale("es_ES", "");
    cli_assert_contains(report, "Se perdió memoria: 46 ");
    cli_assert_contains(report, " en 2 bloques, de lose (orders.c:12).");
}

/* Prints a capture's JSON report without the summary, which is for people. */
#define DATA_OF_JSON "$CLI report --format json run.leakscope | sed 's/\"summary\":\"[^\"]*\"//'"

/* Both locales have a decimal comma, and group digits with points. */
static void assert_json_is_the_same(const char *locale)
{
    build_orders();
    g_free(run_in_locale(locale, "--output run.leakscope"));
    g_autofree char *plain = scratch_shell(0, DATA_OF_JSON);
    g_assert_true(g_regex_match_simple("\"end_time\":[0-9]+\\.[0-9]+,", plain, 0, 0));
    g_autofree char *script = g_strdup_printf("LOCPATH=$PWD LC_ALL=%s.UTF-8 %s", locale, DATA_OF_JSON);
    assert_prints(script, plain);
}

static void test_json(void)
{
    assert_json_is_the_same("de_DE");
    assert_json_is_the_same("es_ES");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch_add_test("/locales/german", test_german);
    scratch_add_test("/locales/spanish", test_spanish);
    scratch_add_test("/locales/json", test_json);
    return g_test_run();
}
