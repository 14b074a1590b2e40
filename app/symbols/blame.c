#include "symbols/blame.h"

#include "base/error.h"
#include "symbols/demangle.h"
#include "symbols/symbolizer.h"
#include "symbols/wrappers.h"

#include <glib/gi18n.h>

/* How many frames deep a wrapper's own helpers go. They are static, and so mostly have no name. */
enum { WRAPPER_HELPER_FRAMES = 2 };

/* A library's function that makes an object and its helper, GLib's frames aside. */
enum { CONSTRUCTOR_FRAMES = 2 };

/* A program called "ls" would claim too many libraries. */
enum { SHORTEST_NAME = 3 };

struct LsBlame {
    LsSymbols *symbols;
    GHashTable *skipped_names;
    GPtrArray *skipped_patterns; /* GRegex */
    guint8 *in_program;          /* of each module */
    gboolean has_own_code;
    gint *ranks; /* of each frame: its rank + 1, or 0 until somebody asks */
    guint n_ranks;
};

static gboolean is_pattern(const char *entry)
{
    return strlen(entry) > 2 && entry[0] == '/' && g_str_has_suffix(entry, "/");
}

static GRegex *compile_pattern(const char *entry, GError **error)
{
    g_autofree char *pattern = g_strndup(entry + 1, strlen(entry) - 2);
    return g_regex_new(pattern, G_REGEX_RAW, 0, error);
}

gboolean ls_blame_validate_skip(const char *const *skip, GError **error)
{
    for (; skip && *skip; skip++) {
        if (!is_pattern(*skip))
            continue;
        g_autoptr(GError) cause = NULL;
        g_autoptr(GRegex) pattern = compile_pattern(*skip, &cause);
        if (!pattern) {
            g_set_error(error, LS_ERROR, LS_ERROR_INVALID_INPUT, _("Cannot skip the functions “%s”: %s"),
                        *skip, cause->message);
            return FALSE;
        }
    }
    return TRUE;
}

/* "gimp" for gimp-2.10, and "soffice" for soffice.bin. NULL for a library or an interpreter. */
static char *name_program(const LsModule *module)
{
    static const char *const interpreters[] = {"gjs-console", "guile",  "java", "lua", "luajit",
                                               "node",        "nodejs", "perl", "php", "python",
                                               "ruby",        "tclsh",  "wish", NULL};
    if (!module->system || module->path[0] != '/' || strstr(basename(module->path), ".so"))
        return NULL;
    g_autofree char *name = g_ascii_strdown(basename(module->path), -1);
    gsize length = strlen(name);
    if (g_str_has_suffix(name, ".bin") || g_str_has_suffix(name, "-bin"))
        length -= strlen(".bin");
    while (length && strchr("0123456789.-", name[length - 1]))
        length--;
    name[length] = '\0';
    return g_strv_contains(interpreters, name) ? NULL : g_steal_pointer(&name);
}

/* Such as /usr/lib/libreoffice/program, but not /usr/lib or /usr/lib/x86_64-linux-gnu. */
static gboolean is_private_folder(const char *folder)
{
    return g_str_has_prefix(folder, "/usr/lib") && strchr(folder + strlen("/usr/lib"), '/') &&
           !strstr(basename(folder), "-linux-");
}

static void add_libraries(const LsSymbols *symbols, const LsModule *program, const char *name, guint8 *flags)
{
    g_autofree char *prefix = g_strconcat("lib", name, NULL),
                    *named_folder = g_strconcat("/", name, "/", NULL);
    g_autofree char *folder = g_path_get_dirname(program->path), *beside = g_strconcat(folder, "/", NULL);
    gboolean is_private = is_private_folder(folder), is_telling = strlen(name) >= SHORTEST_NAME;
    for (guint i = 0; i < symbols->modules->len; i++) {
        const char *path = g_array_index(symbols->modules, LsModule, i).path;
        flags[i] |= (is_private && g_str_has_prefix(path, beside)) ||
                    (is_telling && (g_ascii_strncasecmp(basename(path), prefix, strlen(prefix)) == 0 ||
                                    strstr(path, named_folder)));
    }
}

/* Flags those of the system's modules that make up a program that came with the system, as libgeany does for
 * Geany, and are not only its libraries. It goes by their paths, so a capture is enough. An interpreter is no
 * such program: its script is. */
static guint8 *find_program_modules(const LsSymbols *symbols)
{
    /* Bounds the work for a capture that lists any number of programs. */
    guint programs_left = 256;
    guint8 *flags = g_new0(guint8, symbols->modules->len + 1);
    for (guint i = 0; i < symbols->modules->len && programs_left; i++) {
        const LsModule *module = &g_array_index(symbols->modules, LsModule, i);
        g_autofree char *name = name_program(module);
        if (!name)
            continue;
        flags[i] = TRUE;
        add_libraries(symbols, module, name, flags);
        programs_left--;
    }
    return flags;
}

