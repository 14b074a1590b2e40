#include "base/error.h"
#include "support/made-up.h"
#include "suppress/suppression-reader.h"
#include "suppress/suppressions.h"

#define SERVER                                                                                               \
    "main@/src/main.c:9 > serve@/src/server.c:77 > parse@/src/http.c:118 > "                                 \
    "g_malloc@@/usr/lib/libglib.so.0"
#define GLIB "@@/usr/lib/libglib-2.0.so.0"
#define LIBC "@@/usr/lib/libc.so.6"
#define RULE(lines) "{\nrule\nMemcheck:Leak\n" lines "\n}\n"

typedef struct {
    LsSnapshot *snapshot;
    GPtrArray *frames;
} Stack;

static void clear_stack(Stack *stack)
{
    ls_snapshot_unref(stack->snapshot);
    g_ptr_array_unref(stack->frames);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stack, clear_stack)

static Stack make_stack(const char *text)
{
    LsSnapshot *snapshot = made_up_snapshot();
    LsProcess *process = made_up_process(snapshot, "server");
    LsStackId stack = made_up_stack(snapshot, process, text);
    return (Stack){snapshot, ls_stack_frames(snapshot->symbols, process->stacks, stack)};
}

static gboolean set_hides(LsSuppressions *set, const char *stack_text, LsCall call, LsVerdict verdict)
{
    g_auto(Stack) stack = make_stack(stack_text);
    return ls_suppressions_match(set, stack.snapshot->symbols, stack.frames, call, verdict) != NULL;
}

static gboolean hides_call(const char *rules, const char *stack_text, LsCall call, LsVerdict verdict)
{
    g_autoptr(LsSuppressions) set = ls_suppressions_new();
    g_autoptr(GError) error = NULL;
    ls_suppressions_add_text(set, "my.supp", rules, strlen(rules), &error);
    g_assert_no_error(error);
    return set_hides(set, stack_text, call, verdict);
}

static gboolean hides(const char *rules, const char *stack_text)
{
    return hides_call(rules, stack_text, LS_CALL_MALLOC, LS_VERDICT_LOST);
}

static void test_sanitizer_syntax(void)
{
    g_assert_true(hides("leak:serve", SERVER));
    g_assert_true(hides("leak:ars", SERVER));
    g_assert_true(hides("leak:^parse$", SERVER));
    g_assert_true(hides("leak:p*e", SERVER));
    g_assert_true(hides("leak:http.c", SERVER));
    g_assert_true(hides("leak:libglib.so", SERVER));
    g_assert_true(hides("leak:^Cache::fill$", "main > Cache::fill(int)"));
    g_assert_false(hides("leak:^ars", SERVER));
    g_assert_false(hides("leak:pars$", SERVER));
    g_assert_false(hides("leak:other", SERVER));
    g_assert_false(hides("race:serve", SERVER));
    g_assert_false(hides_call("leak:^malloc$", SERVER, LS_CALL_REALLOC, LS_VERDICT_LOST));
}

static void test_valgrind_frames(void)
{
    g_assert_true(hides(RULE("fun:malloc\nfun:g_malloc\nfun:parse"), SERVER));
    g_assert_true(hides(RULE("fun:*alloc\nobj:/usr/lib*/libglib.so.?\nsrc:http.c:118"), SERVER));
    g_assert_true(hides(RULE("obj:*/vgpreload_memcheck*.so\n...\nfun:serve\n...\nfun:main\n..."), SERVER));
    g_assert_true(hides(RULE("fun:malloc\nfun:fopen@@GLIBC_2.2.5"), "main > fopen"));
    g_assert_true(hides(RULE("fun:malloc\nobj:/usr/lib/libz.so*"), "main > ?@@/lib/libz.so.1"));
    g_assert_true(hides(RULE("...\nfun:a\nfun:b"), "b > a > a > a"));
    g_assert_false(hides(RULE("fun:g_malloc"), SERVER));
    g_assert_false(hides(RULE("fun:calloc\n...\nfun:parse"), SERVER));
    g_assert_false(hides(RULE("fun:malloc\nfun:parse"), SERVER));
    g_assert_false(hides(RULE("...\nfun:pars"), SERVER));
    g_assert_false(hides(RULE("...\nsrc:http.c:119"), SERVER));
    g_assert_false(hides(RULE("...\nfun:main\nobj:*"), SERVER));
}

