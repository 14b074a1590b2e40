/* Whose leak it is: the user's, a system tool's or a system library's. */
#include "support/cli-run.h"
#include "support/workshop.h"

#define BUILD_PLUGIN "gcc -g -shared -fPIC \"$PROGRAMS/keeper.c\" -o keeper.so"
#define LOADER "\"$(readelf -l p | sed -n 's/.*interpreter: \\(.*\\)]/\\1/p')\""

/* As a test suite would: make starts it, so it is a system tool. */
static CliRun *run_through_make(const char *command)
{
    g_autofree char *rules = g_strdup_printf("check:\n\t@%s\n", command);
    scratch_write("Makefile", rules);
    CliRun *run = cli_run(NULL, ARGS("make", "check"));
    run->process = cli_object(run->json, "processes.-1");
    return run;
}

/* Calls a function of the plugin 100 times. Debian's Python is not position-independent, so its main heap
 * lies so low that now and then an integer equals a block's address. Another thread's heap does not. */
static CliRun *call_from_python(const char *function)
{
    g_autofree char *script =
        g_strdup_printf("import ctypes, threading\n"
                        "call = ctypes.CDLL('./keeper.so').%s\n"
                        "call.restype = None\n"
                        "threading.Thread(target=lambda: [call() for i in range(100)]).start()\n",
                        function);
    scratch_write("t.py", script);
    return run_through_make("/usr/bin/python3 t.py");
}

static void test_plugin_in_interpreter(void)
{
    workshop_run(BUILD_PLUGIN);
    g_autoptr(CliRun) run = call_from_python("lose");
    cli_assert_status(run, 23);
    g_assert_false(cli_boolean(run->process, "bystander"));
    cli_assert_total(run->process, "lost", 1000, 100);
    cli_assert_contains(run->err, "from lose (keeper.c:");
}

static void test_tail_call_in_plugin(void)
{
    workshop_run(BUILD_PLUGIN " -O2");
    g_autoptr(CliRun) run = call_from_python("make");
    cli_assert_status(run, 23);
    cli_assert_total(run->process, "lost", 1000, 100);
}

/* Perl loses memory of its own at every exit. */
static void test_clean_plugin_in_leaky_interpreter(void)
{
    workshop_run(BUILD_PLUGIN);
    scratch_write("t.pl",
                  "require DynaLoader;\n"
                  "DynaLoader::dl_install_xsub('keep', "
                  "DynaLoader::dl_find_symbol(DynaLoader::dl_load_file('./keeper.so'), 'keep'))->();\n");
    g_autoptr(CliRun) run = run_through_make("/usr/bin/perl t.pl");
    cli_assert_status(run, 0);
    g_assert_false(cli_boolean(run->process, "bystander"));
    cli_assert_contains(run->err, "the system tool’s own");
}

static void test_perl_keeps_its_own(void)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS("/usr/bin/perl", "-e", "1"));
    cli_assert_status(run, 23);
    cli_assert_total(run->process, "suppressed", 0, 0);
}

static void test_through_loader(gconstpointer directly)
{
    workshop_run("gcc -g \"$PROGRAMS/leaks.c\" -o p");
    g_autofree char *loader = g_strchomp(workshop_output("echo " LOADER));
    g_autofree char *command = g_strconcat(loader, " --library-path . --inhibit-cache ./p", NULL);
    g_autoptr(CliRun) run = directly ? cli_run(NULL, ARGS(loader, "./p")) : run_through_make(command);
    cli_assert_status(run, 23);
    g_assert_true(g_str_has_suffix(cli_string(run->process, "executable"), "/p"));
    cli_assert_leak(run->process, "lost", 6, 1, "greet", "leaks.c", (int)workshop_line("leaks.c", "greet"));
}

static void test_tail_calls(void)
{
    workshop_run("gcc -g -O2 \"$PROGRAMS/tail-calls.c\" -lz -o p");
    g_autoptr(CliRun) run = cli_run(NULL, ARGS("./p"));
    cli_assert_status(run, 23);
    g_assert_cmpint(cli_int(run->process, "checks.-1.totals.lost.blocks"), ==, 2);
}

static CliRun *run_unloader(const char *option, const char *what, const char *times)
{
    workshop_run("gcc -g \"$PROGRAMS/unloader.c\" -o p; " BUILD_PLUGIN);
    return cli_run(ARGS(option), ARGS("./p", what, times));
}

static void test_unloaded_library(void)
{
    g_autoptr(CliRun) run = run_unloader(NULL, "terminal", "1");
    cli_assert_status(run, 0);
    cli_assert_contains(run->err, "libtinfo.so.6: held by this library until it was unloaded");

    g_autoptr(CliRun) plain = run_unloader("--no-default-suppressions", "terminal", "1");
    cli_assert_status(plain, 23);
}

static void test_library_unloaded_again(void)
{
    g_autoptr(CliRun) run = run_unloader(NULL, "terminal", "3");
    cli_assert_status(run, 23);
    cli_assert_total(run->process, "suppressed", 0, 0);
    cli_assert_contains(run->err, "libtinfo.so.6 held this memory until it was unloaded");
}

static void test_result_of_unloaded_library(void)
{
    g_autoptr(CliRun) run = run_unloader(NULL, "result", "1");
    cli_assert_status(run, 23);
    cli_assert_total(run->process, "suppressed", 0, 0);
    g_assert_null(cli_string(run->process, "checks.-1.leaks.0.unloaded_holder"));
}

static void test_unloaded_plugin(void)
{
    g_autoptr(CliRun) run = run_unloader(NULL, "plugin", "1");
    cli_assert_status(run, 23);
    JsonObject *kept = cli_assert_leak(run->process, "lost", 40, 1, "keep", "keeper.c", 0);
    JsonObject *lost = cli_assert_leak(run->process, "lost", 10, 1, "lose", "keeper.c", 0);
    g_assert_true(g_str_has_suffix(cli_string(kept, "unloaded_holder"), "/keeper.so"));
    g_assert_null(cli_string(lost, "unloaded_holder"));
    cli_assert_contains(run->err, "keeper.so held this memory until it was unloaded");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch_add_test("/owners/plugin-in-interpreter", test_plugin_in_interpreter);
    scratch_add_test("/owners/tail-call-in-plugin", test_tail_call_in_plugin);
    scratch_add_test("/owners/clean-plugin-in-leaky-interpreter", test_clean_plugin_in_leaky_interpreter);
    scratch_add_test("/owners/perl-keeps-its-own", test_perl_keeps_its_own);
    scratch_add_data_test("/owners/through-loader/directly", test_through_loader, "");
    scratch_add_data_test("/owners/through-loader/by-make", test_through_loader, NULL);
    scratch_add_test("/owners/tail-calls", test_tail_calls);
    scratch_add_test("/owners/unloaded/library", test_unloaded_library);
    scratch_add_test("/owners/unloaded/library-again", test_library_unloaded_again);
    scratch_add_test("/owners/unloaded/result", test_result_of_unloaded_library);
    scratch_add_test("/owners/unloaded/plugin", test_unloaded_plugin);
    return g_test_run();
}
