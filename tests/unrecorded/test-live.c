/* `check PID` on a process that is not recorded. */
#include "subject.h"

#include "process/proc-files.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

static Subject *start_trouble(const char *way)
{
    return subject_start(ARGS(subject_path("troubles"), way));
}

static void test_leaks_and_holders(void)
{
    g_autoptr(Subject) subject = subject_start(ARGS(subject_path("guests")));
    g_autofree char *before = ls_read_proc_file(subject->pid, subject->pid, "maps");
    g_autoptr(CliRun) run = check_pid(subject->pid);
    assert_guests(run);
    g_assert_cmpstr(cli_string(run->process, "state"), ==, "running");
    g_autofree char *after = ls_read_proc_file(subject->pid, subject->pid, "maps");
    g_assert_cmpstr(after, ==, before);
    g_assert_cmpuint(ls_read_status_number(subject->pid, "TracerPid"), ==, 0);
}

static void test_formats(void)
{
    g_autoptr(Subject) subject = subject_start(ARGS(subject_path("guests")));
    g_autofree char *pid = g_strdup_printf("%d", subject->pid);
    const char *const expected[][2] = {
        {"text", "Lost: 10 × Guest"},
        {"text", "may hide a leak"},
        {"text", "leakscope-cli attach"},
        {"sarif", "10 × Guest"},
        {"html", "10 × Guest"},
        {"folded", "up to 56 bytes"},
        {"valgrind-xml", "DefinitelyLost"},
        {"massif", "up to 56 bytes"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(expected); i++) {
        g_autoptr(CliRun) run = cli_call(ARGS("check", "--format", expected[i][0], pid));
        cli_assert_status(run, 23);
        cli_assert_contains(run->out, expected[i][1]);
    }
}

static void test_empty_heap(void)
{
    g_autoptr(Subject) subject = start_trouble("idle");
    g_autoptr(CliRun) run = check_pid(subject->pid);
    cli_assert_status(run, 0);
    cli_assert_total(run->process, "reachable", 0, 0);
}

static void test_busy(gconstpointer way)
{
    g_autoptr(Subject) subject = start_trouble(way);
    for (int i = 0; i < (g_test_thorough() ? 200 : 8); i++) {
        g_autoptr(CliRun) run = check_pid(subject->pid);
        g_assert_cmpstr(run->err, ==, "");
        g_assert_cmpint(count_blocks(run, "lost"), ==, 0);
    }
    if (g_str_equal(way, "busy-alone"))
        g_subprocess_send_signal(subject->process, SIGTERM);
}

/* The program itself tests that its write was whole. */
static void test_transfer(void)
{
    g_autoptr(Subject) subject = start_trouble("transfer");
    g_autoptr(CliRun) run = check_pid(subject->pid);
    g_assert_cmpint(count_blocks(run, "lost"), >=, 18);
}

static void test_damage(gconstpointer way)
{
    g_autoptr(Subject) subject = start_trouble(way);
    assert_refusal(check_pid(subject->pid), "damaged");
}

static void test_forged_chunk(gconstpointer way)
{
    g_autoptr(Subject) subject = start_trouble(way);
    g_autoptr(CliRun) run = check_pid(subject->pid);
    cli_assert_status(run, 125);
    g_assert_cmpint(count_blocks(run, "lost"), ==, 0);
    cli_assert_contains(cli_string(run->process, "checks.0.blind_spots.0"), "mappings of their own");
}

static void test_resembling_chunk(void)
{
    g_autoptr(Subject) subject = start_trouble("resembling");
    g_autoptr(CliRun) run = check_pid(subject->pid);
    g_assert_cmpuint(cli_length(run->process, "checks.0.blind_spots"), ==, 0);
    g_assert_cmpint(count_blocks(run, "lost") + count_blocks(run, "possible"), ==, 1);
}

/* The run waits for its rules, so it has yet to start its program. */
static void test_leakscope(void)
{
    g_autofree char *out = scratch_shell(125, "exec \"$CLI\" check $$ 2>&1");
    cli_assert_contains(out, "It is a Leakscope");
    g_autofree char *other = scratch_shell(
        125, "mkfifo rules; \"$CLI\" run --suppressions rules true >/dev/null 2>&1 & exec 3>rules; "
             "\"$CLI\" check $! 2>&1; status=$?; exec 3>&-; wait; exit $status");
    cli_assert_contains(other, "It is a Leakscope");
}

/* A copy of this system's, without the function that came with 2.35. */
static void test_old_glibc(void)
{
    g_autofree char *script = g_strdup_printf("LC_ALL=C sed s/_dl_find_object/_dl_find_objecx/g \"$(ldd '%s' "
                                              "| grep -o '/.*/libc.so.6')\" >libc.so.6",
                                              subject_path("troubles"));
    g_free(scratch_shell(0, script));
    g_autoptr(Subject) subject =
        subject_start(ARGS("env", "LD_LIBRARY_PATH=.", subject_path("troubles"), "idle"));
    assert_refusal(check_pid(subject->pid), "older than 2.35");
}

static void test_other_allocator(void)
{
    scratch_write("own.c", "#include <stdlib.h>\n"
                           "void *__libc_malloc(size_t);\n"
                           "void *malloc(size_t size) { return __libc_malloc(size); }\n");
    g_free(scratch_shell(0, "cc -shared -fPIC -Wl,--hash-style=sysv -o own-malloc.so own.c"));
    g_autoptr(Subject) subject =
        subject_start(ARGS("env", "LD_PRELOAD=./own-malloc.so", subject_path("guests")));
    assert_refusal(check_pid(subject->pid), "own-malloc.so, and Leakscope can walk only glibc’s heap");
}

static void test_static_program(void)
{
    scratch_write("alone.c",
                  "#include <unistd.h>\n"
                  "int main(void) { char c; return write(1, \"ready\\n\", 6) + read(0, &c, 1) - 6; }\n");
    g_free(scratch_shell(0, "cc -static -o alone alone.c"));
    g_autoptr(Subject) subject = subject_start(ARGS("./alone"));
    assert_refusal(check_pid(subject->pid), "linked statically");
}

static void test_other_tracer(void)
{
    g_autoptr(Subject) subject = start_trouble("idle");
    g_assert_cmpint(ptrace(PTRACE_SEIZE, subject->pid, 0, 0), ==, 0);
    g_autofree char *words = g_strdup_printf("(process %d) is tracing it", getpid());
    assert_refusal(check_pid(subject->pid), words);
    ptrace(PTRACE_INTERRUPT, subject->pid, 0, 0);
    waitpid(subject->pid, NULL, 0);
    ptrace(PTRACE_DETACH, subject->pid, 0, 0);
}

static void assert_refusal_without(const char *privileges, int pid, const char *words)
{
    /* The other user may not be let into the build folder. */
    g_autofree char *script =
        g_strdup_printf("setpriv %s /proc/self/fd/3 check %d 3<\"$CLI\" 2>&1", privileges, pid);
    g_autofree char *out = scratch_shell(125, script);
    cli_assert_contains(out, words);
}

static void test_other_user(void)
{
    if (geteuid() != 0) {
        g_autoptr(Subject) subject = start_trouble("undumpable");
        assert_refusal(check_pid(subject->pid), "undumpable");
        return;
    }
    g_autoptr(Subject) subject = start_trouble("idle");
    assert_refusal_without("--reuid=65534 --regid=65534 --clear-groups", subject->pid,
                           "another user, whose id is 0");
}

/* The setting is made up in a mount namespace. What really denies access is that the process has capabilities
 * which we lack. */
static void test_yama(void)
{
    g_autofree char *probe = scratch_shell(0, "unshare -m true 2>/dev/null && echo yes; true");
    if (!*probe) {
        g_test_skip("Only root can make up the setting");
        return;
    }
    g_autoptr(Subject) subject = start_trouble("idle");
    g_autofree char *script = g_strdup_printf(
        "unshare -m sh -c 'mount -t tmpfs none /proc/sys/kernel && mkdir /proc/sys/kernel/yama && "
        "echo 1 >/proc/sys/kernel/yama/ptrace_scope && setpriv --bounding-set=-sys_ptrace \"$CLI\" check %d' "
        "2>&1",
        subject->pid);
    g_autofree char *out = scratch_shell(125, script);
    cli_assert_contains(out, "kernel.yama.ptrace_scope is 1. Run Leakscope with sudo");
}

static void test_header(void)
{
    g_autoptr(Subject) waiting = subject_start(ARGS(subject_path("troubles"), "header"));
    g_autoptr(Subject) interrupted = subject_start(ARGS(subject_path("troubles"), "header-interrupted"));
    g_autoptr(CliRun) lost = check_pid(waiting->pid), doubted = check_pid(interrupted->pid);
    g_assert_cmpint(count_blocks(lost, "lost"), ==, 1);
    g_assert_cmpint(count_blocks(doubted, "lost"), ==, 0);
    g_assert_cmpint(count_blocks(doubted, "possible"), ==, 1);
}

/* The data is the allocator. */
static void test_python(gconstpointer data)
{
    g_autofree char *setting = g_strconcat("PYTHONMALLOC=", data, NULL);
    g_autoptr(Subject) subject =
        subject_start(ARGS("env", setting, "/usr/bin/python3", (SCRIPTS_DIR "/leftovers.py")));
    g_autoptr(CliRun) run = check_pid(subject->pid);
    gint64 lost[8] = {0};
    for (guint i = 0; i < cli_length(run->process, "checks.0.leaks"); i++) {
        g_autofree char *path = g_strdup_printf("checks.0.leaks.%u", i);
        JsonObject *leak = json_node_get_object(cli_find(run->process, path));
        /* A rest that is too small for a chunk stays with its block. */
        guint64 kind = (guint64)(cli_int(leak, "block_size") - 744) / 32;
        if (g_str_equal(cli_string(leak, "kind"), "possible"))
            continue;
        g_assert_cmpuint(kind, <, G_N_ELEMENTS(lost));
        lost[kind] += cli_int(leak, "blocks");
    }
    /* Other old pointers hide some. */
    for (gsize i = 0; i < G_N_ELEMENTS(lost); i++)
        g_assert_cmpint(lost[i], >=, 4);
}

static void test_replaced_files(void)
{
    g_autofree char *script = g_strdup_printf(
        "cp '%s' guests && cp \"$(ldd guests | grep -o '/.*/libc.so.6')\" .", subject_path("guests"));
    g_free(scratch_shell(0, script));
    g_autoptr(Subject) subject = subject_start(ARGS("env", "LD_LIBRARY_PATH=.", "./guests"));
    g_free(scratch_shell(0, "rm guests libc.so.6 && cp /bin/true guests"));
    g_autoptr(CliRun) run = check_pid(subject->pid);
    assert_guests(run);
}

/* Its file is one that we cannot see, and its process id there is 1. */
static void test_container(void)
{
    g_autofree char *probe = scratch_shell(0, "unshare -Urmpnf true 2>/dev/null && echo yes; mkdir inside");
    if (!*probe) {
        g_test_skip("Namespaces are not allowed here");
        return;
    }
    g_autoptr(Subject) subject = subject_start(
        ARGS("unshare", "-Urmpnf", "sh", "-c",
             "mount -t tmpfs none inside && cp \"$0\" inside && exec inside/guests", subject_path("guests")));
    g_autofree char *child = ls_read_proc_file(subject->pid, subject->pid, "children");
    g_autoptr(CliRun) run = check_pid((int)g_ascii_strtoll(child, NULL, 10));
    assert_guests(run);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/live/leaks-and-holders", test_leaks_and_holders);
    g_test_add_func("/live/formats", test_formats);
    g_test_add_func("/live/empty-heap", test_empty_heap);
    g_test_add_data_func("/live/busy/threads", "busy", test_busy);
    g_test_add_data_func("/live/busy/alone", "busy-alone", test_busy);
    g_test_add_func("/live/transfer", test_transfer);
    g_test_add_data_func("/live/damage/overflow", "overflow", test_damage);
    g_test_add_data_func("/live/damage/freed-small", "freed-small", test_damage);
    g_test_add_data_func("/live/damage/freed-large", "freed-large", test_damage);
    g_test_add_data_func("/live/false-chunk/forged", "forged", test_forged_chunk);
    g_test_add_data_func("/live/false-chunk/hiding", "hiding", test_forged_chunk);
    g_test_add_func("/live/false-chunk/resembling", test_resembling_chunk);
    scratch_add_test("/live/refusal/leakscope", test_leakscope);
    scratch_add_test("/live/refusal/old-glibc", test_old_glibc);
    scratch_add_test("/live/refusal/other-allocator", test_other_allocator);
    scratch_add_test("/live/refusal/static-program", test_static_program);
    g_test_add_func("/live/refusal/other-tracer", test_other_tracer);
    scratch_add_test("/live/refusal/other-user", test_other_user);
    scratch_add_test("/live/refusal/yama", test_yama);
    g_test_add_func("/live/header", test_header);
    g_test_add_data_func("/live/python/malloc", "malloc", test_python);
    g_test_add_data_func("/live/python/pools", "pymalloc", test_python);
    scratch_add_test("/live/replaced-files", test_replaced_files);
    scratch_add_test("/live/container", test_container);
    return g_test_run();
}