LsBlame *ls_blame_new(LsSymbols *symbols, const char *const *skip)
{
    LsBlame *blame = g_new0(LsBlame, 1);
    blame->symbols = ls_symbols_ref(symbols);
    blame->skipped_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    blame->skipped_patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
    blame->in_program = find_program_modules(symbols);
    blame->has_own_code = ls_symbols_have_own_code(symbols);
    blame->n_ranks = symbols->frames->len;
    blame->ranks = g_new0(gint, blame->n_ranks);
    for (; skip && *skip; skip++) {
        GRegex *pattern = is_pattern(*skip) ? compile_pattern(*skip, NULL) : NULL;
        if (pattern)
            g_ptr_array_add(blame->skipped_patterns, pattern);
        else
            g_hash_table_add(blame->skipped_names, g_strdup(*skip));
    }
    return blame;
}

void ls_blame_free(LsBlame *blame)
{
    ls_symbols_unref(blame->symbols);
    g_hash_table_unref(blame->skipped_names);
    g_ptr_array_unref(blame->skipped_patterns);
    g_free(blame->in_program);
    g_free(blame->ranks);
    g_free(blame);
}

static gboolean is_skipped(const LsBlame *blame, const LsFrame *frame)
{
    if (!frame->function)
        return FALSE;
    for (guint i = 0; i < blame->skipped_patterns->len; i++) {
        if (g_regex_match(g_ptr_array_index(blame->skipped_patterns, i), frame->function, 0, NULL))
            return TRUE;
    }
    g_autofree char *without_parameters =
        g_strndup(frame->function, ls_function_name_length(frame->function));
    return g_hash_table_contains(blame->skipped_names, frame->function) ||
           g_hash_table_contains(blame->skipped_names, without_parameters) ||
           (frame->symbol && g_hash_table_contains(blame->skipped_names, frame->symbol));
}

/* Of C++ and Rust, wherever their compiler is installed. */
static gboolean is_standard_source(const char *file)
{
    static const char *const parts[] = {"/include/c++/", "/rustlib/src/", "/src/rustc-"};
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (strstr(file, parts[i]))
            return TRUE;
    }
    return g_str_has_prefix(file, "/rustc/") || g_str_has_prefix(file, "/rust/deps/");
}

/* Also a compiler's headers, and crates that Cargo fetched. */
static gboolean is_library_source(const char *file)
{
    return is_standard_source(file) || ls_path_is_system(file) || strstr(file, "/lib/gcc/") ||
           strstr(file, "/lib/clang/") || strstr(file, "/.cargo/registry/") ||
           g_str_has_prefix(file, "/cargo/registry/");
}

/* For code without lines. "core" and "alloc" are fair names for a user's C++ namespace. */
static gboolean is_library_name(const LsFrame *frame)
{
    const char *name = frame->function + strspn(frame->function, "<");
    if (g_str_has_prefix(name, "std::") || g_str_has_prefix(name, "__gnu_cxx::") ||
        g_str_has_prefix(name, "__rustc::") || g_str_equal(name, "_start"))
        return TRUE;
    return frame->symbol && ls_symbol_is_rust(frame->symbol) &&
           (g_str_has_prefix(name, "core::") || g_str_has_prefix(name, "alloc::") ||
            g_str_has_prefix(name, "hashbrown::"));
}

/* The C library's start counts as one, since a stripped program's _start has no name. */
static gboolean is_event_loop(const LsFrame *frame)
{
    static const char *const loops[] = {
        "g_main_context_dispatch",
        "g_main_context_iteration",
        "g_main_loop_run",
        "QCoreApplication::processEvents",
        "QEventLoop::exec",
        "QEventLoop::processEvents",
        "ev_run",
        "event_base_loop",
        "sd_event_dispatch",
        "uv_run",
        "wl_event_loop_dispatch",
        "__libc_start_main",
        NULL,
    };
    g_autofree char *name = g_strndup(frame->function, ls_function_name_length(frame->function));
    return g_strv_contains(loops, name);
}

static LsFrameRank judge_rank(const LsBlame *blame, const LsFrame *frame)
{
    if (ls_frame_is_known_wrapper(frame))
        return LS_RANK_WRAPPER;
    if (is_skipped(blame, frame) || ls_frame_is_own_wrapper(frame))
        return LS_RANK_SKIPPED;
    const LsModule *module = ls_frame_module(blame->symbols, frame);
    gboolean is_system = module && module->system;
    if (is_system && !blame->in_program[ls_symbols_location(blame->symbols, frame->location)->module]) {
        if (frame->function && is_event_loop(frame))
            return LS_RANK_EVENT_LOOP;
        return ls_module_is_glib(module) ? LS_RANK_GLIB : LS_RANK_LIBRARY;
    }
    /* On AArch64, an atomic operation is a call of the compiler's runtime, which is linked in. */
    if ((frame->file ? is_library_source(frame->file) : frame->function && is_library_name(frame)) ||
        (frame->function && g_str_has_prefix(frame->function, "__aarch64_")))
        return LS_RANK_LIBRARY;
    return is_system ? LS_RANK_PROGRAM : LS_RANK_OWN;
}

