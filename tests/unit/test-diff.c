#include "analysis/diff.h"
#include "support/made-up.h"

typedef struct {
    const char *stack;
    guint64 bytes;
} Loss;

#define RUN(...) make_run((const Loss[]){__VA_ARGS__, {NULL}})

static LsSnapshot *make_run(const Loss *losses)
{
    LsSnapshot *snapshot = made_up_snapshot();
    LsProcess *process = made_up_process(snapshot, "demo");
    made_up_check(process);
    for (; losses->stack; losses++) {
        LsStackId stack = made_up_stack(snapshot, process, losses->stack);
        made_up_bucket(process, stack, losses->bytes, 1);
        made_up_leak(process, LS_VERDICT_LOST, stack, losses->bytes, 1);
    }
    return snapshot;
}

static void assert_leaks(LsSnapshot *old_run, LsSnapshot *new_run, const char *expected, const char *summary)
{
    g_autoptr(LsDiff) diff = ls_diff_new(old_run, new_run, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < diff->leaks->len; i++) {
        const LsDiffEntry *entry = &g_array_index(diff->leaks, LsDiffEntry, i);
        g_string_append_printf(text, "%s %s %lu>%lu;", ls_change_name(entry->change), entry->function,
                               entry->before.lost.bytes, entry->after.lost.bytes);
    }
    g_assert_cmpstr(text->str, ==, expected);
    g_autofree char *sentence = ls_diff_summary(diff);
    g_assert_cmpstr(sentence, ==, summary);
}

static void test_every_change(void)
{
    g_autoptr(LsSnapshot) old_run =
        RUN({"main > same", 5}, {"main > grows", 10}, {"main > gone", 7}, {"main > less", 9});
    g_autoptr(LsSnapshot) new_run =
        RUN({"main > same", 5}, {"main > grows", 30}, {"main > born", 1}, {"main > less", 2});
    assert_leaks(old_run, new_run,
                 "New born 0>1;Grown grows 10>30;Shrunk less 9>2;Fixed gone 7>0;Unchanged same 5>5;",
                 "2 leaks are new or have grown, by 21 bytes.");
    g_autoptr(LsDiff) diff = ls_diff_new(old_run, new_run, NULL);
    g_assert_cmpuint(diff->sites->len, ==, 4);
    g_assert_cmpstr(g_array_index(diff->sites, LsDiffEntry, 0).function, ==, "grows");
    g_assert_cmpuint(diff->after.peak_bytes, ==, 38);
}

static void test_survives_a_rebuild(void)
{
    g_autoptr(LsSnapshot) old_run =
        RUN({"start@?@/usr/lib/libc.so > main@a.c:1 > walk@a.c:5 > walk@a.c:5 > make@a.c:9", 8});
    g_autoptr(LsSnapshot) new_run =
        RUN({"begin@?@/usr/lib/libc.so > main@b.c:4 > walk@b.c:7 > +make@b.c:12", 8});
    assert_leaks(old_run, new_run, "Unchanged make 8>8;", "No leak is new or has grown.");
}

static void test_a_fix_hides_no_new_leak(void)
{
    g_autoptr(LsSnapshot) old_run = RUN({"main > load > make", 80});
    g_autoptr(LsSnapshot) new_run = RUN({"main > save > make", 8});
    assert_leaks(old_run, new_run, "New make 0>8;Fixed make 80>0;",
                 "1 leak is new or has grown, by 8 bytes.");
}

static void test_unchecked_run_fixes_nothing(void)
{
    g_autoptr(LsSnapshot) checked = RUN({"main > make", 8});
    g_autoptr(LsSnapshot) unchecked = made_up_snapshot();
    made_up_check(made_up_process(unchecked, "demo"))->complete = FALSE;
    assert_leaks(checked, unchecked, "", "The new run was not fully checked, so it may have new leaks.");
    assert_leaks(unchecked, checked, "New make 0>8;",
                 "The old run was not fully checked, so the leaks that look new may be old.");
}

static void test_bystanders_do_not_count(void)
{
    g_autoptr(LsSnapshot) old_run = RUN({"main > make", 8});
    g_autoptr(LsSnapshot) new_run = RUN({"main > make", 8});
    LsProcess *tool = made_up_process(new_run, "sort");
    tool->status.bystander = TRUE;
    made_up_check(tool);
    made_up_leak(tool, LS_VERDICT_LOST, made_up_stack(new_run, tool, "sort"), 48, 1);
    assert_leaks(old_run, new_run, "Unchanged make 8>8;", "No leak is new or has grown.");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/diff/every-change", test_every_change);
    g_test_add_func("/diff/survives-a-rebuild", test_survives_a_rebuild);
    g_test_add_func("/diff/a-fix-hides-no-new-leak", test_a_fix_hides_no_new_leak);
    g_test_add_func("/diff/unchecked-run-fixes-nothing", test_unchecked_run_fixes_nothing);
    g_test_add_func("/diff/bystanders-do-not-count", test_bystanders_do_not_count);
    return g_test_run();
}
