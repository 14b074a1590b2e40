/* The line that dropped the pointer, from each compiler, with and without optimisation. */
#include "explain/explain.h"

typedef struct {
    const char *name; /* of the case, and of its line's marker */
    const char *how, *holder, *owner, *function;
    gboolean has_no_line; /* only the function can be known */
} Drop;

static const Drop in_c[] = {
    {"global", "overwritten", "motto", NULL, "set_motto"},
    {"member", "holder-freed", "text", "struct item", "discard_item"},
    {"wrapper", "holder-freed", "text", "struct item", "wrapper"},
    {"early-return", "out-of-scope", "buffer", "parse", "parse"},
    {"discarded", "discarded", "make_item", NULL, "discarded"},
    {"argument", "discarded", "strdup", NULL, "argument"},
    {"inlined", "overwritten", "text", "struct item", "rename_item"},
    {"cleared", "overwritten", "text", "struct item", "clear_item"},
    {"unlinked", "overwritten", "next", "struct item", "remove_item"},
    {"popped", "out-of-scope", "served", "serve_item", "serve_item"},
    {"whole-list", "overwritten", "items", NULL, "whole_list"},
    {"reassigned", "overwritten", "name", "reassigned", "reassigned"},
    {"long-loop", "out-of-scope", "counts", "count_long", "count_long"},
    {"out-parameter", "out-of-scope", "digits", "print_number", "print_number"},
    {"parameter", "out-of-scope", "owned", "print_and_keep", "print_and_keep"},
    {"moved", "overwritten", "motto", NULL, "moved"},
    {"moved-holder", "holder-freed", "table[1]", NULL, "moved_holder"},
    {"rare", "out-of-scope", "request", "handle_request", "handle_request"},
    {"late", "overwritten", "motto", NULL, "late"},
    {"forked", "overwritten", "text", "struct item", "forked"},
    {"from-library", "out-of-scope", "made", "use_library", "use_library"},
    {"in-library", "holder-freed", NULL, NULL, "library_clear", TRUE},
    {"callback", "out-of-scope", "delivered", "consume", "consume"},
    {"destructor", "out-of-scope", "item", "item_free", "item_free", TRUE},
    {"looked-up", "holder-freed", "text", "struct item", "forget_items"},
    {"initialised-again", "overwritten", "text", "struct item", "initialised_again"},
    {"moved-out", "out-of-scope", "taken.value", "take_entry", "take_entry"},
    {"copy-deleted", "overwritten", "copy.value", "copy_deleted", "entry_delete"},
    {"renamed", "overwritten", "value", "struct entry", "put_entry"},
    {"used-again", "holder-freed", "value", "struct entry", "used_again"},
    {"finalized", "holder-freed", "value", "struct entry", "entry_finalize", TRUE},
    {"one-member", "holder-freed", "value", "struct entry", "entry_destroy"},
    {"jumped", "out-of-scope", "scratch", "try_it", "try_it", TRUE},
    {"cycle", "overwritten", "tree", NULL, "cycle"},
    {NULL},
};

static const Drop in_threads[] = {
    {"handed-over", "out-of-scope", "received", "read_mail", "read_mail"},
    {"blocked", "out-of-scope", "received", "read_mail", "read_mail"},
    {"thread-argument", "out-of-scope", "job", "work", "work"},
    {"own-traps", "out-of-scope", "held", "trap_twice", "trap_twice"},
    {"timer", "out-of-scope", "sum", "add_up", "add_up"},
    {"sleeper", "overwritten", "mailbox", NULL, "sleeper"},
    {NULL},
};

static const Drop in_cpp[] = {
    {"thrown", "out-of-scope", "shape", "draw", "validate(Shape const*)"},
    {"caught", "out-of-scope", "shape", "draw_and_recover", "draw_and_recover()"},
    {"vector", "holder-freed", "shapes[0]", NULL, "vector()"},
    {"map", "holder-freed", "second", "std::_Rb_tree_node<std::pair<int const, Shape*>>", "map()"},
    {"released", "overwritten", "current", NULL, "released()"},
    {"owner", "holder-freed", "background", "Canvas", "Canvas::~Canvas()"},
    {"destructor", "holder-freed", "frame", "Picture", "Picture::~Picture()", TRUE},
    {NULL},
};

typedef struct {
    const char *path, *compiler, *source;
    const Drop *drops;
} Build;

