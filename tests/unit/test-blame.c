#include "analysis/functions.h"
#include "base/error.h"
#include "support/made-up.h"
#include "symbols/demangle.h"
#include "symbols/symbolizer.h"

#define IN_SYSTEM "@@/usr/lib/libsome.so"
#define IN_GOBJECT "@@/usr/lib/libgobject-2.0.so.0"
#define NEW_LABEL "gtk_label_new@@/usr/lib/libgtk-3.so.0 > g_type_create_instance" IN_GOBJECT
#define MAIN_LOOP "gtk_main@@/usr/lib/libgtk-3.so.0 > g_main_loop_run@@/usr/lib/libglib-2.0.so.0"

static void assert_site(const char *stack_text, const char *skip, const char *expected)
{
    g_autoptr(LsSnapshot) snapshot = made_up_snapshot();
    LsProcess *process = made_up_process(snapshot, "server");
    LsStackId stack = made_up_stack(snapshot, process, stack_text);
    g_autoptr(GPtrArray) frames = ls_stack_frames(snapshot->symbols, process->stacks, stack);
    g_autoptr(LsFunctions) functions = ls_functions_new(snapshot->symbols, (const char *[]){skip, NULL});
    const LsFrame *site = g_ptr_array_index(frames, ls_blame_find_site(functions->blame, frames));
    g_assert_cmpstr(site->function, ==, expected);
    g_assert_true(ls_functions_site(functions, process->stacks, stack) == site);
}

static void test_wrappers(void)
{
    static const char *const wrappers[] = {
        "xmalloc",       "g_malloc0_n",           "__strdup",
        "zmalloc",       "_PyMem_RawMalloc",      "operator new[](unsigned long)",
        "sqlite3Malloc", "Perl_safesysmalloc",    "Pool::operator new(unsigned long)",
        "__rust_alloc",  "alloc::alloc::realloc", "std::allocator<int>::allocate(unsigned long)",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(wrappers); i++) {
        g_autofree char *stack = g_strconcat("main > load > ", wrappers[i], NULL);
        assert_site(stack, NULL, "load");
    }
    assert_site("main > xmalloc_test", NULL, "xmalloc_test");
    assert_site("main > strdup_all", NULL, "strdup_all");
}

static void test_libraries(void)
{
    assert_site("main > load > fopen" IN_SYSTEM, NULL, "load");
    assert_site("main > dispatch" IN_SYSTEM " > on_click", NULL, "on_click");
    assert_site("main > load > +push_back@/usr/include/c++/12/bits/stl_vector.h:1", NULL, "load");
    assert_site("main > load > push_back@/opt/gcc/include/c++/14/vector:1", NULL, "load");
    assert_site("main > load > +new@/rustc/1234/library/alloc/src/boxed.rs:1", NULL, "load");
    assert_site("main > load > std::string::append(char const*)", NULL, "load");
    assert_site("main > core::load()", NULL, "core::load()");
    assert_site("main > std::hash<Key>::operator()(Key)@/src/key.h:4", NULL,
                "std::hash<Key>::operator()(Key)");
}

static void test_no_own_code(void)
{
    assert_site("_start > perl_construct" IN_SYSTEM " > Perl_safesysmalloc" IN_SYSTEM, NULL,
                "perl_construct");
    assert_site("open_db" IN_SYSTEM " > sqlite3Malloc" IN_SYSTEM " > ?" IN_SYSTEM, NULL, "open_db");
    assert_site("strdup" IN_SYSTEM, NULL, "strdup");
}

static void test_event_loops(void)
{
    assert_site("main > " NEW_LABEL, NULL, "main");
    assert_site("main > " MAIN_LOOP " > " NEW_LABEL, NULL, "gtk_label_new");
    assert_site("main > " MAIN_LOOP " > on_click > " NEW_LABEL, NULL, "on_click");
    assert_site("main > " MAIN_LOOP " > on_click > " MAIN_LOOP " > " NEW_LABEL, NULL, "gtk_label_new");
    assert_site("main > " MAIN_LOOP " > g_malloc" IN_SYSTEM, NULL, "g_main_loop_run");
    assert_site("main > QEventLoop::exec(int)" IN_SYSTEM " > paint" IN_SYSTEM, NULL, "paint");
    assert_site("main > uv_run > read_all" IN_SYSTEM, NULL, "uv_run");
}

static void test_programs_of_the_system(void)
{
    assert_site("main@@/usr/bin/geany > add_tab@@/usr/lib/libgeany.so.0 > " NEW_LABEL, NULL, "add_tab");
    assert_site("main@@/usr/bin/geany > save@@/usr/lib/geany/saver.so > " NEW_LABEL, NULL, "save");
    assert_site("main@@/usr/bin/gimp-2.10 > fill@@/usr/lib/libgimpbase.so.0 > " NEW_LABEL, NULL, "fill");
    assert_site("main@@/usr/lib/office/start > load@@/usr/lib/office/libcore.so > " NEW_LABEL, NULL, "load");
    assert_site("main@@/usr/lib/x86_64-linux-gnu/tool > open@@/usr/lib/x86_64-linux-gnu/libc.so.6", NULL,
                "main");
    assert_site("main@@/usr/bin/geany > " MAIN_LOOP " > " NEW_LABEL, NULL, "gtk_label_new");
    assert_site("main@@/usr/bin/geany > my_plugin > add_tab@@/usr/lib/libgeany.so.0 > " NEW_LABEL, NULL,
                "my_plugin");
    assert_site("eval@@/usr/bin/python3.11 > " NEW_LABEL, NULL, "gtk_label_new");
}

