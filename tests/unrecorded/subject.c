#include "subject.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>

const char *subject_path(const char *name)
{
    g_autofree char *own = g_build_filename(PROGRAMS_DIR, name, NULL);
    g_autofree char *other = g_build_filename(VERDICT_PROGRAMS_DIR, name, NULL);
    return g_intern_string(g_file_test(own, G_FILE_TEST_EXISTS) ? own : other);
}

/* Where Yama restricts ptrace, it must let us in. */
static void prepare_child(gpointer unused)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

Subject *subject_start(const char *const *command)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE);
    g_subprocess_launcher_set_child_setup(launcher, prepare_child, NULL, NULL);
    Subject *subject = g_new0(Subject, 1);
    subject->process = g_subprocess_launcher_spawnv(launcher, command, &error);
    g_assert_no_error(error);
    subject->pid = (int)g_ascii_strtoll(g_subprocess_get_identifier(subject->process), NULL, 10);
    GString *out = g_string_new(NULL);
    while (!g_str_has_suffix(out->str, "ready\n")) {
        char buffer[4096];
        gssize size = g_input_stream_read(g_subprocess_get_stdout_pipe(subject->process), buffer,
                                          sizeof buffer, NULL, NULL);
        g_assert_cmpint(size, >, 0);
        g_string_append_len(out, buffer, size);
    }
    subject->out = g_string_free(out, FALSE);
    return subject;
}

void subject_free(Subject *subject)
{
    g_output_stream_close(g_subprocess_get_stdin_pipe(subject->process), NULL, NULL);
    g_assert_true(g_subprocess_wait_check(subject->process, NULL, NULL) || !subject->pid);
    g_object_unref(subject->process);
    g_free(subject->out);
    g_free(subject);
}

CliRun *check_pid(int pid)
{
    g_autofree char *number = g_strdup_printf("%d", pid);
    return cli_call(ARGS("check", "--format", "json", number));
}

CliRun *check_core(const char *path)
{
    return cli_call(ARGS("check", "--format", "json", "--core", path));
}

static void rename_core(int pid)
{
    g_autofree char *numbered = g_strdup_printf("core.%d", pid);
    rename(numbered, "core");
    g_assert_true(g_file_test("core", G_FILE_TEST_EXISTS));
}

gboolean subject_dump(Subject *subject)
{
    g_autofree char *pattern = NULL;
    g_file_get_contents("/proc/sys/kernel/core_pattern", &pattern, NULL, NULL);
    const struct rlimit unlimited = {RLIM_INFINITY, RLIM_INFINITY};
    if (g_strcmp0(pattern, "core\n") != 0 || prlimit(subject->pid, RLIMIT_CORE, &unlimited, NULL) != 0) {
        g_test_skip("The kernel does not dump cores into the working folder");
        return FALSE;
    }
    g_subprocess_send_signal(subject->process, SIGABRT);
    g_subprocess_wait(subject->process, NULL, NULL);
    rename_core(subject->pid);
    subject->pid = 0;
    return TRUE;
}

gboolean subject_gcore(const Subject *subject)
{
    g_autofree char *gcore = g_find_program_in_path("gcore"), *number = g_strdup_printf("%d", subject->pid);
    if (!gcore) {
        g_test_skip("gcore is not installed");
        return FALSE;
    }
    g_free(scratch_spawn(0, ARGS(gcore, number)));
    rename_core(subject->pid);
    return TRUE;
}

gint64 count_blocks(const CliRun *run, const char *kind)
{
    g_autofree char *path = g_strdup_printf("checks.-1.totals.%s.blocks", kind);
    return cli_int(run->process, path);
}

void assert_guests(const CliRun *run)
{
    cli_assert_status(run, 23);
    g_assert_true(cli_boolean(run->process, "walked"));
    cli_assert_total(run->process, "lost", 10 * 56 + 3 * 72, 13);
    cli_assert_total(run->process, "indirect", 10 * 40, 10);
    cli_assert_total(run->process, "possible", 0, 0);

    JsonObject *leak = cli_search(run->process, "checks.0.leaks", "type", "Guest");
    g_assert_cmpint(cli_int(leak, "blocks"), ==, 10);
    g_assert_cmpint(cli_int(leak, "block_size"), ==, 56);
    g_assert_true(JSON_NODE_HOLDS_NULL(cli_find(leak, "site")));
    g_assert_cmpuint(cli_length(leak, "stack"), ==, 0);

    JsonObject *holder = cli_search(run->process, "checks.0.retained", "name", "rooms");
    g_assert_cmpint(cli_int(holder, "retained.blocks"), ==, 3 * 100);
    g_assert_cmpint(cli_int(cli_search(run->process, "checks.0.types", "type", "Room"), "blocks"), ==, 100);
    g_assert_cmpint(cli_int(cli_search(run->process, "checks.0.types", "type", "string"), "blocks"), >=, 110);
}

void assert_refusal(CliRun *run, const char *words)
{
    cli_assert_status(run, 125);
    cli_assert_contains(run->err, words);
    g_assert_cmpstr(run->out, ==, "");
    cli_run_free(run);
}
