/* Long-running programs: checks on demand and on a schedule, and what they cost over time. */
#include "support/cli-run.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    CliRun *run;
    char *folder, *capture;
    int pid;
    guint steps;
} Server;

static void prepare(Server *server, gconstpointer data)
{
    server->folder = g_dir_make_tmp("leakscope-growth-XXXXXX", NULL);
    server->capture = g_build_filename(server->folder, "server.leakscope", NULL);
}

static void clean_up(Server *server, gconstpointer data)
{
    g_clear_pointer(&server->run, cli_run_free);
    g_autoptr(GDir) files = g_dir_open(server->folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(server->folder, name, NULL);
        g_unlink(path);
    }
    g_rmdir(server->folder);
    g_free(server->folder);
    g_free(server->capture);
}

static void start(Server *server, const char *const *options)
{
    server->run = cli_start(options, ARGS(g_test_get_filename(G_TEST_BUILT, "growth", "server", NULL)));
    cli_wait_for(server->run, "ready");
    server->pid = atoi(server->run->out + strlen("ready"));
}

static void tell(Server *server, const char *line)
{
    g_autofree char *answer = g_strdup_printf("step %u done", ++server->steps);
    cli_send(server->run, line);
    cli_wait_for(server->run, answer);
}

/* In short steps, as each has a time limit. */
static void ask_for_checks(Server *server, guint count)
{
    for (guint done = 0; done < count; done += 50)
        tell(server, "check 50\n");
}

static CliRun *check_now(int pid, const char *format)
{
    g_autofree char *number = g_strdup_printf("%d", pid);
    return cli_call(ARGS("check", "--format", format, number));
}

static CliRun *read_capture(const Server *server)
{
    return cli_call(ARGS("report", "--format", "json", server->capture));
}

static gint64 read_kilobytes(int pid, const char *file, const char *field)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, file), *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return g_ascii_strtoll(strstr(text, field) + strlen(field), NULL, 10);
}

static void test_check_on_demand(Server *server, gconstpointer data)
{
    start(server, NULL);
    for (gint64 round = 0; round < 5; round++) {
        tell(server, "grow\n");
        g_autoptr(CliRun) check = check_now(server->pid, "json");
        cli_assert_status(check, 0);
        g_assert_cmpstr(cli_string(check->json, "diagnosis"), ==, round < 2 ? "no-leaks" : "growing");
        if (round >= 2) {
            g_assert_cmpint(cli_int(check->process, "growth.0.bytes"), ==, 100000 * round);
            g_assert_cmpstr(cli_string(check->process, "growth.0.held_by.0.name"), ==, "history");
        }
    }
    cli_finish(server->run);
    cli_assert_status(server->run, 0);
}

static void test_parts_add_up(Server *server, gconstpointer data)
{
    start(server, NULL);
    for (guint i = 0; i < 50; i++)
        tell(server, "grow\n");
    /* The first check touches pages of the helper's own. */
    cli_run_free(check_now(server->pid, "json"));
    g_autoptr(CliRun) check = check_now(server->pid, "json");

    gint64 sum = 0, rss = cli_int(check->process, "memory.rss_bytes");
    for (const char *const *part = ARGS("live_heap", "allocator", "mappings", "files", "stacks", "helper");
         *part; part++)
        sum += cli_int(cli_object(check->process, "memory.resident"), *part);
    g_assert_cmpint(sum, ==, rss);
    g_assert_cmpint(ABS(rss - 1024 * read_kilobytes(server->pid, "smaps_rollup", "Rss:")), <, rss / 20);
    cli_finish(server->run);
}

static void grow_until_captured(Server *server)
{
    cli_wait_for(server->run, " resident, ");
    for (gboolean listed = FALSE; !listed;) {
        g_assert_cmpuint(server->steps, <, 2000);
        tell(server, "grow\n");
        g_autoptr(CliRun) report = read_capture(server);
        cli_assert_status(report, 0);
        listed = g_str_equal(cli_string(report->json, "diagnosis"), "growing");
        if (listed)
            cli_assert_contains(cli_string(report->json, "summary"), "held by history");
    }
}

/* Reading the capture while it is rewritten shows that it is whole at every moment. */
static void test_capture_survives_sigkill(Server *server, gconstpointer data)
{
    start(server, ARGS("--check-every", "0.1", "--output", server->capture));
    grow_until_captured(server);
    g_subprocess_force_exit(server->run->cli);
    g_assert_cmpint(kill(server->pid, SIGKILL), ==, 0);
    cli_finish(server->run);

    g_autoptr(CliRun) report = read_capture(server);
    g_assert_false(cli_boolean(report->json, "finished"));
    g_assert_cmpuint(cli_length(report->process, "checks"), >=, 3);
    g_assert_nonnull(cli_search(report->process, "sites", "site.function", "remember"));
}

