/* The reference that was never given back. */
#include "explain/explain.h"

static JsonObject *assert_reference(const CliRun *run, const char *source, const char *marker,
                                    gboolean is_first)
{
    JsonObject *leak = find_explained_leak(run);
    g_assert_cmpuint(cli_length(leak, "references"), ==, 1);
    g_assert_cmpint(cli_int(leak, "references.0.change"), ==, 1);
    g_assert_cmpint(cli_boolean(leak, "references.0.first"), ==, is_first);
    g_assert_cmpint(cli_int(leak, "references.0.site.line"), ==, workshop_line(source, marker));
    g_assert_cmpint(cli_int(leak, "explanation.references_left"), ==, 1);
    return leak;
}

static void test_c(gconstpointer compiler)
{
    workshop_run("%s -g \"$PROGRAMS/counted.c\" -o p $(pkg-config --cflags --libs gobject-2.0)",
                 (const char *)compiler);
    g_autoptr(CliRun) home_made = explain(ARGS("./p", "home-made"));
    g_assert_cmpint(
        cli_int(assert_reference(home_made, "counted.c", "home-made", FALSE), "explanation.balanced_pairs"),
        ==, 4);
    g_autoptr(CliRun) recycled = explain(ARGS("./p", "recycled"));
    g_assert_cmpstr(cli_string(find_explained_leak(recycled), "lost_at.site.function"), ==, "print_page");
    g_autoptr(CliRun) returned = explain(ARGS("./p", "returned"));
    assert_reference(returned, "counted.c", "returned", FALSE);
    g_autoptr(CliRun) extra = explain(ARGS("./p", "extra-reference"));
    assert_reference(extra, "counted.c", "extra-reference", FALSE);
    g_autoptr(CliRun) first = explain(ARGS("./p", "never-released"));
    assert_reference(first, "counted.c", "never-released", TRUE);
}

/* The object is returned only after the first search for it is due. */
static void test_slow_maker(void)
{
    workshop_run("gcc -g \"$PROGRAMS/counted.c\" -o p $(pkg-config --cflags --libs gobject-2.0)");
    g_autoptr(CliRun) run = explain(ARGS("./p", "slowly-made"));
    assert_reference(run, "counted.c", "slowly-made", TRUE);
}

/* Either of the cycle's two objects may be its head. */
static void test_shared_pointer(gconstpointer compiler)
{
    workshop_run("%s -g \"$PROGRAMS/drops.cpp\" -o p", (const char *)compiler);
    g_autoptr(CliRun) run = explain(ARGS("./p", "shared"));
    JsonObject *leak = find_explained_leak(run);
    const char *marker = strstr(cli_string(leak, "type"), "Room") ? "shared-room" : "shared-guest";
    g_assert_cmpint(cli_int(leak, "references.0.site.line"), ==, workshop_line("drops.cpp", marker));
}

static void test_rust(void)
{
    workshop_run("rustc -g \"$PROGRAMS/counted.rs\" -o p");
    g_autoptr(CliRun) rc = explain(ARGS("./p", "rc"));
    assert_reference(rc, "counted.rs", "rust", FALSE);
    g_autoptr(CliRun) arc = explain(ARGS("./p", "arc"));
    assert_reference(arc, "counted.rs", "rust", FALSE);
}

static void test_python(void)
{
    workshop_run("gcc -g -shared -fPIC \"$PROGRAMS/extension.c\" -o extension.so $(/usr/bin/python3-config "
                 "--includes)");
    g_autoptr(CliRun) run =
        explain(ARGS("/usr/bin/python3", "-c", "import extension; print(len([extension.make()]))"));
    assert_reference(run, "extension.c", "python", FALSE);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch_add_data_test("/counts/c", test_c, "gcc");
    scratch_add_data_test("/counts/c-optimised", test_c, "gcc -O2");
    scratch_add_data_test("/counts/shared-pointer", test_shared_pointer, "g++");
    scratch_add_data_test("/counts/shared-pointer-optimised", test_shared_pointer, "g++ -O2");
    scratch_add_test("/counts/slow-maker", test_slow_maker);
    scratch_add_test("/counts/rust", test_rust);
    scratch_add_test("/counts/python", test_python);
    return g_test_run();
}
