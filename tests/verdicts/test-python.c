/* CPython's small objects are blocks, so that an extension's leak of one is found. */
#include "verdicts.h"

#include "scan/immortals.h"

#define PYTHON "/usr/bin/python3"

/* The strings are dropped as a C extension would drop them. Each has one byte for each character. */
#define LOSING_SCRIPT                                                                                        \
    "import ctypes, sys\n"                                                                                   \
    "make = ctypes.pythonapi.PyUnicode_FromString\n"                                                         \
    "make.restype = None\n"                                                                                  \
    "for _ in range(10): make(b'a reference that nobody drops')\n"                                           \
    "print(sys.getsizeof('a reference that nobody drops'))\n"

static void test_clean_script(void)
{
    g_autoptr(CliRun) run =
        cli_run(NULL, ARGS(PYTHON, "-c",
                           "import argparse, ctypes, decimal, json, logging, re, sys, threading\n"
                           "names = [sys.intern(f'naïve {i}') for i in range(1000)]\n"
                           "threading.Thread(target=json.dumps, args=[names]).start()\n"));
    assert_no_leak(run);
}

static void assert_strings_lost(const CliRun *run)
{
    cli_assert_total(run->process, "lost", 10 * g_ascii_strtoll(run->out, NULL, 10), 10);
}

static void test_small_objects(void)
{
    g_autoptr(CliRun) run = cli_run(NULL, ARGS(PYTHON, "-c", LOSING_SCRIPT));
    assert_strings_lost(run);
    cli_assert_status(run, 23);
}

static void test_emptied_environment(void)
{
    g_autoptr(CliRun) run = run_with("-i", ARGS(PYTHON, "-c", LOSING_SCRIPT));
    assert_strings_lost(run);
}

static void assert_prints(const char *const *options, const char *const *command, const char *expected)
{
    g_autoptr(CliRun) run = cli_run(options, command);
    g_assert_cmpstr(run->out, ==, expected);
}

static void test_variable(void)
{
    const char *const *print = ARGS("printenv", "PYTHONMALLOC");
    assert_prints(NULL, print, "malloc\n");
    assert_prints(ARGS("--profile", "cycles"), print, "");
    assert_prints(NULL, ARGS(PYTHON, "-c", "import os; os.environ.clear(); os.system('echo $PYTHONMALLOC')"),
                  "malloc\n");
    g_setenv("PYTHONMALLOC", "pymalloc", TRUE);
    assert_prints(NULL, ARGS("env", "printenv", "PYTHONMALLOC"), "pymalloc\n");
    g_unsetenv("PYTHONMALLOC");
}

static void test_free_threaded(void)
{
    const char *library = program("free-threaded.so");
    g_autofree char *preload = g_strconcat("LD_PRELOAD=", library, NULL);
    assert_prints(NULL, ARGS("env", preload, "printenv", "PYTHONMALLOC"), "\n");
    assert_prints(NULL, ARGS(PYTHON, "-c", "import ctypes, sys; ctypes.CDLL(sys.argv[1]).start()", library),
                  "[]\n");
}

/* The first words of an interned string in versions 3.12 and 3.15, a count that can fall, and a pointer. */
static void test_immortal_counts(void)
{
    g_assert_true(ls_may_be_immortal(0xffffffff));
    g_assert_true(ls_may_be_immortal(0x10000c0000000));
    g_assert_false(ls_may_be_immortal(0x7fffffff));
    g_assert_false(ls_may_be_immortal(0x7f00c0000000));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_unsetenv("PYTHONMALLOC");
    g_test_add_func("/python/clean-script", test_clean_script);
    g_test_add_func("/python/small-objects", test_small_objects);
    g_test_add_func("/python/emptied-environment", test_emptied_environment);
    g_test_add_func("/python/immortal-counts", test_immortal_counts);
    g_test_add_func("/python/variable", test_variable);
    g_test_add_func("/python/free-threaded", test_free_threaded);
    return g_test_run();
}