static void test_allocation_function(void)
{
    g_assert_true(hides_call(RULE("fun:_Znam\nfun:f"), "f", LS_CALL_NEW_ARRAY, LS_VERDICT_LOST));
    g_assert_false(hides_call(RULE("fun:_Znam\nfun:f"), "f", LS_CALL_NEW, LS_VERDICT_LOST));
    g_assert_true(hides_call(RULE("fun:malloc\nfun:realloc\nfun:f"), "f", LS_CALL_REALLOC, LS_VERDICT_LOST));
    g_assert_false(hides_call(RULE("fun:malloc\nfun:f"), "f", LS_CALL_REALLOC, LS_VERDICT_LOST));
    g_assert_true(
        hides_call(RULE("fun:memalign\nfun:posix_memalign\nfun:f"), "f", LS_CALL_ALIGNED, LS_VERDICT_LOST));
}

static void test_operator_new(void)
{
    const char *single = "main > f > operator new(unsigned long)@@/usr/lib/libstdc++.so.6";
    g_assert_true(hides(RULE("fun:_Znwm\nfun:f"), single));
    g_assert_true(hides("leak:operator new", single));
    g_assert_false(hides(RULE("fun:malloc\n...\nfun:f"), single));
    g_assert_true(hides(RULE("fun:_Znam\nfun:f"), single));
    g_assert_true(
        hides(RULE("fun:_Znam\nfun:f"), "f > operator new[](unsigned long) > operator new(unsigned long)"));
}

static void test_thread_start(void)
{
    const char *rule = RULE("fun:malloc\nfun:work\nfun:start_thread\nfun:clone");
    g_assert_true(hides(rule, "clone3" LIBC " > start_thread" LIBC " > work"));
    g_assert_true(hides(rule, "?" LIBC " > ?" LIBC " > work"));
    g_assert_false(hides(rule, "main > ?" LIBC " > ?" LIBC " > work"));
}

static void test_trailing_comments(void)
{
    g_assert_true(hides("leak:parse # see bug 12", SERVER));
    g_assert_true(hides("leak:^parse$\t#12", SERVER));
    g_assert_true(hides("leak:parse#theirs", SERVER));
    g_assert_true(hides("leak:src/http.c // theirs", SERVER));
    g_assert_true(
        hides("{ # a\nbug #12\nMemcheck:Leak # b\nmatch-leak-kinds: all # c\nfun:malloc # d\n... # e\n"
              "src:http.c:118 # f\n} # g",
              SERVER));
    g_assert_true(hides("leak:{lambda()#2}", "f()::{lambda()#2}::operator()()"));
    g_assert_false(hides("leak:{lambda()#2}", "f()::{lambda()#1}::operator()()"));
    g_assert_true(hides(RULE("...\nobj:/opt/try #2/a.so # mine"), "f@@/opt/try #2/a.so"));
}

static void test_defaults_spare_callbacks(void)
{
    g_autoptr(LsSuppressions) set = ls_suppressions_new();
    ls_suppressions_add_defaults(set);
    g_assert_true(set_hides(set, "main > g_quark_from_string" GLIB " > ?" GLIB " > g_malloc" GLIB,
                            LS_CALL_MALLOC, LS_VERDICT_LOST));
    g_assert_false(set_hides(set, "main > g_quark_from_string" GLIB " > mine > g_malloc" GLIB, LS_CALL_MALLOC,
                             LS_VERDICT_LOST));
    g_assert_false(set_hides(set, "main > g_quark_from_string" GLIB " > mine@@/usr/bin/tool > g_malloc" GLIB,
                             LS_CALL_MALLOC, LS_VERDICT_LOST));
}

