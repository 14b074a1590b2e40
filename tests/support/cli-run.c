#include "support/cli-run.h"

#include <glib/gstdio.h>
#include <stdio.h>
#include <stdlib.h>

enum { WAIT_SECONDS = 100, POLL_MICROSECONDS = 10000 };

static const char *const folder_files[] = {"out", "err", "report.json"};

static char *last_stderr;

G_GNUC_NORETURN G_GNUC_PRINTF(1, 2) static void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "The last run wrote:\n%s\n", last_stderr ? last_stderr : "");
    g_error("%s", message);
}

const char *cli_path(void)
{
    return CLI_PATH;
}

/* NULL if there is no such file. */
static char *read_file(const CliRun *run, const char *name)
{
    g_autofree char *path = g_build_filename(run->folder, name, NULL);
    char *contents = NULL;
    g_file_get_contents(path, &contents, NULL, NULL);
    return contents;
}

static void read_output(CliRun *run)
{
    g_free(run->out);
    g_free(run->err);
    g_free(last_stderr);
    run->out = read_file(run, "out");
    run->err = read_file(run, "err");
    last_stderr = g_strdup(run->err);
}

static CliRun *new_run(void)
{
    CliRun *run = g_new0(CliRun, 1);
    run->folder = g_dir_make_tmp("leakscope-cli-XXXXXX", NULL);
    g_assert_nonnull(run->folder);
    return run;
}

/* Output goes to files, so that a daemon which keeps them open cannot hold up the test. */
static void spawn(CliRun *run, const char *const *const *parts, gsize n_parts)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, cli_path());
    for (gsize i = 0; i < n_parts; i++) {
        if (parts[i])
            g_strv_builder_addv(builder, (const char **)parts[i]);
    }
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autofree char *out = g_build_filename(run->folder, "out", NULL);
    g_autofree char *err = g_build_filename(run->folder, "err", NULL);
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDIN_PIPE);
    g_subprocess_launcher_set_stdout_file_path(launcher, out);
    g_subprocess_launcher_set_stderr_file_path(launcher, err);
    g_autoptr(GError) error = NULL;
    run->cli = g_subprocess_launcher_spawnv(launcher, (const char *const *)argv, &error);
    g_assert_no_error(error);
}

CliRun *cli_start(const char *const *options, const char *const *command)
{
    CliRun *run = new_run();
    g_autofree char *report = g_build_filename(run->folder, "report.json", NULL);
    const char *const *parts[] = {ARGS("run", "--report", report), options, ARGS("--"), command};
    spawn(run, parts, G_N_ELEMENTS(parts));
    return run;
}

CliRun *cli_attach(const char *const *options, int pid)
{
    CliRun *run = new_run();
    g_autofree char *report = g_build_filename(run->folder, "report.json", NULL);
    g_autofree char *number = g_strdup_printf("%d", pid);
    const char *const *parts[] = {ARGS("attach", "--report", report), options, ARGS(number)};
    spawn(run, parts, G_N_ELEMENTS(parts));
    return run;
}

CliRun *cli_begin(const char *const *arguments)
{
    CliRun *run = new_run();
    spawn(run, &arguments, 1);
    return run;
}

void cli_send(CliRun *run, const char *text)
{
    g_autoptr(GError) error = NULL;
    g_output_stream_write_all(g_subprocess_get_stdin_pipe(run->cli), text, strlen(text), NULL, NULL, &error);
    g_assert_no_error(error);
}

void cli_wait_for(CliRun *run, const char *text)
{
    gint64 deadline = g_get_monotonic_time() + WAIT_SECONDS * G_TIME_SPAN_SECOND;
    for (;;) {
        gboolean hopeless = !g_subprocess_get_identifier(run->cli) || g_get_monotonic_time() > deadline;
        read_output(run);
        if (strstr(run->out, text) || strstr(run->err, text))
            return;
        if (hopeless)
            fail("“%s” never came", text);
        g_usleep(POLL_MICROSECONDS);
    }
}

static void parse(CliRun *run, const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(JsonNode) root = json_from_string(text, &error);
    g_assert_no_error(error);
    run->json = json_node_dup_object(root);
    run->process = cli_find(run->json, "processes") ? cli_object(run->json, "processes.0") : NULL;
}

void cli_finish(CliRun *run)
{
    g_output_stream_close(g_subprocess_get_stdin_pipe(run->cli), NULL, NULL);
    g_assert_true(g_subprocess_wait(run->cli, NULL, NULL));
    run->status = g_subprocess_get_if_exited(run->cli) ? g_subprocess_get_exit_status(run->cli)
                                                       : 128 + g_subprocess_get_term_sig(run->cli);
    read_output(run);
    g_autofree char *report = read_file(run, "report.json");
    if (report)
        parse(run, report);

    for (gsize i = 0; i < G_N_ELEMENTS(folder_files); i++) {
        g_autofree char *path = g_build_filename(run->folder, folder_files[i], NULL);
        g_unlink(path);
    }
    g_rmdir(run->folder);
    g_clear_pointer(&run->folder, g_free);
    g_clear_object(&run->cli);
}

CliRun *cli_run(const char *const *options, const char *const *command)
{
    CliRun *run = cli_start(options, command);
    cli_finish(run);
    return run;
}

