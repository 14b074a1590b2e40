#include "symbols/blame.h"

#include "base/error.h"
#include "symbols/demangle.h"
#include "symbols/symbolizer.h"
#include "symbols/wrappers.h"

#include <glib/gi18n.h>

/* How many frames deep a wrapper's own helpers go. They are static, and so mostly have no name. */
enum { WRAPPER_HELPER_FRAMES = 2 };

struct LsBlame {
    LsSymbols *symbols;
    GHashTable *skipped_names;
    GPtrArray *skipped_patterns; /* GRegex */
    gint *roles;                 /* of each frame: its role + 1, or 0 until somebody asks */
    guint n_roles;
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

LsBlame *ls_blame_new(LsSymbols *symbols, const char *const *skip)
{
    LsBlame *blame = g_new0(LsBlame, 1);
    blame->symbols = ls_symbols_ref(symbols);
    blame->skipped_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    blame->skipped_patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
    blame->n_roles = symbols->frames->len;
    blame->roles = g_new0(gint, blame->n_roles);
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
    g_free(blame->roles);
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

/* Standard libraries of C++ and Rust, wherever their compiler is installed, and crates that Cargo fetched. */
static gboolean is_library_source(const char *file)
{
    static const char *const parts[] = {"/include/c++/", "/lib/gcc/",   "/lib/clang/",
                                        "/rustlib/src/", "/src/rustc-", "/.cargo/registry/"};
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (strstr(file, parts[i]))
            return TRUE;
    }
    return ls_path_is_system(file) || g_str_has_prefix(file, "/rustc/") ||
           g_str_has_prefix(file, "/rust/deps/") || g_str_has_prefix(file, "/cargo/registry/");
}

/* For code without lines. "core" and "alloc" are fair names for a user's C++ namespace. */
static gboolean is_library_name(const LsFrame *frame)
{
    const char *name = frame->function + strspn(frame->function, "<");
    if (g_str_has_prefix(name, "std::") || g_str_has_prefix(name, "__gnu_cxx::") ||
        g_str_equal(name, "_start"))
        return TRUE;
    return frame->symbol && ls_symbol_is_rust(frame->symbol) &&
           (g_str_has_prefix(name, "core::") || g_str_has_prefix(name, "alloc::") ||
            g_str_has_prefix(name, "hashbrown::"));
}

static LsFrameRole judge_role(const LsBlame *blame, const LsFrame *frame)
{
    if (ls_frame_is_known_wrapper(frame) || is_skipped(blame, frame))
        return LS_FRAME_WRAPPER;
    const LsModule *module = ls_frame_module(blame->symbols, frame);
    if (module && module->system)
        return LS_FRAME_LIBRARY;
    gboolean library =
        frame->file ? is_library_source(frame->file) : frame->function && is_library_name(frame);
    return library ? LS_FRAME_LIBRARY : LS_FRAME_OWN;
}

LsFrameRole ls_blame_role(const LsBlame *blame, const LsFrame *frame)
{
    gsize index = ((guintptr)frame - (guintptr)blame->symbols->frames->data) / sizeof(LsFrame);
    if (index >= blame->n_roles)
        return judge_role(blame, frame);
    /* Threads that race here store the same value. */
    gint known = g_atomic_int_get(&blame->roles[index]);
    if (!known) {
        known = (gint)judge_role(blame, frame) + 1;
        g_atomic_int_set(&blame->roles[index], known);
    }
    return known - 1;
}

static gboolean is_helper_of_wrapper(const LsBlame *blame, const GPtrArray *frames, guint index)
{
    for (guint i = index + 1; i <= index + WRAPPER_HELPER_FRAMES && i < frames->len; i++) {
        const LsFrame *caller = g_ptr_array_index(frames, i);
        if (ls_blame_role(blame, caller) == LS_FRAME_WRAPPER && ls_frame_is_known_wrapper(caller))
            return TRUE;
    }
    return FALSE;
}

guint ls_blame_find_site(const LsBlame *blame, const GPtrArray *frames)
{
    for (guint i = 0; i < frames->len; i++) {
        if (ls_blame_role(blame, g_ptr_array_index(frames, i)) == LS_FRAME_OWN)
            return i;
    }
    for (guint i = 0; i < frames->len; i++) {
        if (ls_blame_role(blame, g_ptr_array_index(frames, i)) != LS_FRAME_WRAPPER &&
            !is_helper_of_wrapper(blame, frames, i))
            return i;
    }
    return frames->len - 1;
}
