#include "suppress/library-losses.h"

#include "snapshot/snapshot.h"
#include "symbols/demangle.h"
#include "symbols/symbolizer.h"
#include "symbols/wrappers.h"

/* A library hands on another's result, and sometimes a third's. A block does not get through this many. */
enum { LIBRARIES_AROUND_BACK_END = 3 };

typedef enum {
    NO_START_UP,
    START_UP_ONCE,       /* a second call does nothing */
    START_UP_REPEATABLE, /* it may follow each shutdown */
} StartUp;

/* Public functions that start a library, and give their caller nothing to free. */
static const struct {
    const char *name;
    StartUp kind;
} start_up_functions[] = {
    {"adw_init", START_UP_ONCE},
    {"g_type_class_get", START_UP_ONCE},
    {"g_type_class_ref", START_UP_ONCE},
    {"gdk_init", START_UP_ONCE},
    {"gdk_init_check", START_UP_ONCE},
    {"gst_init", START_UP_ONCE},
    {"gtk_init", START_UP_ONCE},
    {"gtk_init_check", START_UP_ONCE},
    {"JLI_Launch", START_UP_ONCE},
    {"JNI_CreateJavaVM", START_UP_ONCE},
    {"MPI_Init", START_UP_ONCE},
    {"MPI_Init_thread", START_UP_ONCE},
    {"OPENSSL_init_crypto", START_UP_ONCE},
    {"OPENSSL_init_ssl", START_UP_ONCE},
    {"QDBusConnection::sessionBus", START_UP_ONCE},
    {"QDBusConnection::systemBus", START_UP_ONCE},
    {"curl_global_init", START_UP_REPEATABLE},
    {"eglInitialize", START_UP_REPEATABLE},
    {"glfwInit", START_UP_REPEATABLE},
    {"glutInit", START_UP_REPEATABLE},
    {"Pa_Initialize", START_UP_REPEATABLE},
    {"QApplicationPrivate::init", START_UP_REPEATABLE},
    {"QCoreApplicationPrivate::init", START_UP_REPEATABLE},
    {"QGuiApplicationPrivate::init", START_UP_REPEATABLE},
    {"SDL_Init", START_UP_REPEATABLE},
    {"SDL_InitSubSystem", START_UP_REPEATABLE},
};

struct LsLibraryLosses {
    const LsSymbols *symbols;
    const GArray *stacks;
    guint8 *ran_in_start_up; /* of each module; NULL until needed */
};

LsLibraryLosses *ls_library_losses_new(const LsSymbols *symbols, const GArray *stacks)
{
    return g_memdup2(&(LsLibraryLosses){symbols, stacks}, sizeof(LsLibraryLosses));
}

void ls_library_losses_free(LsLibraryLosses *losses)
{
    g_free(losses->ran_in_start_up);
    g_free(losses);
}

static gboolean is_named(const LsModule *module, const char *prefix)
{
    return g_str_has_prefix(basename(module->path), prefix);
}

static gboolean is_library(const LsModule *module)
{
    return module && module->system && strstr(module->path, ".so") && !ls_module_path_is_libffi(module->path);
}

/* These allocate and start threads for every other library. */
static gboolean is_language_runtime(const LsModule *module)
{
    return is_named(module, "libc.so") || is_named(module, "libstdc++.so") || is_named(module, "libc++");
}

guint ls_count_library_frames(const LsSymbols *symbols, const GPtrArray *frames)
{
    guint count = 0;
    while (count < frames->len && is_library(ls_frame_module(symbols, g_ptr_array_index(frames, count))))
        count++;
    return count;
}

static StartUp find_start_up(const LsFrame *frame)
{
    if (!frame->function)
        return NO_START_UP;
    gsize length = ls_function_name_length(frame->function);
    for (gsize i = 0; i < G_N_ELEMENTS(start_up_functions); i++) {
        const char *name = start_up_functions[i].name;
        if (strncmp(name, frame->function, length) == 0 && !name[length])
            return start_up_functions[i].kind;
    }
    return NO_START_UP;
}

static void find_start_up_modules(LsLibraryLosses *losses)
{
    const LsSymbols *symbols = losses->symbols;
    enum { IN_LIBRARY, IN_PROGRAM, IN_START_UP };
    g_autofree guint8 *locations = g_new0(guint8, symbols->locations->len);
    for (guint i = 0; i < symbols->frames->len; i++) {
        const LsFrame *frame = ls_symbols_frame(symbols, i);
        if (!is_library(ls_frame_module(symbols, frame)))
            locations[frame->location] = IN_PROGRAM;
        else if (find_start_up(frame))
            locations[frame->location] = IN_START_UP;
    }

    losses->ran_in_start_up = g_new0(guint8, symbols->modules->len);
    g_autofree guint8 *nodes = g_new0(guint8, losses->stacks->len);
    for (LsStackId id = LS_FIRST_STACK; id < losses->stacks->len; id++) {
        const LsStackNode *node = &g_array_index(losses->stacks, LsStackNode, id);
        nodes[id] = locations[node->location] ?: nodes[node->parent];
        if (nodes[id] == IN_START_UP)
            losses->ran_in_start_up[ls_symbols_location(symbols, node->location)->module] = TRUE;
    }
}

