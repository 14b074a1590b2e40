/* What `attach` finds, how it ends, and what it refuses. */
#include "attached.h"

#include "process/proc-files.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static void assert_plugins_leak(const CliRun *run)
{
    JsonObject *leak = cli_search(run->process, "checks.-1.leaks", "stack.0.function", "plugin_allocate");
    g_assert_nonnull(leak);
    g_assert_cmpstr(cli_string(leak, "kind"), ==, "lost");
    g_assert_cmpint(cli_int(leak, "bytes"), ==, LOST_BYTES + 1);
}

static void test_finds_leaks(gconstpointer program)
{
    g_autoptr(Subject) subject = subject_start(ARGS(program));
    g_autofree char *before = ask(subject, "state");
    g_autoptr(CliRun) run = attach(subject->pid, NULL);
    for (const char *const *word = ARGS("lose", "plugin", "table", "functions", "keep", "fork"); *word;
         word++)
        order(subject, *word);
    detach(run);
    cli_assert_status(run, 23);
    cli_assert_total(run->process, "possible", 0, 0);
    g_assert_true(cli_boolean(run->process, "fully_checked"));
    g_assert_cmpstr(cli_string(run->process, "checks.-1.trigger"), ==, "detach");
    cli_assert_leak(run->process, "lost", 10L * LOST_BYTES, 10, "lose", "common.h", 0);
    assert_plugins_leak(run);
    cli_assert_leak(run->process, "lost", LOST_BYTES + 2, 1, "obey", "service.c", 0);
    cli_assert_total(run->process, "lost", OLDER_BYTES + 12 * LOST_BYTES + 3, 13);
    g_assert_cmpint(cli_int(run->process, "checks.-1.leaks.0.bytes"), ==, OLDER_BYTES);
    g_assert_true(JSON_NODE_HOLDS_NULL(cli_find(run->process, "checks.-1.leaks.0.site")));
    g_assert_cmpuint(cli_length(run->process, "checks.-1.leaks.0.stack"), ==, 0);
    g_autofree char *after = ask(subject, "state");
    g_assert_cmpstr(after, ==, before);
}

static void test_again(void)
{
    g_autoptr(Subject) subject = subject_start(ARGS(PROGRAM("service")));
    guint64 first_size = 0;
    for (int round = 0; round < 3; round++) {
        g_autoptr(CliRun) run = attach(subject->pid, NULL);
        order(subject, "lose");
        detach(run);
        g_assert_cmpint(count_lost(run, "lose"), ==, 10);
        g_assert_cmpint(count_lost(run, NULL), ==, 1 + 10L * round);
        guint64 size = ls_read_status_number(subject->pid, "VmSize");
        first_size = first_size ?: size;
        g_assert_cmpuint(size, ==, first_size);
    }
}

static void test_unseen_free(void)
{
    g_autoptr(Subject) subject = subject_start(ARGS(PROGRAM("service")));
    g_autoptr(CliRun) run = attach(subject->pid, NULL);
    order(subject, "keep");
    order(subject, "free-unseen");
    detach(run);
    g_assert_cmpint(cli_int(run->process, "heap.frees"), <=, 100);
    cli_assert_total(run->process, "lost", OLDER_BYTES, 1);
}

/* NULL, with the test skipped, if the library is not installed. */
static Subject *start_with(const char *library, const char *program)
{
    g_autofree char *preload = g_strconcat("LD_PRELOAD=", library, NULL);
    g_autoptr(Subject) subject = subject_start(ARGS("env", preload, program));
    g_autofree char *maps = ls_read_proc_file(subject->pid, subject->pid, "maps");
    if (strstr(maps, library))
        return g_steal_pointer(&subject);
    g_test_skip("That allocator is not installed");
    return NULL;
}

/* It loses 10 blocks before and 500 after. Older blocks, or another allocator's records, may point at some.
 */
static void test_unknown_older_blocks(void)
{
    g_autoptr(Subject) subject = start_with("libjemalloc.so.2", PROGRAM("service"));
    if (!subject)
        return;
    g_autoptr(CliRun) run = attach(subject->pid, NULL);
    detach(run);
    cli_assert_contains(run->err, "No leaks since Leakscope attached.");
}