LsFrameRank ls_blame_rank(const LsBlame *blame, const LsFrame *frame)
{
    gsize index = ((guintptr)frame - (guintptr)blame->symbols->frames->data) / sizeof(LsFrame);
    if (index >= blame->n_ranks)
        return judge_rank(blame, frame);
    /* Threads that race here store the same value. */
    gint known = g_atomic_int_get(&blame->ranks[index]);
    if (!known) {
        known = (gint)judge_rank(blame, frame) + 1;
        g_atomic_int_set(&blame->ranks[index], known);
    }
    return known - 1;
}

LsFrameRole ls_blame_role(const LsBlame *blame, const LsFrame *frame)
{
    LsFrameRank rank = ls_blame_rank(blame, frame);
    if (rank <= LS_RANK_WRAPPER)
        return LS_FRAME_WRAPPER;
    return rank >= (blame->has_own_code ? LS_RANK_OWN : LS_RANK_PROGRAM) ? LS_FRAME_OWN : LS_FRAME_LIBRARY;
}

gboolean ls_site_search_add(LsSiteSearch *search, LsFrameRank rank)
{
    guint place = ++search->n_frames, *first = search->first;
    if (rank >= LS_RANK_EVENT_LOOP && !first[MIN(rank, search->enough)])
        first[MIN(rank, search->enough)] = place;
    for (LsFrameRank helper = LS_RANK_GLIB; rank == LS_RANK_WRAPPER && helper <= search->enough; helper++) {
        if (first[helper] + WRAPPER_HELPER_FRAMES >= place)
            first[helper] = 0;
    }
    gboolean is_sure = first[search->enough] && first[search->enough] + WRAPPER_HELPER_FRAMES <= place;
    return !is_sure && rank != LS_RANK_OWN && rank != LS_RANK_EVENT_LOOP;
}

guint ls_site_search_result(const LsSiteSearch *search)
{
    for (LsFrameRank rank = search->enough; rank >= LS_RANK_EVENT_LOOP; rank--) {
        if (search->first[rank])
            return search->first[rank] - 1;
    }
    return search->n_frames - 1;
}

guint ls_blame_find_site(const LsBlame *blame, const GPtrArray *frames)
{
    LsSiteSearch search = {LS_RANK_OWN};
    for (guint i = 0; i < frames->len; i++) {
        if (!ls_site_search_add(&search, ls_blame_rank(blame, g_ptr_array_index(frames, i))))
            break;
    }
    return ls_site_search_result(&search);
}

static gboolean is_standard_library(const LsBlame *blame, const LsFrame *frame)
{
    if (ls_blame_role(blame, frame) == LS_FRAME_OWN)
        return FALSE;
    const LsModule *module = ls_frame_module(blame->symbols, frame);
    return (frame->file && is_standard_source(frame->file)) || (frame->function && is_library_name(frame)) ||
           (module && strstr(module->path, "/libstdc++.so"));
}

guint ls_count_folded_frames(const LsBlame *blame, const GPtrArray *frames, guint first, guint site)
{
    guint end = first, limit = first <= site ? site : frames->len;
    /* Such as the program's own operator new, or Rust's __rust_alloc. */
    while (first == 0 && end < limit && ls_blame_rank(blame, frames->pdata[end]) == LS_RANK_WRAPPER &&
           !is_standard_library(blame, frames->pdata[end]))
        end++;
    if (end == limit || !is_standard_library(blame, frames->pdata[end]))
        return 1;
    while (end < limit && is_standard_library(blame, frames->pdata[end]))
        end++;
    return end - first;
}

LsMaker ls_blame_find_maker(const LsBlame *blame, const GPtrArray *frames)
{
    guint site = ls_blame_find_site(blame, frames), depth = 0;
    if (ls_blame_rank(blame, g_ptr_array_index(frames, site)) < LS_RANK_PROGRAM)
        return LS_MAKER_TOOLKIT;
    LsMaker maker = LS_MAKER_PROGRAM;
    gboolean is_in_glib = FALSE;
    for (guint i = site; i-- > 0;) {
        const LsFrame *frame = g_ptr_array_index(frames, i);
        const LsModule *module = ls_frame_module(blame->symbols, frame);
        LsFrameRank rank = ls_blame_rank(blame, frame);
        if (rank <= LS_RANK_WRAPPER && maker == LS_MAKER_PROGRAM)
            break;
        maker = MIN(maker, module && module->system ? LS_MAKER_CALL : LS_MAKER_TEMPLATE);
        is_in_glib |= rank == LS_RANK_GLIB;
        depth +=
            rank == LS_RANK_LIBRARY && maker == LS_MAKER_CALL && !ls_frame_is_inlined(blame->symbols, frame);
        /* What GLib calls in turn is a signal's handler, or the constructor of another object. */
        if (depth > CONSTRUCTOR_FRAMES || (is_in_glib && rank == LS_RANK_LIBRARY))
            return LS_MAKER_LIBRARY;
    }
    return maker;
}