static void test_kinds(void)
{
    const char *rule = RULE("match-leak-kinds: possible, indirect\nfun:malloc");
    g_assert_true(hides_call(rule, SERVER, LS_CALL_MALLOC, LS_VERDICT_POSSIBLE));
    g_assert_true(hides_call(rule, SERVER, LS_CALL_MALLOC, LS_VERDICT_INDIRECT));
    g_assert_false(hides(rule, SERVER));
    g_assert_true(hides(RULE("match-leak-kinds:all\nfun:malloc"), SERVER));
    g_assert_false(hides(RULE("match-leak-kinds:none\nfun:malloc"), SERVER));
    g_assert_false(
        hides("{\na\nHelgrind:Race\nfun:malloc\n}\n{\nb\nMemcheck:Param\nwrite(buf)\nfun:malloc\n}", SERVER));
}

static void test_as_people_save_it(void)
{
    g_assert_true(hides("\xef\xbb\xbf# mine\r\n\r\n  leak : parse \t\r\n", SERVER));
    g_assert_true(
        hides("\xef\xbb\xbf{ \r\n\tname\r\n\r\n memcheck:leak\r\n # why\r\n fun: malloc \r\n}", SERVER));
    g_assert_true(hides("leak:other\rleak:parse\r", SERVER));
}

static void assert_refused(const char *text, gsize length, const char *message)
{
    g_autoptr(LsSuppressions) set = ls_suppressions_new();
    g_autoptr(GError) error = NULL;
    g_assert_false(ls_suppressions_add_text(set, "my.supp", text, length, &error));
    g_assert_error(error, LS_ERROR, LS_ERROR_INVALID_INPUT);
    if (!g_pattern_match_simple(message, error->message))
        g_assert_cmpstr(error->message, ==, message);
    g_assert_false(set_hides(set, SERVER, LS_CALL_MALLOC, LS_VERDICT_LOST));
}