static void test_objects(gconstpointer library)
{
    g_autoptr(Subject) subject = start_with(library, PROGRAM("objects"));
    if (!subject)
        return;
    order(subject, "work");
    g_autoptr(CliRun) run = attach(subject->pid, NULL);
    for (int i = 0; i < 50; i++)
        order(subject, "work");
    detach(run);
    gboolean is_walked = !*(const char *)library;
    gint64 lost = count_lost(run, "lose_items"), older = count_lost(run, NULL);
    g_assert_cmpint(lost, >=, is_walked ? 490 : 250);
    g_assert_true(is_walked ? older >= 5 : older == 0);
    g_assert_cmpint(cli_int(run->process, "checks.-1.totals.lost.blocks"), ==, lost + older);
    g_assert_cmpint(cli_int(run->process, "checks.-1.totals.possible.blocks") + lost + older, <=, 510);
    g_assert_cmpstr(cli_string(run->process, "older_blocks"), ==, is_walked ? "walked" : "unknown");
    g_assert_true(is_walked || strstr(run->err, "older blocks"));
}

/* While it runs, all its registers count, and one may still have the last block. */
static void await_sleep(int pid)
{
    for (;; g_usleep(1000)) {
        g_autofree char *call = ls_read_proc_file(pid, pid, "syscall");
        g_assert_nonnull(call);
        if (g_ascii_isdigit(*call))
            return;
    }
}

static void test_ends_with_process(gconstpointer trigger)
{
    g_autoptr(Subject) subject = subject_start(ARGS(PROGRAM("service")));
    int pid = subject->pid;
    g_autoptr(CliRun) run = attach(pid, NULL);
    order(subject, "lose");
    if (g_str_equal(trigger, "exec")) {
        order(subject, "exec");
    } else if (g_str_equal(trigger, "signal")) {
        await_sleep(pid);
        kill(pid, SIGTERM);
        g_subprocess_wait(subject->process, NULL, NULL);
        g_assert_cmpint(g_subprocess_get_term_sig(subject->process), ==, SIGTERM);
        subject->pid = 0;
    } else {
        g_clear_pointer(&subject, subject_free);
    }
    cli_finish(run);
    cli_assert_status(run, 23);
    g_assert_cmpstr(cli_string(run->process, "checks.-1.trigger"), ==, trigger);
    g_assert_cmpint(count_lost(run, "lose"), ==, 10);
}

static void test_for(void)
{
    g_autoptr(Subject) subject = subject_start(ARGS(PROGRAM("loner"), "sleep"));
    g_autoptr(CliRun) run = attach(subject->pid, ARGS("--for", "0.1"));
    cli_finish(run);
    cli_assert_status(run, 0);
    cli_assert_clean(run->process);
    g_assert_cmpstr(cli_string(run->process, "state"), ==, "detached");
}

static void test_other_commands(void)
{
    g_autoptr(Subject) subject = subject_start(ARGS(PROGRAM("service")));
    g_autoptr(CliRun) run = attach(subject->pid, NULL);
    order(subject, "drop");
    g_autoptr(CliRun) check = check_pid(subject->pid);
    g_assert_cmpint(count_lost(check, "drop_each_time"), ==, 1);

    g_autofree char *pid = g_strdup_printf("%d", subject->pid);
    g_autoptr(CliRun) explain = cli_begin(ARGS("explain", pid));
    cli_wait_for(explain, "Waiting");
    for (int i = 0; i < 3; i++)
        order(subject, "drop");
    g_subprocess_send_signal(explain->cli, SIGINT);
    cli_finish(explain);
    cli_assert_contains(explain->out, "/* the drop */");
    detach(run);
}

