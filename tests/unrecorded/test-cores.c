/* `check --core`. */
#include "subject.h"

#include "record/unrecorded.h"
#include "snapshot/capture-format.h"

static gboolean dump_guests(void)
{
    g_autofree char *script =
        g_strdup_printf("cp '%s' guests && cp \"$(ldd guests | grep -o '/.*/libc.so.6')\" \"$(ldd guests | "
                        "grep -o '/.*/libgcc_s.so.1')\" .",
                        subject_path("guests"));
    g_free(scratch_shell(0, script));
    g_autoptr(Subject) subject =
        subject_start(ARGS("env", "LD_LIBRARY_PATH=.", "./guests", "an", "argument"));
    return subject_dump(subject);
}

static void test_kernels(void)
{
    if (!dump_guests())
        return;
    g_autoptr(CliRun) run = check_core("core");
    assert_guests(run);
    g_assert_cmpstr(cli_string(run->process, "state"), ==, "dumped");
    g_assert_cmpstr(cli_string(run->process, "command.2"), ==, "argument");
    g_assert_true(g_str_has_suffix(cli_string(run->process, "executable"), "/guests"));

    g_autoptr(CliRun) text = cli_call(ARGS("check", "--show-contents", "--core", "core"));
    cli_assert_contains(text->out, "Contents of one block: ");

    g_autoptr(LsSnapshot) snapshot = ls_check_core("core", NULL, NULL);
    g_assert_null(ls_snapshot_find_fault(snapshot));
}

static void test_gcore(void)
{
    g_autoptr(Subject) subject = subject_start(ARGS(subject_path("guests")));
    if (!subject_gcore(subject))
        return;
    g_autoptr(CliRun) run = check_core("core");
    assert_guests(run);
}

/* The check goes on without a module, if the core has its symbols. */
static void assert_problem(const char *words)
{
    g_autoptr(CliRun) run = check_core("core");
    cli_assert_contains(run->process ? cli_string(run->process, "checks.0.blind_spots.0") : run->err, words);
}

static void test_moved_executable(void)
{
    if (!dump_guests())
        return;
    g_free(scratch_shell(0, "mv guests moved"));
    assert_problem("guests is missing, or cannot be read. Give the program’s file with --executable.");
    assert_refusal(cli_call(ARGS("check", "--core", "core", "--executable", "/bin/true")),
                   "/bin/true is not the build that ran.");
    g_autoptr(CliRun) run =
        cli_call(ARGS("check", "--format=json", "--core", "core", "--executable", "moved"));
    assert_guests(run);
}

static void test_other_libraries(void)
{
    if (!dump_guests())
        return;
    g_free(scratch_shell(0, "mv libc.so.6 kept && cp libgcc_s.so.1 libc.so.6"));
    assert_refusal(check_core("core"), "libc.so.6 is not the build that ran. Check the core on a system");
    g_free(scratch_shell(0, "mv kept libc.so.6 && rm libgcc_s.so.1"));
    assert_problem("libgcc_s.so.1 is missing");
}

static void test_cut(void)
{
    if (!dump_guests())
        return;
    g_free(scratch_shell(0, "truncate -s -5000 core"));
    assert_refusal(check_core("core"), "cut short: the last 5.0 kB of its");
    g_free(scratch_shell(0, "truncate -s 100 core"));
    assert_refusal(check_core("core"), "cut short or damaged");
}

static void test_no_core(void)
{
    assert_refusal(check_core("absent"), "Cannot check “absent”: No such file");
    assert_refusal(check_core("."), "not a regular file");
    assert_refusal(check_core(subject_path("guests")), "not a core file");
    assert_refusal(cli_call(ARGS("check", "--core", "core", "1")), "Give one process id, or a core file");
    assert_refusal(cli_call(ARGS("check", "--executable", "a", "1")), "--executable goes with --core");
}

static void assert_doubted(const char *words)
{
    g_autoptr(CliRun) run = check_core("core");
    cli_assert_status(run, words ? 125 : 23);
    g_assert_cmpint(count_blocks(run, "possible"), ==, words != NULL);
    g_assert_cmpint(count_blocks(run, "lost"), ==, words == NULL);
    if (words)
        cli_assert_contains(cli_string(run->process, "checks.0.blind_spots.0"), words);
}

/* The data is the program's argument, and words of the warning or NULL. */
static void test_undumped(gconstpointer data)
{
    const char *const *test = data;
    g_autoptr(Subject) subject = subject_start(ARGS(subject_path("undumped"), test[0]));
    g_autoptr(CliRun) live = check_pid(subject->pid);
    cli_assert_status(live, test[1] ? 0 : 23);
    if (subject_gcore(subject))
        assert_doubted(test[1]);
    if (subject_dump(subject))
        assert_doubted(test[1]);
}

/* The kernel's core shows that it lacks nothing, but for the page that glibc may have for getrandom. */
static void test_advised(void)
{
    g_autoptr(Subject) subject = subject_start(ARGS(subject_path("undumped"), "advised"));
    if (subject_dump(subject))
        assert_doubted(NULL);
}

static void test_systems_epoll(void)
{
    const char *code = "import ctypes, select, sys\n"
                       "events = select.epoll()\n"
                       "events.register(0)\n"
                       "for _ in range(20): ctypes.CDLL(None).malloc(5000)\n"
                       "print('ready', flush=True)\n"
                       "sys.stdin.read()";
    g_autoptr(Subject) subject = subject_start(ARGS("/usr/bin/python3", "-c", code));
    if (!subject_dump(subject))
        return;
    g_autoptr(CliRun) run = check_core("core");
    cli_assert_status(run, 125);
    cli_assert_contains(cli_string(run->process, "checks.0.blind_spots.0"), "epoll");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch_add_test("/cores/kernels", test_kernels);
    scratch_add_test("/cores/gcore", test_gcore);
    scratch_add_test("/cores/moved-executable", test_moved_executable);
    scratch_add_test("/cores/other-libraries", test_other_libraries);
    scratch_add_test("/cores/cut", test_cut);
    scratch_add_test("/cores/no-core", test_no_core);
    scratch_add_test("/cores/advised", test_advised);
    scratch_add_test("/cores/systems-epoll", test_systems_epoll);
    scratch_add_data_test("/cores/undumped/marked", test_undumped, ARGS("marked", "not to be dumped"));
    scratch_add_data_test("/cores/undumped/shared", test_undumped, ARGS("shared", "shared mappings"));
    scratch_add_data_test("/cores/undumped/epoll", test_undumped, ARGS("epoll", "epoll"));
    scratch_add_data_test("/cores/undumped/unused", test_undumped, ARGS("unused"));
    return g_test_run();
}
