#include "harm.h"

#include "process/proc-files.h"

void assert_lost_only(JsonObject *process, int bytes)
{
    cli_assert_total(process, "lost", bytes, 1);
    cli_assert_total(process, "indirect", 0, 0);
    cli_assert_total(process, "possible", 0, 0);
    cli_assert_leak(process, "lost", bytes, 1, "lose", "common.h", 0);
    g_assert_true(cli_boolean(process, "fully_checked"));
    g_assert_cmpint(cli_int(process, "heap.unknown_frees"), ==, 0);
}

CliRun *run_unnoticed(const char *const *options, const char *const *command)
{
    g_autofree char *expected = scratch_spawn(0, command);
    CliRun *run = cli_run(options, command);
    cli_assert_status(run, 23);
    g_assert_cmpstr(run->out, ==, expected);
    assert_lost_only(run->process, LOST_BYTES);
    return run;
}

int await_word(CliRun *run, const char *word)
{
    g_autofree char *start = g_strconcat(word, " ", NULL);
    cli_wait_for(run, start);
    const char *line = strstr(run->out, start);
    g_assert_nonnull(line);
    int pid = (int)g_ascii_strtoll(line + strlen(start), NULL, 10);
    g_assert_cmpint(pid, >, 1);
    return pid;
}

char state_of(int pid)
{
    g_autofree char *stat = ls_read_proc_file(pid, pid, "stat");
    const char *name_end = stat ? strrchr(stat, ')') : NULL;
    return name_end ? name_end[2] : 'X';
}

gboolean has_ended(int pid)
{
    return strchr("XZ", state_of(pid)) != NULL;
}

GPtrArray *processes_named(const CliRun *run, const char *name)
{
    GPtrArray *found = g_ptr_array_new();
    JsonArray *processes = json_node_get_array(cli_find(run->json, "processes"));
    for (guint i = 0; i < json_array_get_length(processes); i++) {
        JsonObject *process = json_array_get_object_element(processes, i);
        g_autofree char *file = g_path_get_basename(cli_string(process, "executable"));
        if (g_str_equal(file, name))
            g_ptr_array_add(found, process);
    }
    return found;
}

JsonObject *only_process_named(const CliRun *run, const char *name)
{
    g_autoptr(GPtrArray) found = processes_named(run, name);
    g_assert_cmpuint(found->len, ==, 1);
    return g_ptr_array_index(found, 0);
}

gint64 sum_sites(JsonObject *process, const char *function, const char *counter)
{
    gint64 sum = 0;
    JsonArray *sites = json_node_get_array(cli_find(process, "sites"));
    for (guint i = 0; i < json_array_get_length(sites); i++) {
        JsonObject *site = json_array_get_object_element(sites, i);
        if (g_strcmp0(cli_string(site, "site.function"), function) == 0)
            sum += cli_int(site, counter);
    }
    return sum;
}

void add_each(const char *group, const char *const *names, GTestDataFunc test)
{
    for (; *names; names++) {
        g_autofree char *path = g_strconcat(group, *names, NULL);
        g_test_add_data_func(path, *names, test);
    }
}
