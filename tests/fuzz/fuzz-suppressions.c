/* Any bytes are either refused with a message, or give rules that can be matched. Any bytes as a function's
 * name give a written rule that hides that function's leak. */
#include "support/made-up.h"
#include "suppress/suppressions.h"

int LLVMFuzzerTestOneInput(const guint8 *data, gsize size);

static void check_written_rule(LsSymbols *symbols, const GPtrArray *frames, const char *name)
{
    LsFrame *innermost = g_ptr_array_index(frames, 0);
    innermost->function = innermost->symbol = name;
    g_autoptr(LsBlame) blame = ls_blame_new(symbols, NULL);
    g_autofree char *rule = ls_suppression_write(symbols, blame, frames, LS_CALL_MALLOC);
    g_autoptr(LsSuppressions) set = ls_suppressions_new();
    g_assert_true(ls_suppressions_add_text(set, "written.supp", rule, strlen(rule), NULL));
    g_assert_nonnull(ls_suppressions_match(set, symbols, frames, LS_CALL_MALLOC, LS_VERDICT_LOST));
}

int LLVMFuzzerTestOneInput(const guint8 *data, gsize size)
{
    g_autoptr(LsSnapshot) snapshot = made_up_snapshot();
    LsProcess *process = made_up_process(snapshot, "server");
    LsStackId stack = made_up_stack(
        snapshot, process, "main@/src/main.c:9 > Cache::fill(int) > ?@@/lib/libz.so.1 > parse@http.c:118");
    g_autoptr(GPtrArray) frames = ls_stack_frames(snapshot->symbols, process->stacks, stack);

    g_autoptr(LsSuppressions) set = ls_suppressions_new();
    g_autoptr(GError) error = NULL;
    if (!ls_suppressions_add_text(set, "fuzz.supp", (const char *)data, size, &error))
        g_assert_true(g_str_has_prefix(error->message, "fuzz.supp:"));
    for (LsCall call = 0; call < LS_N_CALLS; call++)
        ls_suppressions_match(set, snapshot->symbols, frames, call, LS_VERDICT_LOST);

    g_autofree char *name = g_strndup((const char *)data, size);
    check_written_rule(snapshot->symbols, frames, name);
    return 0;
}
