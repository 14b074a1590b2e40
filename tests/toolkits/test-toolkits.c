/* Programs on large libraries and runtimes: each is clean, and one leak that is planted in it is found. Needs
 * a display. Those whose packages are large run only with "-m thorough". */
#include "support/scratch.h"

typedef struct {
    const char *name;
    gboolean is_heavy;
    const char *build; /* a shell command, run beside the sources */
    const char *command[3];
} Toolkit;

#define WITH(package) " $(pkg-config --cflags --libs " package ") -o p"
#define EXTENSION "gcc -g -shared -fPIC extension.c -o extension.so"

static const Toolkit toolkits[] = {
    {"gtk3", FALSE, "gcc -g gtk.c" WITH("gtk+-3.0"), {"./p"}},
    {"python",
     FALSE,
     EXTENSION,
     {"/usr/bin/python3", "-c",
      "import ctypes, json; f = ctypes.CDLL('./extension.so').run; f.restype = None; f()"}},
    {"gtk4", TRUE, "gcc -g gtk.c" WITH("gtk4"), {"./p"}},
    {"qt", TRUE, "g++ -g -fPIC qt.cpp" WITH("Qt5Widgets"), {"./p"}},
    {"node", TRUE, EXTENSION, {"/usr/bin/node", "-e", "process.dlopen({exports: {}}, './extension.so')"}},
    {"java", TRUE, EXTENSION " && javac Main.java", {"/usr/bin/java", "Main"}},
};

/* Asks for no JSON report, in which the graphics driver's stacks would take hundreds of megabytes. */
static CliRun *run_with_plant(const Toolkit *toolkit, const char *plant)
{
    const char *const *command = toolkit->command;
    g_setenv("PLANT", plant, TRUE);
    return cli_call(ARGS("run", "--", command[0], command[1], command[2]));
}

static void assert_finds_plant(const Toolkit *toolkit, const char *plant)
{
    g_autoptr(CliRun) run = run_with_plant(toolkit, plant);
    cli_assert_status(run, 23);
    cli_assert_contains(run->err, ", from plant");
    g_assert_true(g_regex_match_simple("^Lost: (1 × |.* in 1 block, )", run->err, G_REGEX_MULTILINE, 0));
}

static void test_toolkit(gconstpointer data)
{
    const Toolkit *toolkit = data;
    g_autofree char *sources = g_test_build_filename(G_TEST_DIST, "toolkits", "programs", ".", NULL);
    g_free(scratch_spawn(0, ARGS("cp", "-r", sources, ".")));
    g_free(scratch_shell(0, toolkit->build));

    g_autoptr(CliRun) clean = run_with_plant(toolkit, "none");
    cli_assert_status(clean, 0);
    assert_finds_plant(toolkit, "direct");
    assert_finds_plant(toolkit, "library");
}

int main(int argc, char **argv)
{
    g_setenv("NO_AT_BRIDGE", "1", TRUE);
    g_setenv("GTK_A11Y", "none", TRUE);
    g_setenv("DBUS_SESSION_BUS_ADDRESS", "disabled:", TRUE);
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(toolkits); i++) {
        g_autofree char *path = g_strconcat("/toolkits/", toolkits[i].name, NULL);
        if (!toolkits[i].is_heavy || g_test_thorough())
            scratch_add_data_test(path, test_toolkit, &toolkits[i]);
    }
    return g_test_run();
}
