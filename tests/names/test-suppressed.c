/* Suppressions, through the real CLI. */
#include "support/cli-run.h"
#include "support/workshop.h"

#define BUILD "gcc -g \"$PROGRAMS/leaks.c\" -o p"
#define BUILD_VARIETY "g++ -g \"$PROGRAMS/variety.cpp\" -lz -o p"

static CliRun *run_with_rules(const char *rules)
{
    g_assert_true(g_file_set_contents("my.supp", rules, -1, NULL));
    return cli_run(ARGS("--suppressions", "my.supp"), ARGS("./p"));
}

static void test_hides_one_leak(gconstpointer rules)
{
    workshop_run(BUILD);
    g_autoptr(CliRun) run = run_with_rules(rules);
    cli_assert_status(run, 23);
    cli_assert_total(run->process, "lost", 101, 1);
    cli_assert_total(run->process, "suppressed", 6, 1);
}

static void test_hides_what_it_holds(gconstpointer unused)
{
    workshop_run("g++ -g \"$PROGRAMS/leaks.cpp\" -o p");
    g_autoptr(CliRun) run = run_with_rules("{\nvector\nMemcheck:Leak\nfun:_Znwm\nsrc:leaks.cpp\n}");
    cli_assert_status(run, 0);
    cli_assert_clean(run->process);
    cli_assert_total(run->process, "suppressed", 124, 2);
}

static const struct {
    const char *name, *build;
} builds[] = {
    {"c", BUILD},
    {"stripped", BUILD " -s"},
    {"lto", BUILD " -O2 -flto"},
    {"clang", "clang -O2 -gdwarf-4 \"$PROGRAMS/leaks.c\" -o p"},
    {"c++", "g++ -O2 -g \"$PROGRAMS/leaks.cpp\" -o p"},
    {"clang++", "clang++ -O2 -gdwarf-4 \"$PROGRAMS/leaks.cpp\" -o p"},
    {"variety", BUILD_VARIETY},
    {"variety-optimised", BUILD_VARIETY " -O2"},
    {"variety-stripped", BUILD_VARIETY " -s"},
    {"variety-static-c++", BUILD_VARIETY " -static-libstdc++"},
    {"rust", "rustc -g \"$PROGRAMS/leaks.rs\" -o p"},
    {"rust-optimised", "rustc -g -O \"$PROGRAMS/leaks.rs\" -o p"},
};

static void test_written_by_valgrind(gconstpointer build)
{
    workshop_run(
        "%s; valgrind -q --leak-check=full --gen-suppressions=all --num-callers=24 --log-file=log ./p;"
        "sed -n '/^{$/,/^}$/p' log >my.supp",
        (const char *)build);
    g_autoptr(CliRun) plain = cli_run(NULL, ARGS("./p"));
    cli_assert_status(plain, 23);
    g_autoptr(CliRun) run = cli_run(ARGS("--suppressions", "my.supp"), ARGS("./p"));
    cli_assert_status(run, 0);
    g_assert_cmpint(cli_int(run->process, "checks.-1.totals.suppressed.blocks"), ==,
                    cli_int(plain->process, "checks.-1.totals.lost.blocks") +
                        cli_int(plain->process, "checks.-1.totals.indirect.blocks"));
}

static void test_new_and_new_array(gconstpointer unused)
{
    workshop_run(BUILD_VARIETY);
    g_autoptr(CliRun) array = run_with_rules("{\na\nMemcheck:Leak\nfun:_Znam\nfun:use_new\n}");
    cli_assert_total(array->process, "suppressed", 101, 1);
    g_autoptr(CliRun) single = run_with_rules("{\na\nMemcheck:Leak\nfun:_Znwm\nfun:use_new\n}");
    cli_assert_total(single->process, "suppressed", 8, 1);
}

/* The program's own operator must still serve new[]. */
static void test_replaced_new(gconstpointer unused)
{
    scratch_write("p.cpp", "#include <cstdlib>\n"
                           "static int calls;\n"
                           "void *operator new(std::size_t size) { calls++; return std::malloc(size); }\n"
                           "int main() { delete[] new char[3]; return calls == 1 ? 0 : 1; }\n");
    workshop_run("g++ p.cpp -o p");
    g_autoptr(CliRun) run = cli_run(NULL, ARGS("./p"));
    cli_assert_status(run, 0);
}

static void test_bad_line(gconstpointer unused)
{
    workshop_run("printf '#!/bin/sh\\ntouch started\\n' >p; chmod +x p");
    g_autoptr(CliRun) run = run_with_rules("leak:greet\n\ngreet\n");
    cli_assert_status(run, 125);
    cli_assert_contains(run->err, "my.supp:3: ");
    g_assert_false(g_file_test("started", G_FILE_TEST_EXISTS));
}

static void test_default_list(gconstpointer unused)
{
    workshop_run("gcc -g \"$PROGRAMS/gobjects.c\" $(pkg-config --cflags --libs gobject-2.0) -o p");
    g_autoptr(CliRun) run = cli_run(NULL, ARGS("./p"));
    cli_assert_total(run->process, "possible", 0, 0);
    g_assert_cmpint(cli_int(run->process, "checks.-1.totals.lost.blocks"), ==, 2);
    cli_assert_leak(run->process, "lost", 33, 1, "widget_class_init", "gobjects.c", 0);
    g_assert_nonnull(cli_search(run->process, "checks.-1.leaks", "site.function", "lose_widget"));

    g_autoptr(CliRun) plain = cli_run(ARGS("--no-default-suppressions"), ARGS("./p"));
    /* Newer versions of GLib pass their outgrown tables to __lsan_ignore_object. */
    gint64 ignored = cli_int(plain->process, "checks.-1.totals.suppressed.blocks");
    g_assert_true(!ignored ||
                  cli_search(plain->process, "checks.-1.leaks", "suppression", "ignored by the program"));
    g_assert_null(strstr(plain->err, "GLib: outgrown"));
    g_assert_cmpint(cli_int(plain->process, "checks.-1.totals.lost.blocks") + ignored, >, 2);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch_add_data_test("/suppressed/sanitizer-syntax", test_hides_one_leak, "leak:^greet$\r\n");
    scratch_add_data_test("/suppressed/valgrind-syntax", test_hides_one_leak,
                          "{\ngreeting\nMemcheck:Leak\nfun:malloc\nobj:/usr/lib*/libc.so*\nfun:greet\n}\n"
                          "{\nother kind\nMemcheck:Leak\nmatch-leak-kinds: possible\n...\nfun:parse\n}\n");
    scratch_add_data_test("/suppressed/what-it-holds", test_hides_what_it_holds, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(builds); i++) {
        g_autofree char *path = g_strconcat("/suppressed/written-by-valgrind/", builds[i].name, NULL);
        scratch_add_data_test(path, test_written_by_valgrind, builds[i].build);
    }
    scratch_add_data_test("/suppressed/new-and-new-array", test_new_and_new_array, NULL);
    scratch_add_data_test("/suppressed/replaced-new", test_replaced_new, NULL);
    scratch_add_data_test("/suppressed/default-list", test_default_list, NULL);
    scratch_add_data_test("/suppressed/bad-line", test_bad_line, NULL);
    return g_test_run();
}
