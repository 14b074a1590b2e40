#include "explain/explain.h"

CliRun *explain(const char *const *command)
{
    g_autofree char *alone = scratch_spawn(0, command);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "explain", "--report", "report.json", "--", NULL);
    g_strv_builder_addv(builder, (const char **)command);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    CliRun *run = cli_call((const char *const *)arguments);
    cli_assert_status(run, 23);

    g_autoptr(GString) output = g_string_new(run->out);
    g_assert_cmpuint(g_string_replace(output, alone, "", 0), >=, 2);
    g_assert_cmpstr(output->str, ==, "");
    g_autofree char *text = scratch_read("report.json");
    g_autoptr(JsonNode) report = json_from_string(text, NULL);
    run->json = json_node_dup_object(report);
    return run;
}

JsonObject *find_explained_leak(const CliRun *run)
{
    for (guint i = 0;; i++) {
        g_autofree char *path = g_strdup_printf("processes.%u", i);
        JsonObject *process = cli_object(run->json, path);
        if (cli_length(process, "checks.-1.leaks"))
            return cli_object(process, "checks.-1.leaks.0");
    }
}
