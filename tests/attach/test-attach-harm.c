/* A process does not notice that it is attached to, whatever it is doing, and whenever Leakscope dies.
 * Thorough mode repeats each case many times. */
#include "attached.h"

#include "process/proc-files.h"

#include <signal.h>

enum { LONGEST_DELAY_MICROSECONDS = 20000 };

static guint count_rounds(void)
{
    return g_test_thorough() ? 50 : 2;
}

/* `name` is the program's and its argument. */
static Subject *start(const char *name)
{
    g_auto(GStrv) words = g_strsplit(name, "/", 2);
    g_autofree char *path = g_build_filename(PROGRAMS_DIR, words[0], NULL);
    return subject_start(ARGS(path, words[1]));
}

static void attach_briefly(const Subject *subject, gboolean has_older_leak)
{
    g_autoptr(CliRun) run = attach(subject->pid, ARGS("--for", "0.05"));
    cli_finish(run);
    cli_assert_total(run->process, "lost", has_older_leak ? OLDER_BYTES : 0, has_older_leak);
}

static void test_busy(gconstpointer name)
{
    g_autoptr(Subject) subject = start(name);
    for (guint round = 0; round < count_rounds(); round++)
        attach_briefly(subject, g_str_has_prefix(name, "service"));
}

/* The first thread could be borrowed, but might then wait for the other, and that for the first. */
static void test_waits_for_lock(gconstpointer name)
{
    g_autoptr(Subject) subject = start(name);
    g_autoptr(CliRun) run = cli_attach(ARGS("--for", "0.01"), subject->pid);
    /* Each try stops it. */
    guint64 switches = ls_read_status_number(subject->pid, "voluntary_ctxt_switches");
    while (ls_read_status_number(subject->pid, "voluntary_ctxt_switches") < switches + 10 &&
           g_subprocess_get_identifier(run->cli))
        g_usleep(1000);
    order(subject, "ping");
    g_autofree char *maps = ls_read_proc_file(subject->pid, subject->pid, "maps");
    g_assert_null(strstr(maps, "libleakscope"));
    kill(subject->pid, SIGUSR1);
    cli_finish(run);
    cli_assert_contains(run->err, "Attached to process");
}

static void kill_leakscope(CliRun *run)
{
    g_subprocess_force_exit(run->cli);
    g_subprocess_wait(run->cli, NULL, NULL);
    g_autofree char *report = g_build_filename(run->folder, "report.json", NULL);
    unlink(report);
    cli_finish(run);
}

/* Its only thread must not be borrowed. The refusal itself would take ten seconds. */
static void test_unfit(gconstpointer command)
{
    g_autoptr(Subject) subject = subject_start(command);
    g_usleep(G_USEC_PER_SEC / 10);
    g_autoptr(CliRun) run = cli_attach(NULL, subject->pid);
    g_usleep(G_USEC_PER_SEC / 2);
    g_autofree char *maps = ls_read_proc_file(subject->pid, subject->pid, "maps");
    g_assert_null(strstr(maps, "libleakscope"));
    g_assert_nonnull(g_subprocess_get_identifier(run->cli));
    kill_leakscope(run);
}

static void test_borrowed_thread_blocks(void)
{
    g_autoptr(Subject) subject = start("locker/hidden");
    g_autoptr(CliRun) run = cli_attach(NULL, subject->pid);
    cli_finish(run);
    cli_assert_contains(run->err, "did not finish");
    g_assert_cmpuint(ls_read_status_number(subject->pid, "TracerPid"), ==, 0);
    kill(subject->pid, SIGUSR1);
    order(subject, "ping");
    attach_briefly(subject, FALSE);
}

static int find_tracer(int pid)
{
    int thread = (int)ls_read_status_number(pid, "TracerPid");
    return thread ? (int)ls_read_status_number(thread, "Tgid") : 0;
}

/* Kills Leakscope some time after it has begun to hold the process, with or without its supervisor. */
static void attach_and_die(int pid, gboolean kills_supervisor, gulong delay)
{
    g_autoptr(CliRun) run = cli_attach(ARGS("--for", "0.01"), pid);
    int supervisor = 0;
    while (g_subprocess_get_identifier(run->cli) && !(supervisor = find_tracer(pid)))
        g_usleep(100);
    g_usleep(delay);
    if (supervisor && kills_supervisor && ls_thread_is_live(supervisor, supervisor))
        kill(supervisor, SIGKILL);
    kill_leakscope(run);
    while (supervisor && ls_thread_is_live(supervisor, supervisor))
        g_usleep(1000);
}

static void test_killed(gconstpointer name)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(name));
    gboolean is_service = g_str_has_prefix(name, "service");
    for (guint round = 0; round < count_rounds(); round++) {
        g_autoptr(Subject) subject = start(name);
        g_autofree char *before = is_service ? ask(subject, "state") : NULL;
        for (guint death = 0; death < 3; death++)
            attach_and_die(subject->pid, death != 1, g_rand_int_range(random, 0, LONGEST_DELAY_MICROSECONDS));
        if (is_service) {
            /* That fills its buffer, so the helper sees that it is alone, and leaves all but its detours. */
            order(subject, "churn");
            g_autofree char *alone = ask(subject, "state");
            gsize length = strstr(before, "code") - before;
            g_assert_cmpmem(alone, length, before, length);
        }
        attach_briefly(subject, is_service);
        g_autofree char *after = is_service ? ask(subject, "state") : NULL;
        g_assert_cmpstr(after, ==, before);
    }
}

static void test_paused(void)
{
    g_autoptr(Subject) subject = start("service");
    g_autofree char *before = ask(subject, "state");
    g_autoptr(CliRun) run = attach(subject->pid, NULL);
    g_subprocess_send_signal(run->cli, SIGSTOP);
    order(subject, "churn");
    g_subprocess_send_signal(run->cli, SIGCONT);
    cli_finish(run);
    cli_assert_contains(run->err, "was paused for so long");
    g_autofree char *after = ask(subject, "state");
    g_assert_cmpstr(after, ==, before);
}

static void add_each(const char *group, const char *const *names, GTestDataFunc test)
{
    for (; *names; names++) {
        g_autofree char *path = g_strconcat(group, *names, NULL);
        g_test_add_data_func(path, *names, test);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_each("/attach/busy/",
             ARGS("service/malloc", "service/dlopen", "service/fork", "service/threads", "loner/calculate",
                  "loner/malloc", "loner/sigsuspend", "loner/write", "loner/sleep", "loner/poll",
                  "loner/epoll_wait", "loner/sequence", "cramped"),
             test_busy);
    add_each("/attach/killed/", ARGS("service/idle", "service/malloc", "loner/calculate", "loner/sleep"),
             test_killed);
    add_each("/attach/waits/", ARGS("locker/loader", "locker/statistics", "locker/handler"),
             test_waits_for_lock);
    g_test_add_data_func("/attach/unfit/cramped", ARGS(PROGRAM("cramped"), "alone"), test_unfit);
    g_test_add_data_func("/attach/unfit/writing", ARGS(PROGRAM("loner"), "stuck"), test_unfit);
    g_test_add_data_func("/attach/unfit/writing-confined",
                         ARGS(PROGRAM("confine"), "9999", PROGRAM("loner"), "stuck"), test_unfit);
    g_test_add_func("/attach/blocks", test_borrowed_thread_blocks);
    g_test_add_func("/attach/paused", test_paused);
    return g_test_run();
}