static void test_bad_lines(void)
{
    static const char *const cases[][2] = {
        {"leak:parse\r\n\r\nlaek:serve\r\n", "my.supp:3: Expected “leak:PATTERN”*"},
        {"leak:parse\nleak:", "my.supp:2: “leak:” needs*"},
        {"\n{\nname\nMemcheck:Leak\nfun:malloc\n", "my.supp:2: *never closed*"},
        {"{\nname\nMemcheck:Cond\nfun:f\n" RULE("fun:malloc"), "my.supp:1: *never closed*"},
        {"{\nMemcheck:Leak\nfun:malloc\n}", "my.supp:3: Expected a kind*"},
        {"{\nname\nMemcheck:Leek\nfun:malloc\n}", "my.supp:3: Memcheck has no such kind*"},
        {RULE("fun:malloc\nparse"), "my.supp:5: Expected “fun:NAME”*"},
        {RULE("match-leak-kinds: lost\nfun:malloc"), "my.supp:4: The kinds of leak*"},
        {RULE("..."), "my.supp:1: A rule needs*"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(cases[i][0], strlen(cases[i][0]), cases[i][1]);
    assert_refused("\xff\xfel\0e\0", 6, "my.supp:1: *UTF-16*");
}

static void test_limits(void)
{
    g_autofree char *long_line = g_strnfill(LS_LONGEST_SUPPRESSION_LINE + 1, 'x');
    assert_refused(long_line, strlen(long_line), "my.supp:1: *16 KiB*");

    g_autoptr(GString) deep = g_string_new("{\nname\nMemcheck:Leak\n");
    for (int i = 0; i <= LS_MOST_SUPPRESSION_STEPS; i++)
        g_string_append(deep, "fun:f\n");
    assert_refused(deep->str, deep->len, "my.supp:1028: *1,024 frames*");

    g_autoptr(LsSuppressions) set = ls_suppressions_new();
    g_autoptr(GError) error = NULL;
    g_assert_false(ls_suppressions_add_file(set, "/dev/zero", &error));
    g_assert_nonnull(strstr(error->message, "8 MiB"));
    g_clear_error(&error);
    g_assert_false(ls_suppressions_add_file(set, "/", &error));
    g_assert_nonnull(strstr(error->message, "Is a directory"));
}

/* A matcher that backtracks over every gap or star would never finish. */
static void test_many_wildcards(void)
{
    g_autoptr(GString) gaps = g_string_new("{\nname\nMemcheck:Leak\n");
    g_autoptr(GString) stars = g_string_new("leak:");
    g_autoptr(GString) stack = g_string_new("main");
    for (int i = 0; i < 100; i++) {
        g_string_append(gaps, "...\nfun:a\n");
        g_string_append(stars, "a*");
        g_string_append(stack, " > a > a > a");
    }
    g_autofree char *name = g_strnfill(300, 'a');
    g_assert_false(hides(g_string_append(gaps, "fun:b\n}")->str, stack->str));
    g_assert_false(hides(g_string_append(stars, "b")->str, name));
}

static void test_debian_files(void)
{
    g_autoptr(LsSuppressions) set = ls_suppressions_new();
    g_autoptr(GError) error = NULL;
    ls_suppressions_add_file(set, "/usr/share/glib-2.0/valgrind/glib.supp", &error);
    g_assert_no_error(error);
    ls_suppressions_add_file(set, "/usr/share/gtk-3.0/valgrind/gtk.supp", &error);
    g_assert_no_error(error);
    ls_suppressions_add_file(set, "/usr/libexec/valgrind/default.supp", &error);
    g_assert_no_error(error);
    g_assert_true(
        set_hides(set, "main > g_type_register_static > g_malloc", LS_CALL_MALLOC, LS_VERDICT_POSSIBLE));
    g_assert_false(set_hides(set, SERVER, LS_CALL_MALLOC, LS_VERDICT_LOST));
}

static char *write_rule(const char *stack_text)
{
    g_auto(Stack) stack = make_stack(stack_text);
    g_autoptr(LsBlame) blame = ls_blame_new(stack.snapshot->symbols, NULL);
    return ls_suppression_write(stack.snapshot->symbols, blame, stack.frames, LS_CALL_MALLOC);
}

static void test_written_rule(void)
{
    g_autofree char *rule = write_rule("start > main > parse > ?@@/usr/lib/libz.so.1");
    g_assert_cmpstr(rule, ==,
                    "{\n   leak in parse\n   Memcheck:Leak\n   fun:malloc\n   obj:*/libz.so.1\n   fun:parse\n"
                    "   fun:main\n}\n");
    g_assert_false(hides(rule, "start > main > other > parse > ?@@/usr/lib/libz.so.1"));

    g_autoptr(GString) deep = g_string_new("main");
    for (int i = 0; i < 2 * LS_MOST_SUPPRESSION_STEPS; i++)
        g_string_append(deep, " > walk@@/usr/lib/libxml.so");
    const char *stacks[] = {SERVER, "f > operator new(unsigned long)", "main > " MADE_UP_HOSTILE_NAME,
                            deep->str};
    for (gsize i = 0; i < G_N_ELEMENTS(stacks); i++) {
        g_autofree char *written = write_rule(stacks[i]);
        g_assert_true(g_utf8_validate(written, -1, NULL));
        g_assert_true(hides(written, stacks[i]));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/suppressions/sanitizer-syntax", test_sanitizer_syntax);
    g_test_add_func("/suppressions/valgrind-frames", test_valgrind_frames);
    g_test_add_func("/suppressions/allocation-function", test_allocation_function);
    g_test_add_func("/suppressions/operator-new", test_operator_new);
    g_test_add_func("/suppressions/thread-start", test_thread_start);
    g_test_add_func("/suppressions/trailing-comments", test_trailing_comments);
    g_test_add_func("/suppressions/defaults-spare-callbacks", test_defaults_spare_callbacks);
    g_test_add_func("/suppressions/kinds", test_kinds);
    g_test_add_func("/suppressions/as-people-save-it", test_as_people_save_it);
    g_test_add_func("/suppressions/bad-lines", test_bad_lines);
    g_test_add_func("/suppressions/limits", test_limits);
    g_test_add_func("/suppressions/many-wildcards", test_many_wildcards);
    g_test_add_func("/suppressions/debian-files", test_debian_files);
    g_test_add_func("/suppressions/written-rule", test_written_rule);
    return g_test_run();
}
