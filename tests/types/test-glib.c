/* GObject's classes and GLib's well-known holders, on whichever GLib is installed. */
#include "types/types.h"

static CliRun *run_gobjects(const char *flags, const char *argument)
{
    workshop_run("gcc %s \"$PROGRAMS/gobjects.c\" $(pkg-config --cflags --libs gio-2.0) -o p", flags);
    return cli_run(ARGS("--holders"), ARGS("./p", argument));
}

static void test_objects(gconstpointer flags)
{
    g_autoptr(CliRun) run = run_gobjects(flags, NULL);
    g_assert_cmpint(cli_int(assert_lost(run, "lose_doc", "NoteDoc"), "reference_count"), ==, 2);
    cli_assert_contains(run->err, "Each has 2 references left.");
    assert_lost(run, "lose_plain", "GObject");
    assert_lost(run, "lose_spec", "GParamInt");
    g_assert_false(cli_boolean(assert_lost(run, "lose_listener", "NoteDoc"), "cycle"));
    if (strstr(flags, "-g"))
        cli_assert_contains(run->err, "A cycle: NoteDoc::view → NoteDoc::view\n");
    assert_held(
        run, "make_saved",
        "a variable of libglib* > a timeout that was never removed, with the callback autosave > NoteDoc");
    assert_held(run, "make_follower",
                "action > GSimpleAction > a handler of notify::enabled on GSimpleAction > NoteDoc");

    /* None of the ten damaged ones passes for anything. */
    assert_lost(run, "lose_damaged", NULL);
    g_assert_cmpint(count_of_type(run->process, "NoteDoc"), ==, 60);
    g_assert_cmpint(count_of_type(run->process, "GSimpleAction"), ==, 1);
}

static void test_damaged_class(gconstpointer how)
{
    g_autoptr(CliRun) run = run_gobjects("", how);
    assert_lost(run, "lose_doc", NULL);
    assert_lost(run, "lose_plain", "GObject");
    g_assert_cmpint(count_of_type(run->process, "GSimpleAction"), ==, 1);
}

static void test_windows(gconstpointer data)
{
    const char *package = data;
    g_autofree char *version = workshop_output("pkg-config --modversion %s || :", package);
    if (!*version) {
        g_test_skip("That GTK is not installed.");
        return;
    }
    workshop_run("gcc -w \"$PROGRAMS/windows.c\" $(pkg-config --cflags --libs %s) -o p", package);
    g_free(scratch_shell(
        23, "NO_AT_BRIDGE=1 GTK_A11Y=none xvfb-run -a \"$CLI\" run --holders --output p.leakscope -- ./p"));
    g_autoptr(CliRun) run = cli_call(ARGS("report", "--format", "json", "p.leakscope"));
    assert_lost(run, "lose_store", "GtkListStore");
    g_assert_cmpint(count_of_type(run->process, "GtkDialog"), ==, 10);
    assert_held(run, "keep_dialog", "a toplevel window that was never destroyed > GtkDialog");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch_add_data_test("/glib/objects", test_objects, "-g");
    scratch_add_data_test("/glib/objects-without-dwarf", test_objects, "-O2");
    scratch_add_data_test("/glib/class-of-another-type", test_damaged_class, "other");
    scratch_add_data_test("/glib/class-of-no-type", test_damaged_class, "none");
    scratch_add_data_test("/glib/gtk-3", test_windows, "gtk+-3.0");
    scratch_add_data_test("/glib/gtk-4", test_windows, "gtk4");
    return g_test_run();
}