static gboolean ran_in_start_up(LsLibraryLosses *losses, const LsModule *module)
{
    if (!losses->ran_in_start_up)
        find_start_up_modules(losses);
    return losses->ran_in_start_up[module - &g_array_index(losses->symbols->modules, LsModule, 0)];
}

/* A stack need not show that the program called it: a tail call leaves no frame. */
static gboolean is_linked_by_program(const LsSymbols *symbols, const LsModule *library)
{
    g_autofree char *entry = g_strconcat("\n", basename(library->path), "\n", NULL);
    for (guint i = 0; i < symbols->modules->len; i++) {
        const LsModule *module = &g_array_index(symbols->modules, LsModule, i);
        if (!is_library(module) && module->needed && strstr(module->needed, entry))
            return TRUE;
    }
    return FALSE;
}

/* The library frames of one stack. */
typedef struct {
    GPtrArray *frames;
    guint n_frames;
    GPtrArray *libraries;      /* each once, innermost first, without the language's runtime */
    const LsFrame *allocating; /* the innermost frame of the first of them */
    const LsModule *owner;     /* the first that did more than wrap malloc, or NULL */
} Calls;

static void clear_calls(Calls *calls)
{
    g_ptr_array_unref(calls->frames);
    g_ptr_array_unref(calls->libraries);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Calls, clear_calls)

static Calls list_calls(const LsLibraryLosses *losses, LsStackId stack)
{
    GPtrArray *frames = ls_stack_frames(losses->symbols, losses->stacks, stack);
    Calls calls = {frames, ls_count_library_frames(losses->symbols, frames), g_ptr_array_new()};
    for (guint i = 0; i < calls.n_frames; i++) {
        const LsFrame *frame = g_ptr_array_index(frames, i);
        const LsModule *module = ls_frame_module(losses->symbols, frame);
        if (is_language_runtime(module))
            continue;
        calls.allocating = calls.allocating ?: frame;
        if (!calls.owner && !ls_frame_is_known_wrapper(frame))
            calls.owner = module;
        if (!g_ptr_array_find(calls.libraries, module, NULL))
            g_ptr_array_add(calls.libraries, (gpointer)module);
    }
    return calls;
}

/* The loader calls constructors and destructors, which return nothing and are not exported. If it seems to
 * call an exported function, that is the tail call of a constructor, which may be the program's. */
static gboolean is_constructor(const LsSymbols *symbols, const LsFrame *frame, const LsFrame *caller)
{
    const LsModule *module = ls_frame_module(symbols, frame);
    return is_named(ls_frame_module(symbols, caller), "ld-linux") && !is_named(module, "ld-linux") &&
           !is_language_runtime(module) && !ls_symbols_location(symbols, frame->location)->is_exported;
}

static gboolean is_under_start_up(const LsLibraryLosses *losses, const Calls *calls, LsLoss loss)
{
    for (guint i = 0; i < calls->n_frames; i++) {
        const LsFrame *frame = g_ptr_array_index(calls->frames, i);
        StartUp kind = find_start_up(frame);
        if (i > 0 && is_constructor(losses->symbols, g_ptr_array_index(calls->frames, i - 1), frame))
            kind = loss.was_reloaded ? START_UP_REPEATABLE : START_UP_ONCE;
        if (kind == START_UP_ONCE || (kind == START_UP_REPEATABLE && loss.is_only_block))
            return TRUE;
    }
    return FALSE;
}

/* As a compiler thread of the Java VM is. A worker that makes a result for the program runs the code of one
 * library in the thread pool of another. */
static gboolean is_in_private_thread(LsLibraryLosses *losses, const Calls *calls, LsLoss loss)
{
    return calls->n_frames == calls->frames->len && calls->libraries->len == 1 &&
           !ls_stack_is_cut(losses->stacks, loss.stack) &&
           ran_in_start_up(losses, g_ptr_array_index(calls->libraries, 0));
}

/* As a graphics driver is, which a toolkit starts when it shows its first window. What comes from a general
 * allocator such as g_malloc, or from new, may be an object that any library can pass on. */
static gboolean is_in_back_end(const LsLibraryLosses *losses, const Calls *calls, LsLoss loss)
{
    LsCall call = loss.call;
    ls_count_operator_new_frames(losses->symbols, calls->frames, &call);
    return calls->libraries->len > LIBRARIES_AROUND_BACK_END && call != LS_CALL_NEW &&
           !ls_frame_is_known_wrapper(calls->allocating);
}

const LsModule *ls_library_losses_find(LsLibraryLosses *losses, LsLoss loss)
{
    g_auto(Calls) calls = list_calls(losses, loss.stack);
    if (!calls.owner || is_under_start_up(losses, &calls, loss))
        return calls.owner;
    if (!loss.is_only_block || is_linked_by_program(losses->symbols, g_ptr_array_index(calls.libraries, 0)))
        return NULL;
    return is_in_private_thread(losses, &calls, loss) || is_in_back_end(losses, &calls, loss) ? calls.owner
                                                                                              : NULL;
}

const LsModule *ls_library_losses_find_private(const LsLibraryLosses *losses, LsStackId stack)
{
    g_auto(Calls) calls = list_calls(losses, stack);
    if (!calls.owner || is_linked_by_program(losses->symbols, calls.owner))
        return NULL;
    const LsFrame *entry = g_ptr_array_index(calls.frames, calls.n_frames - 1);
    return entry->function && ls_frame_module(losses->symbols, entry) == calls.owner ? NULL : calls.owner;
}