static void test_growth(void)
{
    g_autoptr(Subject) subject = subject_start(ARGS(PROGRAM("service")));
    g_autofree char *pid = g_strdup_printf("%d", subject->pid);
    g_autoptr(CliRun) run = attach(subject->pid, NULL);
    g_autoptr(CliRun) mark = cli_call(ARGS("mark", pid));
    cli_assert_status(mark, 0);
    order(subject, "keep");
    detach(run);
    JsonObject *growth = cli_search(run->process, "growth", "site.function", "obey");
    g_assert_nonnull(growth);
    g_assert_cmpint(cli_int(growth, "blocks"), ==, 100);
    g_assert_cmpint(cli_int(run->process, "heap.unknown_frees"), ==, 0);
}

static void test_deleted_files(void)
{
    g_autofree char *script = g_strdup_printf(
        "cp '%s' service && cp \"$(ldd service | grep -o '/.*libc.so.6')\" .", PROGRAM("service"));
    g_free(scratch_shell(0, script));
    g_autoptr(Subject) subject = subject_start(ARGS("env", "LD_LIBRARY_PATH=.", "./service"));
    g_free(scratch_shell(0, "rm service libc.so.6 && cp /bin/true service"));
    g_autoptr(CliRun) run = attach(subject->pid, NULL);
    order(subject, "lose");
    detach(run);
    cli_assert_leak(run->process, "lost", 10L * LOST_BYTES, 10, "lose", "common.h", 0);
}

static int find_last_descendant(int pid)
{
    g_autofree char *children = ls_read_proc_file(pid, pid, "children");
    int child = (int)g_ascii_strtoll(children ?: "", NULL, 10);
    return child ? find_last_descendant(child) : pid;
}

/* It has neither the helper nor libunwind, and its plugin lies where we see none. */
static void test_container(void)
{
    g_autofree char *works =
        scratch_shell(0, "bwrap --unshare-all --ro-bind / / --proc /proc true && echo yes || true");
    if (!works[0]) {
        g_test_skip("bwrap cannot make namespaces here");
        return;
    }
    const char *script =
        "for file in $(ldd \"$0\" | grep -o '/[^ ]*'); do set -- \"$@\" --ro-bind $file $file; done; "
        "exec bwrap --unshare-all --die-with-parent --proc /proc \"$@\" --ro-bind \"$0\" /service "
        "--ro-bind \"${0%/*}/../../harm/programs/libplugin.so\" /inner/plugin.so "
        "--setenv PLUGIN /inner/plugin.so /service";
    g_autoptr(Subject) subject = subject_start(ARGS("sh", "-c", script, PROGRAM("service")));
    g_autofree char *before = ask(subject, "state");
    g_autoptr(CliRun) run = attach(find_last_descendant(subject->pid), NULL);
    order(subject, "lose");
    order(subject, "plugin");
    detach(run);
    cli_assert_leak(run->process, "lost", 10L * LOST_BYTES, 10, "lose", "common.h", 0);
    assert_plugins_leak(run);
    g_autofree char *after = ask(subject, "state");
    g_assert_cmpstr(after, ==, before);
}

static void assert_refused(int pid, const char *const *options, const char *cause)
{
    g_autofree char *before = ls_read_proc_file(pid, pid, "maps");
    g_autoptr(CliRun) run = cli_attach(options, pid);
    cli_finish(run);
    cli_assert_status(run, 125);
    cli_assert_contains(run->err, cause);
    g_autofree char *after = ls_read_proc_file(pid, pid, "maps");
    g_assert_cmpstr(after, ==, before);
}

static void test_refusals(void)
{
    g_autoptr(Subject) subject = subject_start(ARGS(PROGRAM("service")));
    int pid = subject->pid;
    assert_refused(G_MAXINT, NULL, "There is no such process");
    assert_refused(pid, ARGS("--for", "soon"), "not valid for --for");
    assert_refused(pid, ARGS("--profile", "time"), "Only the memory profile");

    kill(pid, SIGSTOP);
    waitid(P_PID, pid, &(siginfo_t){0}, WSTOPPED | WNOWAIT);
    assert_refused(pid, NULL, "It is stopped");
    kill(pid, SIGCONT);

    g_autoptr(CliRun) first = attach(pid, NULL);
    assert_refused(pid, NULL, "Another Leakscope");
    detach(first);
    cli_assert_status(first, 23);
}

