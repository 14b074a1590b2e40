/* The classes of C++ and Python objects. */
#include "types/types.h"

static CliRun *run_classes(const char *compiler)
{
    workshop_run("%s -std=c++17 \"$PROGRAMS/classes.cpp\" -o p", compiler);
    return cli_run(ARGS("--holders"), ARGS("./p"));
}

static void assert_classes(const CliRun *run)
{
    assert_lost(run, "lose_cat", "zoo::Cat");
    assert_lost(run, "lose_cats", "zoo::Cat[]");
    assert_lost(run, "lose_damaged", NULL);
    g_assert_cmpint(cli_int(assert_lost(run, "lose_session", "Session"), "reference_count"), ==, 1);
    g_assert_true(cli_boolean(assert_lost(run, "lose_cycle", "Room"), "cycle"));
}

static void test_with_dwarf(gconstpointer compiler)
{
    g_autoptr(CliRun) run = run_classes(compiler);
    assert_classes(run);
    assert_lost(run, "lose_cage", "Cage");
    g_assert_cmpint(count_of_type(run->process, "zoo::Cat"), ==, 10);
    g_assert_cmpint(count_of_type(run->process, "Point"), ==, 10);
    g_assert_false(cli_boolean(assert_lost(run, "lose_session", "Session"), "cycle"));
    g_assert_false(cli_boolean(assert_lost(run, "lose_room", "Room"), "cycle"));
    cli_assert_contains(run->err, "A cycle: Session::room → Room::members\n");
    assert_held(run, "keep_line", "server > Server.history > node of std::string > std::string");
}

static void test_without_dwarf(gconstpointer compiler)
{
    g_autoptr(CliRun) run = run_classes(compiler);
    assert_classes(run);
    assert_lost(run, "lose_point", NULL);
}

static void test_stripped(void)
{
    g_autoptr(CliRun) run = run_classes("g++ -O2 -s");
    g_assert_cmpint(count_of_type(run->process, "Session"), ==, 20);
    g_assert_cmpint(count_of_type(run->process, "zoo::Cat[]"), ==, 10);
}

static void test_python(void)
{
    g_autofree char *script = workshop_source("objects.py");
    g_autoptr(CliRun) run = cli_run(NULL, ARGS("env", "PYTHONMALLOC=malloc", "/usr/bin/python3", script));
    JsonObject *python = cli_object(run->json, "processes.-1");
    g_assert_cmpint(count_of_type(python, "Ticket"), ==, 10);
    g_assert_cmpint(count_of_type(python, "set"), >=, 10);
    JsonObject *leak = cli_search(python, "checks.-1.leaks", "type", "bytearray");
    g_assert_nonnull(leak);
    g_assert_cmpint(cli_int(leak, "reference_count"), ==, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch_add_data_test("/classes/gcc", test_with_dwarf, "g++ -g");
    scratch_add_data_test("/classes/gcc-optimised", test_with_dwarf, "g++ -g -O2");
    scratch_add_data_test("/classes/clang", test_with_dwarf, "clang++ -g");
    scratch_add_data_test("/classes/clang-optimised", test_with_dwarf, "clang++ -g -O2");
    scratch_add_data_test("/classes/without-dwarf", test_without_dwarf, "g++");
    scratch_add_data_test("/classes/without-rtti", test_without_dwarf, "g++ -fno-rtti");
    scratch_add_test("/classes/stripped", test_stripped);
    scratch_add_test("/classes/python", test_python);
    return g_test_run();
}
