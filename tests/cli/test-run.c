/* `run`: its outputs, exit statuses and signals. */
#include "commands.h"

#include <signal.h>

enum { LOSE_LINE = 12 };

static void assert_status(const char *const *options, const char *const *command, int status)
{
    g_autoptr(CliRun) run = cli_run(options, command);
    cli_assert_status(run, status);
}

static void test_leak(void)
{
    build_orders();
    g_autoptr(CliRun) run =
        cli_run(ARGS("--output", "a.leakscope"), ARGS("./orders", "lose", "--output", "--"));
    cli_assert_status(run, 23);
    cli_assert_leak(run->process, "lost", 40, 1, "lose", "orders.c", LOSE_LINE);
    cli_assert_total(run->process, "indirect", 6, 1);
    g_assert_true(
        g_str_has_prefix(run->err, "Memory was lost: 46 bytes in 2 blocks, from lose (orders.c:12).\n"));
    cli_assert_contains(run->out, "--output: done");
    cli_assert_contains(run->out, "\n--: done");

    g_autoptr(CliRun) again = cli_call(ARGS("report", "a.leakscope"));
    g_assert_cmpstr(again->out, ==, run->err);
}

static void test_exit_statuses(void)
{
    build_orders();
    assert_status(NULL, ARGS("./orders", "grow"), 0);
    assert_status(NULL, ARGS("./orders", "lose", "fail"), 7);
    assert_status(NULL, ARGS("./orders", "kill"), 128 + SIGKILL);
    assert_status(ARGS("--no-leak-check"), ARGS("./orders", "lose"), 0);
    assert_status(NULL, ARGS("./missing"), 127);
    assert_status(NULL, ARGS("./orders.c"), 126);
    assert_status(NULL, ARGS("sh", "-c", "./orders lose; true"), 23);
    assert_status(NULL, ARGS("sh", "-c", "./orders grow kill; true"), 125);
    assert_status(ARGS("--output", "/dev/full"), ARGS("./orders"), 125);
}

static void test_error_exitcode(void)
{
    build_orders();
    assert_status(ARGS("--error-exitcode", "42"), ARGS("./orders", "lose", "fail"), 42);
    assert_status(ARGS("--error-exitcode", "42"), ARGS("./orders", "fail"), 7);
    assert_status(ARGS("--error-exitcode", "0"), ARGS("./orders", "lose"), 0);
    assert_status(ARGS("--error-exitcode", "0"), ARGS("sh", "-c", "./orders lose; ./orders grow kill; true"),
                  125);
}

static void test_suite_under_make(void)
{
    build_orders();
    scratch_write("Makefile",
                  "check:\n\t./orders lose\n\t./orders more lose\n\t./orders grow\n\tsort Makefile\n");
    g_autoptr(CliRun) run = cli_run(NULL, ARGS("make", "check"));
    cli_assert_status(run, 23);
    g_assert_true(
        g_str_has_prefix(run->err, "Memory was lost in 2 processes: 164 bytes in 5 blocks, led by lose "));
    g_assert_cmpuint(cli_length(run->json, "findings"), ==, 2);
    g_assert_cmpint(cli_int(run->json, "findings.0.bytes"), ==, 80);
    g_assert_cmpint(cli_int(run->json, "findings.0.stacks"), ==, 1);
    g_assert_cmpuint(cli_length(run->json, "findings.0.processes"), ==, 2);
    g_autofree char *path =
        g_strdup_printf("processes.%d.command.0", (int)cli_int(run->json, "findings.0.processes.0"));
    g_assert_cmpstr(cli_string(run->json, path), ==, "./orders");
    g_assert_true(cli_boolean(run->process, "bystander"));
    g_assert_cmpuint(cli_length(run->process, "sites"), ==, 0);
    g_assert_cmpint(cli_int(run->process, "sites_omitted.allocations"), ==,
                    cli_int(run->process, "heap.allocations"));
}

static void test_suite_that_runs_nothing(void)
{
    scratch_write("Makefile", "check:\n");
    g_autoptr(CliRun) run = cli_run(NULL, ARGS("make", "check"));
    cli_assert_status(run, 0);
    cli_assert_contains(run->err, "only system tools ran");
}

