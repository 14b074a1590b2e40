/* No leak is invented: the programs of tests/verdicts, unrecorded, alive and as the kernel's cores. */
#include "subject.h"

typedef struct {
    const char *program, *argument;
    gboolean may_be_possible;
} Case;

static const Case cases[] = {
    {"as-signal-stack", NULL, TRUE},
    {"beyond-guard-page"},
    {"containers", "caught", TRUE},
    {"containers", "doubly-linked"},
    {"containers", "exception"},
    {"disguised", "past-the-end", TRUE},
    {"disguised", "tagged", TRUE},
    {"disguised", "unaligned", TRUE},
    {"gobject-private"},
    {"hash-maps"},
    {"idioms", "cookie"},
    {"idioms", "length"},
    {"idioms", "second-base", TRUE},
    {"in-epoll", NULL, TRUE},
    {"in-fiber", "allocated"},
    {"in-fiber", "mapped"},
    {"in-fiber", "nested"},
    {"in-global"},
    {"in-key"},
    {"in-mmap"},
    {"in-protected-block"},
    {"in-sbrk"},
    {"in-shared-memory"},
    {"in-signal-stack", "allocated"},
    {"in-signal-stack", "nested"},
    {"in-static-tls"},
    {"in-thread-result"},
    {"in-timer", NULL, TRUE},
    {"under-fiber", "setcontext"},
    {"under-fiber", "swapcontext"},
};

static void assert_nothing_lost(CliRun *run, gboolean may_be_possible)
{
    g_assert_nonnull(run->process);
    g_assert_cmpint(count_blocks(run, "reachable") + count_blocks(run, "possible"), >, 0);
    g_assert_cmpint(count_blocks(run, "lost"), ==, 0);
    if (!may_be_possible)
        cli_assert_clean(run->process);
    cli_run_free(run);
}

static void test_root(gconstpointer data)
{
    const Case *test = data;
    if (!g_file_test(subject_path(test->program), G_FILE_TEST_EXISTS)) {
        g_test_skip("Its compiler is not installed");
        return;
    }
    g_autofree char *preload = g_strconcat("LD_PRELOAD=", subject_path("wait-at-exit.so"), NULL);
    g_autoptr(Subject) subject =
        subject_start(ARGS("env", preload, subject_path(test->program), "held", test->argument));
    assert_nothing_lost(check_pid(subject->pid), test->may_be_possible);
    if (subject_dump(subject))
        assert_nothing_lost(check_core("core"), test->may_be_possible);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strjoin("/", "/roots", cases[i].program, cases[i].argument, NULL);
        scratch_add_data_test(path, test_root, &cases[i]);
    }
    return g_test_run();
}