CliRun *cli_call(const char *const *arguments)
{
    CliRun *run = cli_begin(arguments);
    cli_finish(run);
    if (g_str_has_prefix(run->out, "{"))
        parse(run, run->out);
    return run;
}

void cli_run_free(CliRun *run)
{
    g_assert_null(run->cli);
    g_clear_pointer(&run->json, json_object_unref);
    g_free(run->out);
    g_free(run->err);
    g_free(run);
}

static JsonNode *step_into(JsonNode *node, const char *key)
{
    if (JSON_NODE_HOLDS_OBJECT(node))
        return json_object_get_member(json_node_get_object(node), key);
    if (!JSON_NODE_HOLDS_ARRAY(node))
        return NULL;
    long length = json_array_get_length(json_node_get_array(node));
    long index = strtol(key, NULL, 10);
    index += index < 0 ? length : 0;
    return index >= 0 && index < length ? json_array_get_element(json_node_get_array(node), (guint)index)
                                        : NULL;
}

JsonNode *cli_find(JsonObject *from, const char *path)
{
    if (!from)
        fail("There is no report to look for %s in", path);
    g_auto(GStrv) keys = g_strsplit(path, ".", -1);
    JsonNode *node = json_object_get_member(from, keys[0]);
    for (char **key = keys + 1; node && *key; key++)
        node = step_into(node, *key);
    return node;
}

static JsonNode *need(JsonObject *from, const char *path, JsonNodeType type)
{
    JsonNode *node = cli_find(from, path);
    if (!node || JSON_NODE_TYPE(node) != type)
        fail("The report has no %s of the expected type", path);
    return node;
}

JsonObject *cli_object(JsonObject *from, const char *path)
{
    return json_node_get_object(need(from, path, JSON_NODE_OBJECT));
}

gint64 cli_int(JsonObject *from, const char *path)
{
    return json_node_get_int(need(from, path, JSON_NODE_VALUE));
}

double cli_double(JsonObject *from, const char *path)
{
    return json_node_get_double(need(from, path, JSON_NODE_VALUE));
}

gboolean cli_boolean(JsonObject *from, const char *path)
{
    return json_node_get_boolean(need(from, path, JSON_NODE_VALUE));
}

const char *cli_string(JsonObject *from, const char *path)
{
    JsonNode *node = cli_find(from, path);
    return node && JSON_NODE_HOLDS_NULL(node) ? NULL
                                              : json_node_get_string(need(from, path, JSON_NODE_VALUE));
}

guint cli_length(JsonObject *from, const char *path)
{
    return json_array_get_length(json_node_get_array(need(from, path, JSON_NODE_ARRAY)));
}

JsonObject *cli_search(JsonObject *from, const char *path, const char *key, const char *value)
{
    JsonArray *array = json_node_get_array(need(from, path, JSON_NODE_ARRAY));
    for (guint i = 0; i < json_array_get_length(array); i++) {
        JsonObject *element = json_array_get_object_element(array, i);
        if (cli_find(element, key) && g_strcmp0(cli_string(element, key), value) == 0)
            return element;
    }
    return NULL;
}

void cli_assert_status(const CliRun *run, int status)
{
    if (run->status != status)
        fail("The exit status is %d, and not %d", run->status, status);
}

void cli_assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail("“%s” is not in:\n%s", part, text);
}

static JsonObject *last_check(JsonObject *process)
{
    if (!cli_boolean(process, "checks.-1.complete"))
        fail("The last check is incomplete");
    return cli_object(process, "checks.-1");
}

void cli_assert_total(JsonObject *process, const char *kind, gint64 bytes, gint64 blocks)
{
    JsonObject *total = cli_object(cli_object(last_check(process), "totals"), kind);
    if (cli_int(total, "bytes") != bytes || cli_int(total, "blocks") != blocks)
        fail("The %s total is %ld bytes in %ld blocks, and not %ld in %ld", kind, cli_int(total, "bytes"),
             cli_int(total, "blocks"), bytes, blocks);
}

void cli_assert_clean(JsonObject *process)
{
    cli_assert_total(process, "lost", 0, 0);
    cli_assert_total(process, "indirect", 0, 0);
    cli_assert_total(process, "possible", 0, 0);
}

static gboolean is_at(JsonObject *site, const char *function, const char *file, int line)
{
    const char *path = cli_string(site, "file");
    return g_strcmp0(cli_string(site, "function"), function) == 0 &&
           (!file || (path && g_str_has_suffix(path, file))) &&
           (!line || (path && cli_int(site, "line") == line));
}

JsonObject *cli_assert_leak(JsonObject *process, const char *kind, gint64 bytes, gint64 blocks,
                            const char *function, const char *file, int line)
{
    JsonArray *leaks = json_object_get_array_member(last_check(process), "leaks");
    for (guint i = 0; i < json_array_get_length(leaks); i++) {
        JsonObject *leak = json_array_get_object_element(leaks, i);
        if (g_str_equal(cli_string(leak, "kind"), kind) && cli_int(leak, "bytes") == bytes &&
            cli_int(leak, "blocks") == blocks && is_at(cli_object(leak, "site"), function, file, line))
            return leak;
    }
    fail("No %s leak has %ld bytes in %ld blocks from %s (%s:%d)", kind, bytes, blocks, function,
         file ? file : "any", line);
}