static void test_killed_program_keeps_its_growth(Server *server, gconstpointer data)
{
    start(server, NULL);
    ask_for_checks(server, 400);
    g_assert_cmpint(kill(server->pid, SIGKILL), ==, 0);
    cli_finish(server->run);
    cli_assert_status(server->run, 128 + SIGKILL);
    g_assert_cmpstr(cli_string(server->run->json, "diagnosis"), ==, "growing");
}

/* Gives the size of the capture, and in `kilobytes` our own memory. */
static goffset measure_after(Server *server, guint n_checks, gint64 *kilobytes)
{
    server->steps = 0;
    start(server, ARGS("--output", server->capture));
    ask_for_checks(server, n_checks);
    *kilobytes = read_kilobytes(atoi(g_subprocess_get_identifier(server->run->cli)), "status", "RssAnon:");
    cli_finish(server->run);
    g_clear_pointer(&server->run, cli_run_free);
    GStatBuf status;
    g_assert_cmpint(g_stat(server->capture, &status), ==, 0);
    return status.st_size;
}

static void test_thousands_of_checks(Server *server, gconstpointer data)
{
    gint64 early_memory, late_memory;
    goffset early_size = measure_after(server, 300, &early_memory);
    goffset late_size = measure_after(server, 2000, &late_memory);
    g_assert_cmpint(late_size, <, early_size + 40000);
    /* The sanitizers keep freed memory, and a record of each thread that has ended. */
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    g_assert_cmpint(late_memory, <, early_memory + 4000);
#endif
}

static void send_to_redis(GSocketConnection *connection, const char *commands, gsize answer_length)
{
    g_autofree char *answer = g_malloc(answer_length);
    GIOStream *stream = G_IO_STREAM(connection);
    g_assert_true(g_output_stream_write_all(g_io_stream_get_output_stream(stream), commands, strlen(commands),
                                            NULL, NULL, NULL));
    g_assert_true(g_input_stream_read_all(g_io_stream_get_input_stream(stream), answer, answer_length, NULL,
                                          NULL, NULL));
}

/* Debian's redis allocates through jemalloc, whose records point at every large block. */
static void test_redis(Server *server, gconstpointer data)
{
    g_autofree char *redis = g_find_program_in_path("redis-server");
    if (!redis) {
        g_test_skip("redis-server is not installed");
        return;
    }
    g_autofree char *socket = g_build_filename(server->folder, "socket", NULL);
    server->run = cli_start(
        NULL, ARGS(redis, "--port", "0", "--unixsocket", socket, "--save", "", "--dir", server->folder));
    cli_wait_for(server->run, "eady to accept connections");
    g_autoptr(GSocketClient) client = g_socket_client_new();
    g_autoptr(GSocketAddress) address = g_unix_socket_address_new(socket);
    g_autoptr(GSocketConnection) connection =
        g_socket_client_connect(client, G_SOCKET_CONNECTABLE(address), NULL, NULL);

    const guint keys = 5000;
    for (guint round = 0; round < 5; round++) {
        g_autoptr(GString) commands = g_string_new(NULL);
        for (guint i = 0; i < keys; i++)
            g_string_append_printf(commands, "SET key:%u:%u value-%0100u\r\n", round, i, i);
        send_to_redis(connection, commands->str, keys * strlen("+OK\r\n"));
        /* Each line of its log begins with its process id. */
        cli_run_free(check_now(atoi(server->run->out), "text"));
    }
    send_to_redis(connection, "SHUTDOWN NOSAVE\r\n", 1);
    cli_finish(server->run);

    g_assert_cmpstr(cli_string(server->run->json, "diagnosis"), ==, "growing");
    /* Redis 8 has two blocks more from the same stack. */
    g_assert_cmpint(cli_int(server->run->process, "growth.0.owners"), >=, 4 * keys);
    g_assert_cmpint(cli_int(server->run->process, "growth.0.owners"), <=, 4 * keys + 2);
    g_assert_cmpstr(cli_string(server->run->process, "growth.0.held_by.0.name"), ==, "server");
    /* The values belong to the entries. */
    g_assert_cmpint(cli_int(server->run->process, "growth.0.bytes"), >, 4 * keys * 100);
}

static void add(const char *path, void (*test)(Server *, gconstpointer))
{
    g_test_add(path, Server, NULL, prepare, test, clean_up);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add("/server/check-on-demand", test_check_on_demand);
    add("/server/parts-add-up", test_parts_add_up);
    add("/server/capture-survives-sigkill", test_capture_survives_sigkill);
    add("/server/killed-program-keeps-its-growth", test_killed_program_keeps_its_growth);
    add("/server/thousands-of-checks", test_thousands_of_checks);
    add("/server/redis", test_redis);
    return g_test_run();
}
