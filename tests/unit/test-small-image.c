/* The quick image of a small process, against the kernel's details. */
#include "process/live-image.h"
#include "process/small-image.h"

#include <gio/gio.h>
#include <sys/wait.h>

/* Returns it stopped, once it has run `script` up to its first line of output. */
static GSubprocess *start_shell(const char *script, int *pid)
{
    GSubprocess *shell = g_subprocess_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE,
                                          NULL, "sh", "-c", script, NULL);
    char byte;
    g_assert_cmpint(g_input_stream_read(g_subprocess_get_stdout_pipe(shell), &byte, 1, NULL, NULL), ==, 1);
    *pid = (int)g_ascii_strtoll(g_subprocess_get_identifier(shell), NULL, 10);
    g_assert_no_errno(kill(*pid, SIGSTOP));
    g_assert_no_errno(waitid(P_PID, *pid, &(siginfo_t){0}, WSTOPPED | WNOWAIT));
    return shell;
}

static void assert_same_pages(const LsImage *small, const LsImage *live, LsRange range)
{
    LsPageWalk quick = {small, range, LS_PAGES_WRITTEN}, slow = {live, range, LS_PAGES_WRITTEN};
    for (gboolean has_more = TRUE; has_more;) {
        has_more = ls_page_walk_next(&slow);
        g_assert_cmpint(ls_page_walk_next(&quick), ==, has_more);
        g_assert_cmpmem(&quick.run, sizeof quick.run, &slow.run, sizeof slow.run);
    }
}

static void test_agrees(void)
{
    int pid;
    g_autoptr(GSubprocess) shell = start_shell("echo; read line", &pid);
    g_autoptr(LsImage) live = ls_live_image_open(pid, NULL, NULL);
    g_autoptr(LsImage) small = ls_small_image_try(ls_live_image_open(pid, NULL, NULL));
    g_assert_true(small->class != live->class);
    g_autoptr(GArray) details = ls_image_list_mappings(live), mappings = ls_image_list_mappings(small);
    g_assert_cmpuint(mappings->len, ==, details->len);
    for (guint i = 0; i < details->len; i++) {
        const LsMapping *wanted = &g_array_index(details, LsMapping, i),
                        *found = &g_array_index(mappings, LsMapping, i);
        g_assert_cmpuint(found->range.start, ==, wanted->range.start);
        g_assert_cmpint(found->is_device, ==, wanted->is_device);
        /* The page of zeroes counts in one and not in the other. */
        g_assert_cmpuint(found->written_bytes, >=, wanted->written_bytes);
        g_assert_cmpuint(found->resident_bytes - wanted->resident_bytes, ==,
                         found->written_bytes - wanted->written_bytes);
        if (!wanted->is_device)
            assert_same_pages(small, live, wanted->range);
    }
    g_assert_false(ls_image_is_gone(small));
    g_subprocess_force_exit(shell);
    g_subprocess_wait(shell, NULL, NULL);
    g_assert_true(ls_image_is_gone(small));
}

static void test_declines(gconstpointer mapping)
{
    g_autofree char *script = g_strdup_printf(
        "exec /usr/bin/python3 -ISc 'import mmap; m = mmap.mmap(%s); print(flush=True); input()'",
        (const char *)mapping);
    int pid;
    g_autoptr(GSubprocess) python = start_shell(script, &pid);
    LsImage *live = ls_live_image_open(pid, NULL, NULL);
    g_autoptr(LsImage) image = ls_small_image_try(live);
    g_assert_true(image == live);
    /* The signal is sent by another thread, which a program that ends at once would never run. */
    g_subprocess_force_exit(python);
    g_subprocess_wait(python, NULL, NULL);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/small-image/agrees", test_agrees);
    g_test_add_data_func("/small-image/declines/shared", "-1, 4096", test_declines);
    g_test_add_data_func("/small-image/declines/large", "-1, 1 << 27, mmap.MAP_PRIVATE", test_declines);
    return g_test_run();
}
