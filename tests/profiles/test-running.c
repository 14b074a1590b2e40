/* What only the window can ask of a running program, through the session that it uses. */
#include "record/session.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    LsSession *session;
    char *folder;
    int orders, answers;
} Run;

static char *make_pipe(const Run *run, const char *name, int *descriptor)
{
    char *path = g_build_filename(run->folder, name, NULL);
    g_assert_no_errno(mkfifo(path, 0600));
    g_assert_no_errno(*descriptor = open(path, O_RDWR | O_CLOEXEC));
    return path;
}

static Run start(LsProfile profile, const char *script, const char *program)
{
    Run run = {.folder = g_dir_make_tmp(NULL, NULL)};
    g_autofree char *orders = make_pipe(&run, "orders", &run.orders);
    g_autofree char *answers = make_pipe(&run, "answers", &run.answers);
    g_autoptr(LsRunOptions) options = ls_run_options_new();
    options->command =
        g_strdupv((char **)(const char *[]){"sh", "-c", script, program, orders, answers, NULL});
    options->profile = profile;
    run.session = ls_session_start(options, NULL);
    g_assert_nonnull(run.session);
    return run;
}

static void finish(Run *run)
{
    close(run->orders);
    while (!ls_session_is_finished(run->session))
        g_main_context_iteration(NULL, TRUE);
    close(run->answers);
    for (int i = 0; i < 2; i++) {
        g_autofree char *path = g_build_filename(run->folder, i ? "orders" : "answers", NULL);
        g_assert_no_errno(g_unlink(path));
    }
    g_assert_no_errno(g_rmdir(run->folder));
    g_free(run->folder);
    g_object_unref(run->session);
}

static const LsProcess *last_process(const LsSnapshot *snapshot)
{
    return g_ptr_array_index(snapshot->processes, snapshot->processes->len - 1);
}

/* Has `steps` take one. Returns all its samples or accesses so far. */
static guint64 step(const Run *run)
{
    char letter = 'a';
    g_assert_cmpint(write(run->orders, &letter, 1), ==, 1);
    g_assert_cmpint(read(run->answers, &letter, 1), ==, 1);
    g_autoptr(LsSnapshot) snapshot = ls_session_snapshot(run->session);
    const LsProcess *process = last_process(snapshot);
    guint64 sum = process->status.samples;
    for (guint i = 0; i < process->accesses->len; i++)
        sum += g_array_index(process->accesses, LsAccess, i).accesses;
    return sum;
}

static void test_pause_and_reset_samples(void)
{
    Run run = start(LS_PROFILE_CYCLES, "exec \"$0\" \"$1\" \"$2\"", PROGRAMS "steps");
    g_assert_cmpuint(step(&run), >, 0);
    ls_session_set_paused(run.session, TRUE);
    guint64 at_pause = step(&run);
    g_assert_cmpuint(step(&run), ==, at_pause);
    ls_session_reset_counters(run.session);
    g_assert_cmpuint(step(&run), ==, 0);
    ls_session_set_paused(run.session, FALSE);
    g_assert_cmpuint(step(&run), >, 0);
    finish(&run);
}

static void test_reset_accesses(void)
{
    Run run = start(LS_PROFILE_ACCESS, "exec \"$0\" \"$1\" \"$2\"", PROGRAMS "steps");
    guint64 first = step(&run);
    g_assert_cmpuint(step(&run), ==, first + 100);
    ls_session_reset_counters(run.session);
    g_assert_cmpuint(step(&run), ==, 100);
    finish(&run);
}

/* The functions of waits.c in a whole stack, innermost first. */
static char *describe_stack(const LsSnapshot *snapshot, const LsProcess *process, LsStackId stack)
{
    g_autoptr(GPtrArray) frames = ls_stack_frames(snapshot->symbols, process->stacks, stack);
    GString *text = g_string_new(ls_stack_is_cut(process->stacks, stack) ? "cut" : "");
    for (guint i = 0; i < frames->len; i++) {
        const LsFrame *frame = g_ptr_array_index(frames, i);
        if (frame->file && g_str_has_suffix(frame->file, "waits.c"))
            g_string_append_printf(text, "%s ", frame->function);
    }
    return g_string_free(text, FALSE);
}

/* The first of `wanted` at which no thread has been seen for a tenth of a second, or NULL. */
static const char *find_missing(LsSession *session, const char *const *wanted)
{
    g_autoptr(LsSnapshot) snapshot = ls_session_snapshot(session);
    const LsProcess *process = last_process(snapshot);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < process->buckets->len; i++) {
        const LsBucket *bucket = &g_array_index(process->buckets, LsBucket, i);
        if (bucket->samples >= 100)
            g_hash_table_add(seen, describe_stack(snapshot, process, bucket->stack));
    }
    while (*wanted && g_hash_table_contains(seen, *wanted))
        wanted++;
    return *wanted;
}

static void test_blocked_stacks(gconstpointer program)
{
    static const char *const wanted[] = {
        "main ",
        "in_poll run ",
        "past_alloca run ",
        "in_realigned_frame run ",
        "in_handler raises run ",
        "in_deadlock run ",
        NULL,
    };
    Run run = start(LS_PROFILE_TIME, "exec \"$0\" <\"$1\"", program);
    gint64 deadline = g_get_monotonic_time() + 60 * G_TIME_SPAN_SECOND;
    while (find_missing(run.session, wanted) && g_get_monotonic_time() < deadline)
        g_usleep(50 * G_TIME_SPAN_MILLISECOND);
    g_assert_cmpstr(find_missing(run.session, wanted), ==, NULL);
    finish(&run);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/running/pause-and-reset-samples", test_pause_and_reset_samples);
    g_test_add_func("/running/reset-accesses", test_reset_accesses);
    g_test_add_data_func("/running/blocked/optimized", PROGRAMS "waits", test_blocked_stacks);
    g_test_add_data_func("/running/blocked/unoptimized", PROGRAMS "waits-O0", test_blocked_stacks);
    g_test_add_data_func("/running/blocked/frame-pointers", PROGRAMS "waits-frame-pointers",
                         test_blocked_stacks);
    return g_test_run();
}
