/* --debuginfod, against the real server and against one that never answers. Both are reached on loopback. */
#include "support/workshop.h"

#include <signal.h>

/* It takes connections into its backlog, and never reads them. */
static GSocket *listen_in_silence(void)
{
    GSocket *socket = g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_TCP, NULL);
    g_autoptr(GSocketAddress) address = g_inet_socket_address_new_from_string("127.0.0.1", 0);
    g_assert_true(g_socket_bind(socket, address, FALSE, NULL) && g_socket_listen(socket, NULL));
    return socket;
}

/* Returns the port. */
static char *use_address_of(GSocket *socket)
{
    g_autoptr(GSocketAddress) address = g_socket_get_local_address(socket, NULL);
    char *port = g_strdup_printf("%u", g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(address)));
    g_autofree char *url = g_strconcat("http://127.0.0.1:", port, NULL), *here = g_get_current_dir();
    g_autofree char *cache = g_build_filename(here, "cache", NULL);
    g_setenv("DEBUGINFOD_URLS", url, TRUE);
    g_setenv("DEBUGINFOD_CACHE_PATH", cache, TRUE);
    g_setenv("no_proxy", "127.0.0.1", TRUE);
    return port;
}

static void stop_server(GSubprocess *server)
{
    g_subprocess_force_exit(server);
    g_subprocess_wait(server, NULL, NULL);
    g_object_unref(server);
}

typedef GSubprocess Server;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Server, stop_server)

static Server *publish(void)
{
    GSocket *socket = listen_in_silence();
    g_autofree char *port = use_address_of(socket), *script = workshop_source("publish.sh");
    g_object_unref(socket);
    Server *server = g_subprocess_new(0, NULL, "setpriv", "--pdeathsig", "KILL", script, port, NULL);
    workshop_run("timeout 90 sh -c 'until test -e ready; do sleep 0.05; done'");
    return server;
}

static void build_unpublished(void)
{
    workshop_run("gcc -s \"$PROGRAMS/shipped.c\" -DUNPUBLISHED -O2 -o unpublished");
}

static void assert_named(JsonObject *report)
{
    JsonObject *site = cli_object(report, "processes.0.checks.-1.leaks.0.site");
    g_assert_cmpstr(cli_string(site, "function"), ==, "relabel");
    g_assert_cmpint(cli_int(site, "line"), ==, workshop_line("shipped.c", "allocated"));
}

static void test_names_and_sources(void)
{
    g_autoptr(Server) server = publish();
    g_autoptr(CliRun) plain = cli_run(ARGS("-o", "plain.leakscope"), ARGS("./shipped"));
    g_assert_null(cli_string(plain->process, "checks.-1.leaks.0.site.function"));

    g_autoptr(CliRun) run =
        cli_run(ARGS("--debuginfod", "--report", "r.html", "-o", "named.leakscope"), ARGS("./shipped"));
    cli_assert_status(run, 23);
    assert_named(run->json);
    g_autofree char *html = scratch_read("r.html");
    cli_assert_contains(html, "strdup(text); // @allocated");
    g_assert_null(strstr(html, "has changed"));

    g_autoptr(CliRun) saved = cli_call(ARGS("report", "--format", "json", "named.leakscope"));
    assert_named(saved->json);
    g_autoptr(CliRun) diff = cli_call(ARGS("diff", "--debuginfod", "plain.leakscope", "named.leakscope"));
    cli_assert_status(diff, 0);

    workshop_run("rm -r shipped cache");
    g_autoptr(CliRun) later = cli_call(ARGS("report", "--debuginfod", "--format", "json", "plain.leakscope"));
    assert_named(later->json);
}

/* The names of the struct and its member are in the file that dwz has made. */
static void test_explain(void)
{
    g_autoptr(Server) server = publish();
    g_autoptr(CliRun) run = cli_call(ARGS("explain", "--debuginfod", "--", "./shipped"));
    cli_assert_contains(run->err, "“parcel.label”");
    cli_assert_contains(run->err, "// @dropped");
}

static void test_not_on_server(void)
{
    g_autoptr(Server) server = publish();
    build_unpublished();
    g_autoptr(CliRun) run = cli_run(ARGS("--debuginfod"), ARGS("./unpublished"));
    cli_assert_status(run, 23);
    cli_assert_contains(run->err, "No server has the symbols of unpublished");
}

static void test_only_when_asked(void)
{
    g_autoptr(GSocket) socket = listen_in_silence();
    g_free(use_address_of(socket));
    build_unpublished();
    g_autoptr(CliRun) run = cli_call(ARGS("explain", "-o", "a.leakscope", "--", "./unpublished"));
    cli_assert_status(run, 23);
    g_autoptr(CliRun) report = cli_call(ARGS("report", "--debug-dir", ".", "a.leakscope"));
    cli_assert_status(report, 0);
    g_free(scratch_shell(23, "mkfifo input output; ./unpublished wait <input >output & exec 3>input; "
                             "read -r line <output; \"$CLI\" check $!"));
    g_assert_cmpint(g_socket_condition_check(socket, G_IO_IN), ==, 0);
}

static void test_timeout(void)
{
    g_autoptr(GSocket) socket = listen_in_silence();
    g_free(use_address_of(socket));
    build_unpublished();
    g_autofree char *output = scratch_shell(
        23, "DEBUGINFOD_TIMEOUT=1 DEBUGINFOD_RETRY_LIMIT=0 \"$CLI\" run --debuginfod -- ./unpublished 2>&1");
    cli_assert_contains(output, "No answer came in time from http://127.0.0.1:");
    cli_assert_contains(output, "Memory was lost");
}

static void test_cancel_and_try_again(void)
{
    g_autoptr(Server) server = publish();
    g_autofree char *working = g_strdup(g_getenv("DEBUGINFOD_URLS"));
    g_autoptr(GSocket) socket = listen_in_silence();
    g_free(use_address_of(socket));
    g_autoptr(CliRun) run = cli_start(ARGS("--debuginfod"), ARGS("./shipped"));
    cli_wait_for(run, "Downloading the symbols of shipped");
    cli_assert_contains(run->out, "second\n");
    g_subprocess_send_signal(run->cli, SIGINT);
    cli_finish(run);
    cli_assert_status(run, 23);
    cli_assert_contains(run->err, "The download was cancelled.");

    g_setenv("DEBUGINFOD_URLS", working, TRUE);
    g_autoptr(CliRun) again = cli_run(ARGS("--debuginfod"), ARGS("./shipped"));
    assert_named(again->json);
}

static void test_no_server(void)
{
    g_setenv("DEBUGINFOD_URLS", " ", TRUE);
    g_autoptr(CliRun) run = cli_call(ARGS("run", "--debuginfod", "--", "touch", "ran"));
    cli_assert_status(run, 125);
    cli_assert_contains(run->err, "DEBUGINFOD_URLS");
    g_assert_false(g_file_test("ran", G_FILE_TEST_EXISTS));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch_add_test("/debuginfod/names-and-sources", test_names_and_sources);
    scratch_add_test("/debuginfod/explain", test_explain);
    scratch_add_test("/debuginfod/not-on-server", test_not_on_server);
    scratch_add_test("/debuginfod/only-when-asked", test_only_when_asked);
    scratch_add_test("/debuginfod/timeout", test_timeout);
    scratch_add_test("/debuginfod/cancel-and-try-again", test_cancel_and_try_again);
    scratch_add_test("/debuginfod/no-server", test_no_server);
    return g_test_run();
}
