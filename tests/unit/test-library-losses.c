#include "support/made-up.h"
#include "suppress/library-losses.h"

#define IN(library) "@@/usr/lib/lib" library ".so.1"
#define LOADER "?@@/usr/lib/ld-linux-x86-64.so.2"
#define THREAD "clone3" IN("c") " > start_thread" IN("c")
#define SHOW_WINDOW "main > show" IN("widgets") " > ?" IN("gui") " > ?" IN("platform")

typedef enum { ONCE = 1 << 0, REPEATED = 1 << 1, ALWAYS = ONCE | REPEATED, NEVER = 0 } When;

typedef struct {
    const char *stack;
    When suppressed;
    LsCall call;
    gboolean was_reloaded;
} Case;

static void export_named_functions(LsSymbols *symbols)
{
    for (guint i = 0; i < symbols->frames->len; i++) {
        const LsFrame *frame = ls_symbols_frame(symbols, i);
        g_array_index(symbols->locations, LsLocation, frame->location).is_exported = frame->function != NULL;
    }
}

static void check_cases(const Case *cases, gsize n_cases)
{
    for (const Case *one = cases; one < cases + n_cases; one++) {
        g_autoptr(LsSnapshot) snapshot = made_up_snapshot();
        LsProcess *process = made_up_process(snapshot, "server");
        made_up_stack(snapshot, process, "main > JNI_CreateJavaVM" IN("vm") " > ?" IN("linked"));
        g_array_index(snapshot->symbols->modules, LsModule, 0).needed = "\nlibc.so.1\nliblinked.so.1\n";
        LsStackId stack = made_up_stack(snapshot, process, one->stack);
        export_named_functions(snapshot->symbols);

        g_autoptr(LsLibraryLosses) losses = ls_library_losses_new(snapshot->symbols, process->stacks);
        When suppressed = NEVER;
        for (When when = ONCE; when <= REPEATED; when++) {
            if (ls_library_losses_find(losses, (LsLoss){stack, one->call, when == ONCE, one->was_reloaded}))
                suppressed |= when;
        }
        if (suppressed != one->suppressed)
            g_test_fail_printf("%s: suppressed in the cases %d, and not %d", one->stack, suppressed,
                               one->suppressed);
    }
}

#define CHECK(...)                                                                                           \
    const Case cases[] = {__VA_ARGS__};                                                                      \
    check_cases(cases, G_N_ELEMENTS(cases))

static void test_start_up_functions(void)
{
    CHECK({"main > gtk_init" IN("gtk") " > ?" IN("driver"), ALWAYS},
          {"main > gtk_init" IN("gtk") " > g_malloc" IN("glib"), ALWAYS},
          {"main > SDL_Init" IN("sdl") " > ?" IN("sdl"), ONCE},
          {"main > QApplicationPrivate::init()" IN("widgets"), ONCE},
          {"main > gtk_init" IN("gtk") " > my_module > ?" IN("driver"), NEVER},
          {"main > gtk_init_with_args" IN("gtk") " > g_strdup" IN("glib"), NEVER},
          {"main > gtk_init > ?" IN("driver"), NEVER});
}

static void test_constructors(void)
{
    CHECK({LOADER " > ?" IN("glib") " > g_malloc" IN("glib"), ALWAYS},
          {"main > dlopen" IN("c") " > " LOADER " > ?" IN("driver"), ALWAYS},
          {"main > dlopen" IN("c") " > " LOADER " > ?" IN("driver"), ONCE, .was_reloaded = TRUE},
          {LOADER " > my_constructor > g_hash_table_new" IN("glib"), NEVER},
          {LOADER " > g_hash_table_new" IN("glib"), NEVER}, {LOADER " > strdup" IN("c"), NEVER});
}

static void test_results(void)
{
    CHECK({"main > strdup" IN("c"), NEVER}, {"main > curl_easy_init" IN("curl") " > ?" IN("curl"), NEVER},
          {"main > g_object_new" IN("gobject") " > g_malloc0" IN("glib"), NEVER},
          {"main > glXChooseFBConfig" IN("glx") " > ?" IN("driver"), NEVER},
          {"main@@/usr/bin/perl > perl_construct@@/usr/bin/perl", NEVER});
}

static void test_back_ends(void)
{
    CHECK({SHOW_WINDOW " > ?" IN("driver"), ONCE},
          {SHOW_WINDOW " > ?" IN("driver") " > strdup" IN("c"), ONCE},
          {SHOW_WINDOW " > ?" IN("driver"), NEVER, LS_CALL_NEW}, {SHOW_WINDOW " > ?" IN("linked"), NEVER},
          {SHOW_WINDOW " > g_malloc" IN("glib"), NEVER}, {SHOW_WINDOW " > on_click > ?" IN("driver"), NEVER},
          {SHOW_WINDOW " > ffi_call" IN("ffi") " > ?" IN("driver"), NEVER}, {SHOW_WINDOW, NEVER});
}

static void test_threads(void)
{
    CHECK({THREAD " > ?" IN("vm"), ONCE}, {THREAD " > ?" IN("codec"), NEVER},
          {THREAD " > ?" IN("linked"), NEVER}, {THREAD " > ?" IN("pool") " > ?" IN("vm"), NEVER},
          {THREAD " > getaddrinfo" IN("c"), NEVER}, {"... > ?" IN("vm"), NEVER});
}

static gboolean is_private(const char *stack_text)
{
    g_autoptr(LsSnapshot) snapshot = made_up_snapshot();
    LsProcess *process = made_up_process(snapshot, "server");
    LsStackId stack = made_up_stack(snapshot, process, stack_text);
    g_array_index(snapshot->symbols->modules, LsModule, 0).needed = "\nliblinked.so.1\n";
    g_autoptr(LsLibraryLosses) losses = ls_library_losses_new(snapshot->symbols, process->stacks);
    return ls_library_losses_find_private(losses, stack) != NULL;
}

static void test_possibly_lost(void)
{
    g_assert_true(is_private("main > draw" IN("linked") " > ?" IN("driver")));
    g_assert_true(is_private("main > ?" IN("driver")));
    g_assert_false(is_private("main > draw" IN("linked")));
    g_assert_false(is_private("main > found_by_dlsym" IN("driver")));
    g_assert_false(is_private("main > ?" IN("driver") " > callback"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/library-losses/start-up-functions", test_start_up_functions);
    g_test_add_func("/library-losses/constructors", test_constructors);
    g_test_add_func("/library-losses/results", test_results);
    g_test_add_func("/library-losses/back-ends", test_back_ends);
    g_test_add_func("/library-losses/threads", test_threads);
    g_test_add_func("/library-losses/possibly-lost", test_possibly_lost);
    return g_test_run();
}