static gpointer trace_during_attempt(gpointer pid)
{
    g_assert_cmpint(ptrace(PTRACE_SEIZE, GPOINTER_TO_INT(pid), 0, 0), ==, 0);
    assert_refused(GPOINTER_TO_INT(pid), NULL, "is tracing it");
    return NULL;
}

static void test_other_tracer(void)
{
    g_autoptr(Subject) subject = subject_start(ARGS(PROGRAM("service")));
    g_thread_join(g_thread_new("tracer", trace_during_attempt, GINT_TO_POINTER(subject->pid)));
}

static void test_other_allocator(void)
{
    g_autoptr(Subject) subject = start_with("libmimalloc.so.2", PROGRAM("service"));
    if (subject)
        assert_refused(subject->pid, NULL, "It takes its malloc from");
}

static void test_seccomp(void)
{
    gboolean reads_filters = geteuid() == 0 && !ls_read_status_number(getpid(), "Seccomp");
    g_autoptr(Subject) strict =
        subject_start(ARGS(PROGRAM("confine"), G_STRINGIFY(SYS_memfd_create), PROGRAM("service")));
    assert_refused(strict->pid, NULL,
                   reads_filters ? "forbids the system call memfd_create" : "It has a seccomp filter");
    if (!reads_filters)
        return;
    g_autoptr(Subject) lenient =
        subject_start(ARGS(PROGRAM("confine"), G_STRINGIFY(SYS_mincore), PROGRAM("service")));
    g_autoptr(CliRun) run = attach(lenient->pid, NULL);
    order(lenient, "lose");
    order(lenient, "functions");
    detach(run);
    g_assert_cmpint(count_lost(run, "lose"), ==, 10);
}

/* It has room for no further descriptor. */
static void test_no_descriptor(void)
{
    g_autoptr(Subject) subject = subject_start(ARGS(PROGRAM("service")));
    struct rlimit files;
    prlimit(subject->pid, RLIMIT_NOFILE, NULL, &files);
    prlimit(subject->pid, RLIMIT_NOFILE, &(struct rlimit){3, files.rlim_max}, NULL);
    assert_refused(subject->pid, NULL, "Raise its limit on open files");
    order(subject, "lose");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/attach/leaks/lazy-binding", PROGRAM("service"), test_finds_leaks);
    g_test_add_data_func("/attach/leaks/relro-no-plt", PROGRAM("service-relro"), test_finds_leaks);
    g_test_add_data_func("/attach/leaks/no-pie", PROGRAM("service-fixed"), test_finds_leaks);
    g_test_add_func("/attach/again", test_again);
    g_test_add_func("/attach/unseen-free", test_unseen_free);
    g_test_add_data_func("/attach/objects/glibc", "", test_objects);
    g_test_add_data_func("/attach/objects/jemalloc", "libjemalloc.so.2", test_objects);
    g_test_add_data_func("/attach/objects/tcmalloc", "libtcmalloc_minimal.so.4", test_objects);
    g_test_add_func("/attach/unknown-older-blocks", test_unknown_older_blocks);
    g_test_add_data_func("/attach/ends/exit", "exit", test_ends_with_process);
    g_test_add_data_func("/attach/ends/signal", "signal", test_ends_with_process);
    g_test_add_data_func("/attach/ends/exec", "exec", test_ends_with_process);
    g_test_add_func("/attach/ends/for", test_for);
    g_test_add_func("/attach/other-commands", test_other_commands);
    g_test_add_func("/attach/growth", test_growth);
    scratch_add_test("/attach/deleted-files", test_deleted_files);
    scratch_add_test("/attach/container", test_container);
    g_test_add_func("/attach/refusals/plain", test_refusals);
    g_test_add_func("/attach/refusals/tracer", test_other_tracer);
    g_test_add_func("/attach/refusals/allocator", test_other_allocator);
    g_test_add_func("/attach/refusals/seccomp", test_seccomp);
    g_test_add_func("/attach/refusals/descriptors", test_no_descriptor);
    return g_test_run();
}
