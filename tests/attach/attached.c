#include "attached.h"

#include <signal.h>

char *ask(const Subject *subject, const char *word)
{
    g_assert_true(g_output_stream_printf(g_subprocess_get_stdin_pipe(subject->process), NULL, NULL, NULL,
                                         "%s\n", word));
    GString *answer = g_string_new(NULL);
    while (!g_str_has_suffix(answer->str, "done\n")) {
        char buffer[4096];
        gssize size = g_input_stream_read(g_subprocess_get_stdout_pipe(subject->process), buffer,
                                          sizeof buffer, NULL, NULL);
        g_assert_cmpint(size, >, 0);
        g_string_append_len(answer, buffer, size);
    }
    return g_string_free(answer, FALSE);
}

void order(const Subject *subject, const char *word)
{
    g_free(ask(subject, word));
}

CliRun *attach(int pid, const char *const *options)
{
    CliRun *run = cli_attach(options, pid);
    cli_wait_for(run, "Attached to process");
    return run;
}

void detach(CliRun *run)
{
    g_subprocess_send_signal(run->cli, SIGINT);
    cli_finish(run);
}

gint64 count_lost(const CliRun *run, const char *function)
{
    gint64 count = 0;
    JsonArray *leaks = json_node_get_array(cli_find(run->process, "checks.-1.leaks"));
    for (guint i = 0; i < json_array_get_length(leaks); i++) {
        JsonObject *leak = json_array_get_object_element(leaks, i);
        const char *site = cli_find(leak, "site.function") ? cli_string(leak, "site.function") : NULL;
        if (g_strcmp0(site, function) == 0 && g_str_equal(cli_string(leak, "kind"), "lost"))
            count += cli_int(leak, "blocks");
    }
    return count;
}