static void test_refusals_come_before_the_run(void)
{
    build_orders();
    scratch_write("bad.supp", "leak:fine\nnonsense\n");
    const struct {
        const char *option, *value, *words;
    } cases[] = {
        {"--output", "none/a", "Cannot write “none/a”"},
        {"--report", ".", "Is a directory"},
        {"--output", "orders", "the program itself"},
        {"--format", "json", "--report FILE"},
        {"--profile", "speed", "memory, time, cycles or access"},
        {"--error-exitcode", "256", "from 0 to 255"},
        {"--rate", "0", "from 1 to 20000"},
        {"--rate", "1kk", "from 1 to 20000"},
        {"--max-depth", "-1", "from 1 to 4096"},
        {"--unwind", "magic", "tables or frame-pointer"},
        {"--check-every", "nan", "above 0"},
        {"--skip-funcs", "/(/", "Cannot skip"},
        {"--suppressions", "bad.supp", "bad.supp"},
        {"--frob", "1", "Unknown option --frob"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(ARGS("run", cases[i].option, cases[i].value, "--", "./orders", "speak"),
                       cases[i].words);
    assert_refused(ARGS("run", "--output=a", "--report=./a", "./orders", "speak"), "replace the capture");
    assert_refused(ARGS("run", "--profile=time", "--report=a.xml", "./orders", "speak"), "cannot hold");
    assert_refused(ARGS("run", "--"), "Give a program");
}

static void test_process_id_in_names(void)
{
    build_orders();
    g_autoptr(CliRun) run =
        cli_run(ARGS("--output", "%p-%%p.leakscope", "--report", "%p.html"), ARGS("./orders"));
    g_autofree char *script = g_strdup_printf("pid=%ld; head -1 $pid.html; test -s $pid-%%p.leakscope",
                                              cli_int(run->process, "pid"));
    assert_prints(script, "<!DOCTYPE html>\n");
}

static void test_as_mesons_wrapper(void)
{
    build_orders();
    assert_prints(
        "echo \"project('p')\" >meson.build;"
        "for order in none lose; do for copy in 1 2; do"
        "  echo \"test('$order$copy', find_program('orders'), args: '$order')\"; "
        "done; done >>meson.build; meson setup b >&2;"
        "meson test -C b --num-processes 4 --wrapper \"'$CLI' run --output '$PWD/%p.leakscope' --\" |"
        "  awk '/^[1-4].4/ { sub(/p:/, \"\"); print $2, $3, $NF ~ /s$/ ? 0 : $NF }' | sort;"
        "ls *.leakscope | wc -l",
        "lose1 FAIL 23\nlose2 FAIL 23\nnone1 OK 0\nnone2 OK 0\n4\n");
}

static void test_signals_are_passed_on(void)
{
    build_orders();
    const int numbers[] = {SIGTERM, SIGHUP, SIGINT};
    for (gsize i = 0; i < G_N_ELEMENTS(numbers); i++) {
        signal(numbers[i], SIG_DFL); /* a shell starts background jobs with SIGINT ignored */
        g_autoptr(CliRun) run = cli_start(NULL, ARGS("./orders", "lose"));
        cli_wait_for(run, "lose: done");
        g_subprocess_send_signal(run->cli, numbers[i]);
        cli_wait_for(run, "Memory was lost");
        cli_finish(run);
        cli_assert_status(run, 128 + numbers[i]);
        cli_assert_total(run->process, "lost", 40, 1);
    }
}

/* The CLI is held while the program takes the first, so a second could not merge with it. */
static void test_signal_to_the_group_arrives_once(void)
{
    g_autofree char *output = scratch_shell(
        0, "await() { until grep -q \"$1\" log || ((SECONDS > 100)); do sleep 0.05; done; }; : >log; set -m;"
           "\"$CLI\" run --no-leak-check -- perl -e '$| = 1; $SIG{USR1} = sub { $n++; print qq(got\\n) };"
           "$SIG{USR2} = sub { $end = 1 }; print qq(ready\\n); select undef, undef, undef, 0.05 until $end;"
           "print qq(count $n\\n)' >log & cli=$!; set +m;"
           "await ready; until (( 0x$(awk '/SigCgt/ { print $2 }' /proc/$cli/status) >> 11 & 1 )); do sleep "
           "0.05; done;"
           "kill -STOP $cli; kill -USR1 -- -$cli; await got; kill -CONT $cli;"
           "while grep -q 'ShdPnd:.*[1-9a-f]' /proc/$cli/status; do sleep 0.05; done;"
           "kill -USR2 $cli; await count; wait; cat log");
    g_assert_nonnull(strstr(output, "count 1\n"));
}

/* Runs ./orders in a terminal, and presses a key there once `cue` has appeared. Returns all that was shown.
 */
static char *press_in_terminal(const char *orders, const char *cue, const char *key, int status)
{
    signal(SIGINT, SIG_DFL);
    signal(SIGQUIT, SIG_DFL);
    g_autofree char *script =
        g_strdup_printf("ulimit -c 0; : >log; await() { until grep -q \"$1\" log || ((SECONDS > 100)); do "
                        "sleep 0.05; done; };"
                        "{ await '%s'; printf '%s'; await '^  *> lose'; } | SHELL=/bin/sh script -qefc 'exec "
                        "\"$CLI\" run ./orders %s' log",
                        cue, key, orders);
    return scratch_shell(status, script);
}

static void test_keys_of_the_terminal(void)
{
    build_orders();
    g_autofree char *interrupted = press_in_terminal("lose", "lose: done", "\\003", 128 + SIGINT);
    cli_assert_contains(interrupted, "killed by SIGINT");
    g_autofree char *quit = press_in_terminal("lose", "lose: done", "\\034", 128 + SIGQUIT);
    cli_assert_contains(quit, "killed by SIGQUIT");
    g_autofree char *daemon = press_in_terminal("daemon lose", "Waiting for", "\\003", 23);
    cli_assert_contains(daemon, ", running)");
}

static void test_ignored_signals_are_inherited(void)
{
    /* The last seven digits: above them are the C library's own signals, which posix_spawn ignores. */
    assert_prints("trap '' HUP; show() { \"$@\" grep SigIgn /proc/self/status | tail -c 8; };"
                  "diff <(show) <(show $CLI run --) && show | tail -c 2 | grep -c '[13579bdf]'",
                  "1\n");
}

static void test_valgrind_xml_agrees_with_memcheck(void)
{
    build_orders();
    g_autofree char *out = scratch_shell(
        0, "valgrind --xml=yes --xml-file=theirs.xml --show-leak-kinds=definite,indirect ./orders lose more "
           ">&2 &&"
           "{ $CLI run --report ours.xml -- ./orders lose more >&2; [ $? = 23 ]; } &&"
           "pick() { xmllint --xpath '//argv/* | //state | //kind | //xwhat/* |"
           "  //frame[1]/fn | //frame[file=\"orders.c\"]/*[not(self::ip)]' $1 | sed 's/record [0-9]* of "
           "[0-9]*//'; } &&"
           "diff <(pick theirs.xml) <(pick ours.xml) && cat ours.xml");
    /* Newer versions of Valgrind write a later protocol, which only adds to this one. */
    cli_assert_contains(out, "<protocolversion>4</protocolversion>");
    cli_assert_contains(out, "46 (40 direct, 6 indirect) bytes in 1 blocks are definitely lost");
}

static void test_diff_survives_a_rebuild(void)
{
    build_orders();
    assert_status(ARGS("--output", "old"), ARGS("./orders", "lose"), 23);
    g_free(scratch_shell(
        0, "sed -i '1i static volatile int shift;' orders.c && cc -g -O0 -no-pie orders.c -o orders"));
    assert_status(ARGS("--output", "same"), ARGS("./orders", "lose"), 23);
    assert_status(ARGS("--output", "worse"), ARGS("./orders", "lose", "more"), 23);
    assert_prints("$CLI diff old same | sed -n 1p", "No leak is new or has grown.\n");
    g_autofree char *out = scratch_shell(23, "$CLI diff old worse");
    cli_assert_contains(out, "New: 72 bytes in 1 block, allocated in lose_more");
}

static void test_symbols_later(void)
{
    build_orders();
    g_free(scratch_shell(0, "mkdir debug && objcopy --only-keep-debug orders debug/a.debug && strip orders"));
    g_autoptr(CliRun) run = cli_run(ARGS("--output", "a"), ARGS("./orders", "lose"));
    cli_assert_leak(run->process, "lost", 40, 1, NULL, NULL, 0);
    cli_assert_contains(run->err, "Build your own code with -g");
    g_autoptr(CliRun) later = cli_call(ARGS("report", "--format", "json", "--debug-dir", "debug", "a"));
    cli_assert_leak(later->process, "lost", 40, 1, "lose", "orders.c", LOSE_LINE);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch_add_test("/run/leak", test_leak);
    scratch_add_test("/run/exit-statuses", test_exit_statuses);
    scratch_add_test("/run/refusals-come-before-the-run", test_refusals_come_before_the_run);
    scratch_add_test("/run/process-id-in-names", test_process_id_in_names);
    scratch_add_test("/run/as-mesons-wrapper", test_as_mesons_wrapper);
    scratch_add_test("/run/signals-are-passed-on", test_signals_are_passed_on);
    scratch_add_test("/run/group-signal", test_signal_to_the_group_arrives_once);
    scratch_add_test("/run/keys-of-the-terminal", test_keys_of_the_terminal);
    scratch_add_test("/run/ignored-signals-are-inherited", test_ignored_signals_are_inherited);
    scratch_add_test("/run/valgrind-xml-agrees-with-memcheck", test_valgrind_xml_agrees_with_memcheck);
    scratch_add_test("/run/diff-survives-a-rebuild", test_diff_survives_a_rebuild);
    scratch_add_test("/run/symbols-later", test_symbols_later);
    scratch_add_test("/run/error-exitcode", test_error_exitcode);
    scratch_add_test("/run/suite-under-make", test_suite_under_make);
    scratch_add_test("/run/suite-that-runs-nothing", test_suite_that_runs_nothing);
    return g_test_run();
}
