#include "analysis/main-process.h"
#include "support/made-up.h"

static void test_program_before_its_wrapper(gconstpointer leak_check)
{
    g_autoptr(LsSnapshot) snapshot = made_up_snapshot();
    snapshot->leak_check = GPOINTER_TO_INT(leak_check);
    LsProcess *wrapper = made_up_process(snapshot, "timeout 5 server");
    LsProcess *server = made_up_process(snapshot, "server");
    g_free(wrapper->executable);
    wrapper->executable = g_strdup("/usr/bin/timeout");
    made_up_bucket(server, made_up_stack(snapshot, server, "main"), 4000, 4);
    if (snapshot->leak_check) {
        made_up_check(wrapper);
        made_up_check(server);
    }
    g_autoptr(LsBlame) blame = ls_blame_new(snapshot->symbols, NULL);
    g_assert_cmpuint(ls_pick_main_process(snapshot, blame)->status.id, ==, server->status.id);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/main-process/with-checks", GINT_TO_POINTER(TRUE), test_program_before_its_wrapper);
    g_test_add_data_func("/main-process/without-checks", NULL, test_program_before_its_wrapper);
    return g_test_run();
}
