#include "verdicts.h"

const char *program(const char *name)
{
    g_autofree char *path = g_build_filename(PROGRAMS_DIR, name, NULL);
    return g_intern_string(path);
}

CliRun *run_with(const char *setting, const char *const *command)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "env", setting, NULL);
    g_strv_builder_addv(builder, (const char **)command);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    CliRun *run = cli_run(NULL, (const char *const *)words);
    run->process = cli_object(run->json, "processes.1");
    return run;
}

void assert_only_leak(const CliRun *run, gint64 bytes, gint64 blocks, const char *function)
{
    cli_assert_total(run->process, "lost", bytes, blocks);
    cli_assert_total(run->process, "indirect", 0, 0);
    cli_assert_total(run->process, "possible", 0, 0);
    for (guint i = 0; i < cli_length(run->process, "checks.-1.leaks"); i++) {
        g_autofree char *path = g_strdup_printf("checks.-1.leaks.%u", i);
        JsonObject *leak = cli_object(run->process, path);
        if (g_str_equal(cli_string(leak, "kind"), "lost"))
            g_assert_cmpstr(cli_string(leak, "site.function"), ==, function);
    }
    cli_assert_status(run, 23);
}

void assert_no_leak(const CliRun *run)
{
    cli_assert_clean(run->process);
    cli_assert_status(run, 0);
}

void assert_verdict(const CliRun *run, gboolean held)
{
    if (held)
        assert_no_leak(run);
    else
        assert_only_leak(run, BLOCK_SIZE, 1, "make_block");
}

void add_case(const char *group, const char *name, gconstpointer data, GTestDataFunc test)
{
    g_autofree char *path = g_strconcat(group, "/", name, NULL);
    g_strdelimit(path + strlen(group) + 1, "/", ',');
    g_test_add_data_func(path, data, test);
}

void add_cases(const char *group, const char *const *names, GTestDataFunc test)
{
    for (; *names; names++)
        add_case(group, *names, *names, test);
}