static void assert_maker(const char *stack_text, LsMaker expected)
{
    g_autoptr(LsSnapshot) snapshot = made_up_snapshot();
    LsProcess *process = made_up_process(snapshot, "server");
    LsStackId stack = made_up_stack(snapshot, process, stack_text);
    g_autoptr(GPtrArray) frames = ls_stack_frames(snapshot->symbols, process->stacks, stack);
    g_autoptr(LsBlame) blame = ls_blame_new(snapshot->symbols, NULL);
    g_assert_cmpint(ls_blame_find_maker(blame, frames), ==, expected);
}

static void test_makers(void)
{
    assert_maker("main > g_malloc" IN_SYSTEM, LS_MAKER_PROGRAM);
    assert_maker("main > +push_back@/usr/include/c++/12/bits/stl_vector.h:1", LS_MAKER_TEMPLATE);
    assert_maker("main > " NEW_LABEL, LS_MAKER_CALL);
    assert_maker("main > g_object_new" IN_GOBJECT " > " NEW_LABEL, LS_MAKER_LIBRARY);
    assert_maker("main > build" IN_SYSTEM " > parse" IN_SYSTEM " > " NEW_LABEL, LS_MAKER_LIBRARY);
    assert_maker("main > " MAIN_LOOP " > " NEW_LABEL, LS_MAKER_TOOLKIT);
}

static void test_skip(void)
{
    assert_site("main > load > grab", "grab", "load");
    assert_site("main > load > grab", "gra", "grab");
    assert_site("main > load > Pool::grab(int) const", "Pool::grab", "load");
    assert_site("main > pool_new > pool_grab", "/^pool_/", "main");
    assert_site("main > grab", "/(/", "grab");

    g_autoptr(GError) error = NULL;
    g_assert_true(ls_blame_validate_skip((const char *[]){"operator/", "/a|b/", NULL}, NULL));
    g_assert_false(ls_blame_validate_skip((const char *[]){"grab", "/(/", NULL}, &error));
    g_assert_error(error, LS_ERROR, LS_ERROR_INVALID_INPUT);
}

static void test_system_paths(void)
{
    g_assert_true(ls_path_is_system("/usr/bin/perl"));
    g_assert_true(ls_path_is_system("/lib/x86_64-linux-gnu/libc.so.6"));
    g_assert_false(ls_path_is_system("/usr/local/bin/server"));
    g_assert_false(ls_path_is_system("/usr/src/app/server"));
    g_assert_false(ls_path_is_system("/opt/server/lib/libserver.so"));
    g_assert_false(ls_path_is_system("/library/server"));
}

static void test_demangle(void)
{
    static const char *const cases[][2] = {
        {"parse.isra.0.cold", "parse"},
        {"counter.1", "counter"},
        {"__GI_fgets", "fgets"},
        {"main.partial", "main.partial"},
        {"_ZN5Cache4fillEi.constprop.0", "Cache::fill(int)"},
        {"_Z4makeIiEPT_v", "make<int>()"},
        {"_Znonsense", "_Znonsense"},
        {"_ZN4demo4leak17h0123456789abcdefE.llvm.42", "demo::leak"},
        {"_ZN33_$LT$a..part$u20$as$u20$b..It$GT$4next17h0123456789abcdefE", "<a::part as b::It>::next"},
        {"_RNvCs1234_4demo4leak", "demo::leak"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = ls_demangle(cases[i][0]);
        g_assert_cmpstr(name, ==, cases[i][1]);
    }

    g_autofree char *long_name = g_strnfill(2000, 'n');
    g_autofree char *symbol = g_strconcat("_Z2000", long_name, "v", NULL);
    g_autofree char *demangled = ls_demangle(symbol);
    g_assert_cmpuint(ls_function_name_length(demangled), ==, 2000);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/blame/wrappers", test_wrappers);
    g_test_add_func("/blame/libraries", test_libraries);
    g_test_add_func("/blame/no-own-code", test_no_own_code);
    g_test_add_func("/blame/event-loops", test_event_loops);
    g_test_add_func("/blame/programs-of-the-system", test_programs_of_the_system);
    g_test_add_func("/blame/makers", test_makers);
    g_test_add_func("/blame/skip", test_skip);
    g_test_add_func("/blame/system-paths", test_system_paths);
    g_test_add_func("/blame/demangle", test_demangle);
    return g_test_run();
}