/* Optimised code may tell less, but nothing wrong. */
static void assert_drop(JsonObject *found, const Build *build, const Drop *drop)
{
    gboolean is_optimised = strstr(build->compiler, "-O2") != NULL;
    const char *precision = cli_string(found, "precision");
    g_assert_cmpstr(cli_string(found, "how"), ==, drop->how);
    if (!is_optimised || (drop->holder && cli_string(found, "holder"))) {
        g_assert_cmpstr(cli_string(found, "holder"), ==, drop->holder);
        g_assert_cmpstr(cli_string(found, "owner"), ==, drop->owner);
    }
    if (is_optimised && g_str_equal(precision, "call"))
        return;
    g_assert_cmpstr(cli_string(found, "site.function"), ==, drop->function);
    gint64 line = workshop_line(build->source, drop->name);
    if (drop->has_no_line) {
        g_assert_cmpstr(precision, ==, "function");
    } else if (is_optimised && g_str_has_prefix(build->compiler, "clang") && g_str_equal(precision, "span")) {
        g_assert_cmpint(cli_int(found, "after_line"), <=, line);
    } else {
        g_assert_cmpstr(precision, ==, "line");
        g_assert_cmpint(cli_int(found, "site.line"), ==, line);
    }
}

static void build_program(const char *compiler, const char *source)
{
    workshop_run("gcc -O2 -shared -fPIC -s \"$PROGRAMS/library.c\" -o libstripped.so && "
                 "%s -g -D_GNU_SOURCE \"$PROGRAMS/%s\" -o p -L. -lstripped -Wl,-rpath,'$ORIGIN'",
                 compiler, source);
}

static void test_drops(gconstpointer data)
{
    const Build *build = data;
    build_program(build->compiler, build->source);
    for (const Drop *drop = build->drops; drop->name; drop++) {
        g_test_message("%s", drop->name);
        g_autoptr(CliRun) run = explain(ARGS("./p", drop->name));
        assert_drop(cli_object(find_explained_leak(run), "lost_at"), build, drop);
    }
}

static void test_history(void)
{
    static const char *const steps[][2] = {{"held", "item"}, {"held", "items"},  {"overwritten", "items"},
                                           {"held", "item"}, {"held", "served"}, {"out-of-scope", "served"}};
    build_program("gcc", "drops.c");
    g_autoptr(CliRun) run = explain(ARGS("./p", "popped"));
    JsonArray *history = json_node_get_array(cli_find(find_explained_leak(run), "explanation.history"));
    g_assert_cmpuint(json_array_get_length(history), ==, G_N_ELEMENTS(steps));
    for (guint i = 0; i < G_N_ELEMENTS(steps); i++) {
        g_assert_cmpstr(cli_string(json_array_get_object_element(history, i), "how"), ==, steps[i][0]);
        g_assert_cmpstr(cli_string(json_array_get_object_element(history, i), "holder"), ==, steps[i][1]);
    }
}

static void test_without_debug_information(void)
{
    build_program("gcc", "drops.c");
    workshop_run("strip -g p");
    g_autoptr(CliRun) run = explain(ARGS("./p", "early-return"));
    JsonObject *found = cli_object(find_explained_leak(run), "lost_at");
    g_assert_cmpstr(cli_string(found, "how"), ==, "out-of-scope");
    g_assert_cmpstr(cli_string(found, "site.function"), ==, "parse");
    g_assert_cmpstr(cli_string(found, "precision"), ==, "function");
}

static void test_not_repeated(void)
{
    build_program("gcc", "drops.c");
    g_autoptr(CliRun) run = cli_call(ARGS("explain", "--", "./p", "once"));
    cli_assert_status(run, 23);
    cli_assert_contains(run->err, "did not happen again");
}

static void test_no_watchpoints(void)
{
    build_program("gcc", "drops.c");
    workshop_run("gcc \"$PROGRAMS/deny-watchpoints.c\" -o deny");
    g_autofree char *output = scratch_shell(23, "./deny \"$CLI\" explain -- ./p global 2>&1");
    cli_assert_contains(output, "no hardware watchpoints");
    cli_assert_contains(output, "is lost.\nfirst\ndone\n");
}

int main(int argc, char **argv)
{
    static const Build builds[] = {
        {"/drops/c/gcc", "gcc", "drops.c", in_c},
        {"/drops/c/gcc-optimised", "gcc -O2", "drops.c", in_c},
        {"/drops/c/clang", "clang", "drops.c", in_c},
        {"/drops/c/clang-optimised", "clang -O2", "drops.c", in_c},
        {"/drops/threads/gcc", "gcc", "threads.c", in_threads},
        {"/drops/threads/gcc-optimised", "gcc -O2", "threads.c", in_threads},
        {"/drops/cpp/gcc", "g++", "drops.cpp", in_cpp},
        {"/drops/cpp/gcc-optimised", "g++ -O2", "drops.cpp", in_cpp},
    };
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(builds); i++)
        scratch_add_data_test(builds[i].path, test_drops, &builds[i]);
    scratch_add_test("/drops/history", test_history);
    scratch_add_test("/drops/without-debug-information", test_without_debug_information);
    scratch_add_test("/drops/not-repeated", test_not_repeated);
    scratch_add_test("/drops/no-watchpoints", test_no_watchpoints);
    return g_test_run();
}
