#include "suppress/suppressions.h"

#include "base/error.h"
#include "base/shared.h"
#include "snapshot/snapshot.h"
#include "suppress/default-suppressions.h"
#include "suppress/library-losses.h"
#include "suppress/suppression-reader.h"
#include "symbols/demangle.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <stdio.h>

/* What a rule that Valgrind wrote calls the module of malloc, and a function without a name. */
#define ALLOCATOR_MODULE "/usr/libexec/valgrind/vgpreload_memcheck-amd64-linux.so"
#define UNKNOWN_FUNCTION "???"

struct LsSuppressions {
    GRWLock lock; /* over `rules`, which only grows, so that a rule's name stays valid */
    GPtrArray *rules;
    GPtrArray *defaults;
};

/* A stack as Valgrind sees it: one or two frames of the allocator, and then the recorded frames. */
typedef struct {
    const LsSymbols *symbols;
    const GPtrArray *frames;
    guint first, end; /* the part of `frames` that may be matched */
    guint n_allocator_frames;
    LsCall call;
    gboolean may_be_array; /* new[] jumps to new, and leaves no frame of its own */
} Stack;

LsSuppressions *ls_suppressions_new(void)
{
    LsSuppressions *suppressions = g_atomic_rc_box_new0(LsSuppressions);
    g_rw_lock_init(&suppressions->lock);
    suppressions->rules = ls_rule_array_new();
    suppressions->defaults = ls_rule_array_new();
    return suppressions;
}

static void clear_suppressions(gpointer data)
{
    LsSuppressions *suppressions = data;
    g_rw_lock_clear(&suppressions->lock);
    g_ptr_array_unref(suppressions->rules);
    g_ptr_array_unref(suppressions->defaults);
}

LS_DEFINE_REF_AND_UNREF(LsSuppressions, ls_suppressions, clear_suppressions)

void ls_suppressions_add_defaults(LsSuppressions *suppressions)
{
    g_autoptr(GError) error = NULL;
    g_ptr_array_unref(suppressions->defaults);
    suppressions->defaults =
        ls_rules_read("default.supp", LS_DEFAULT_SUPPRESSIONS, strlen(LS_DEFAULT_SUPPRESSIONS), &error);
    g_assert_no_error(error);
}

gboolean ls_suppressions_have_defaults(const LsSuppressions *suppressions)
{
    return suppressions->defaults->len > 0;
}

gboolean ls_suppressions_add_text(LsSuppressions *suppressions, const char *path, const char *text,
                                  gsize length, GError **error)
{
    if (length > LS_LARGEST_SUPPRESSION_FILE) {
        g_autofree char *name = g_filename_display_name(path);
        g_set_error(error, LS_ERROR, LS_ERROR_INVALID_INPUT,
                    _("“%s” is larger than 8 MiB, the limit for a file of suppressions."), name);
        return FALSE;
    }
    GPtrArray *rules = ls_rules_read(path, text, length, error);
    if (!rules)
        return FALSE;
    g_rw_lock_writer_lock(&suppressions->lock);
    g_ptr_array_extend_and_steal(suppressions->rules, rules);
    g_rw_lock_writer_unlock(&suppressions->lock);
    return TRUE;
}

gboolean ls_suppressions_add_file(LsSuppressions *suppressions, const char *path, GError **error)
{
    /* The file may be a pipe or endless, so its size is known only by reading. */
    g_autofree char *text = g_malloc(LS_LARGEST_SUPPRESSION_FILE + 1);
    FILE *file = fopen(path, "re");
    gsize length = file ? fread(text, 1, LS_LARGEST_SUPPRESSION_FILE + 1, file) : 0;
    int failure = !file || ferror(file) ? errno : 0;
    g_clear_pointer(&file, fclose);

    if (!failure)
        return ls_suppressions_add_text(suppressions, path, text, length, error);
    g_autofree char *name = g_filename_display_name(path);
    g_set_error(error, LS_ERROR, LS_ERROR_INVALID_INPUT, _("Cannot read the suppressions in “%s”: %s."), name,
                g_strerror(failure));
    return FALSE;
}

/* Only the last "*" is ever tried again, so the time is at most the product of the lengths. GPatternSpec and
 * fnmatch() both want valid characters, and the latter gives "operator[]" a meaning. */
static gboolean bytes_match(const char *pattern, const char *text, gsize length)
{
    const char *end = text + length;
    const char *after_star = NULL;
    const char *retry = NULL;
    while (text < end) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern == '?' || *pattern == *text) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return FALSE;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

static gboolean text_matches(const char *pattern, const char *text)
{
    return text && bytes_match(pattern, text, strlen(text));
}

static gboolean is_libc(const LsModule *module)
{
    return module && strstr(module->path, "/libc.so");
}

/* Valgrind has one name for all that runs before main. Without symbols, the frame next to main has none. */
static gboolean is_below_main(const LsFrame *frame, const LsModule *module)
{
    if (!frame->function)
        return is_libc(module);
    return g_str_has_prefix(frame->function, "__libc_start_") || g_str_equal(frame->function, "_start");
}

/* Valgrind refuses clone3, so under it threads start from clone. Neither that frame nor the next has a name
 * without libc's debug file. `outer_frames` counts the frames beyond this one. */
static gboolean thread_start_matches(const char *pattern, const LsFrame *frame, guint outer_frames)
{
    if (outer_frames == 1 && !frame->function)
        return g_str_equal(pattern, "start_thread");
    return outer_frames == 0 && (!frame->function || g_str_has_suffix(frame->function, "clone3")) &&
           (g_str_equal(pattern, "clone") || g_str_equal(pattern, "__clone"));
}

static gboolean function_matches(const char *pattern, const LsFrame *frame)
{
    if (!frame->function)
        return text_matches(pattern, UNKNOWN_FUNCTION);
    if (text_matches(pattern, frame->function) || text_matches(pattern, frame->symbol))
        return TRUE;
    gsize length = ls_function_name_length(frame->function);
    return frame->function[length] && bytes_match(pattern, frame->function, length);
}

static gboolean alias_matches(const char *pattern, const LsFrame *frame)
{
    for (const char *alias = frame->aliases; alias && *alias;) {
        gsize length = strcspn(alias, "\n");
        if (bytes_match(pattern, alias, length))
            return TRUE;
        alias += length + (alias[length] != '\0');
    }
    return FALSE;
}

/* The loader knows a library by its link, /lib/libz.so.1, and Valgrind by its file, /usr/lib/libz.so.1.3. */
static gboolean module_matches(const char *pattern, const LsModule *module)
{
    if (!module)
        return text_matches(pattern, UNKNOWN_FUNCTION);
    return text_matches(pattern, module->path) || text_matches(pattern, module->real_path) ||
           (g_str_has_prefix(pattern, "/usr/lib") && text_matches(pattern + strlen("/usr"), module->path));
}

static gboolean source_matches(const LsRuleStep *step, const LsFrame *frame)
{
    if (!frame->file || (step->line && step->line != frame->line))
        return FALSE;
    return text_matches(step->pattern, frame->file) || text_matches(step->pattern, basename(frame->file));
}

static gboolean frame_matches(const LsRuleStep *step, const Stack *stack, guint index)
{
    const LsFrame *frame = g_ptr_array_index(stack->frames, index);
    const LsModule *module = ls_frame_module(stack->symbols, frame);
    switch (step->kind) {
    case LS_STEP_FUNCTION:
        if (g_str_equal(step->pattern, "(below main)"))
            return is_below_main(frame, module);
        if (g_str_equal(step->pattern, "UnknownInlinedFun"))
            return ls_frame_is_inlined(stack->symbols, frame);
        return function_matches(step->pattern, frame) || alias_matches(step->pattern, frame) ||
               (stack->frames->len - index <= 2 && is_libc(module) &&
                thread_start_matches(step->pattern, frame, stack->frames->len - index - 1));
    case LS_STEP_MODULE:
        return module_matches(step->pattern, module);
    case LS_STEP_SOURCE:
        return source_matches(step, frame);
    default:
        return (frame->function && function_matches(step->pattern, frame)) || source_matches(step, frame) ||
               (module && module_matches(step->pattern, module));
    }
}

/* A kind of call stands for several functions, and a rule may name any of them. */
static gboolean allocator_matches(const LsRuleStep *step, LsCall call)
{
    static const char *const other_names[LS_N_CALLS][5] = {
        [LS_CALL_REALLOC] = {"reallocarray"},
        [LS_CALL_ALIGNED] = {"posix_memalign", "aligned_alloc", "valloc", "pvalloc"},
        [LS_CALL_NEW] = {"operator new", "_ZnwmRKSt9nothrow_t", "_ZnwmSt11align_val_t",
                         "_ZnwmSt11align_val_tRKSt9nothrow_t"},
        [LS_CALL_NEW_ARRAY] = {"operator new[]", "_ZnamRKSt9nothrow_t", "_ZnamSt11align_val_t",
                               "_ZnamSt11align_val_tRKSt9nothrow_t"},
    };
    if (step->kind == LS_STEP_MODULE)
        return text_matches(step->pattern, ALLOCATOR_MODULE);
    if (step->kind == LS_STEP_SOURCE)
        return text_matches(step->pattern, "vg_replace_malloc.c");
    for (const char *const *name = other_names[call]; *name; name++) {
        if (text_matches(step->pattern, *name))
            return TRUE;
    }
    return text_matches(step->pattern, ls_call_symbol(call));
}

static gboolean step_matches(const LsRuleStep *step, const Stack *stack, guint depth)
{
    if (depth >= stack->n_allocator_frames)
        return frame_matches(step, stack, stack->first + depth - stack->n_allocator_frames);
    if (stack->may_be_array && allocator_matches(step, LS_CALL_NEW_ARRAY))
        return TRUE;
    gboolean inner_malloc = stack->call == LS_CALL_REALLOC && depth + 1 < stack->n_allocator_frames;
    return allocator_matches(step,
                             inner_malloc && step->kind == LS_STEP_FUNCTION ? LS_CALL_MALLOC : stack->call);
}

/* The algorithm of bytes_match(), with "..." in place of "*". Outer frames may be left over. */
static gboolean steps_match(const GArray *steps, const Stack *stack)
{
    guint after_gap = 0;
    guint retry = 0;
    for (guint next = 0, depth = 0; next < steps->len;) {
        const LsRuleStep *step = &g_array_index(steps, LsRuleStep, next);
        if (step->kind == LS_STEP_GAP) {
            after_gap = ++next;
            retry = depth;
        } else if (depth == stack->n_allocator_frames + stack->end - stack->first) {
            return FALSE;
        } else if (step_matches(step, stack, depth)) {
            next++;
            depth++;
        } else if (after_gap) {
            next = after_gap;
            depth = ++retry;
        } else {
            return FALSE;
        }
    }
    return TRUE;
}

static const char *find_rule(const GPtrArray *rules, Stack stack, LsVerdict verdict)
{
    /* Under Valgrind, realloc(NULL) goes on into malloc, and posix_memalign into memalign. */
    guint most = stack.call == LS_CALL_REALLOC || stack.call == LS_CALL_ALIGNED ? 2 : 1;
    for (guint i = 0; i < rules->len; i++) {
        const LsRule *rule = g_ptr_array_index(rules, i);
        if (!(rule->verdicts & (1U << verdict)))
            continue;
        for (stack.n_allocator_frames = 1; stack.n_allocator_frames <= most; stack.n_allocator_frames++) {
            if (steps_match(rule->steps, &stack))
                return rule->name;
        }
    }
    return NULL;
}

const char *ls_suppressions_match(LsSuppressions *suppressions, const LsSymbols *symbols,
                                  const GPtrArray *frames, LsCall call, LsVerdict verdict)
{
    Stack stack = {.symbols = symbols, .frames = frames, .end = frames->len, .call = call};
    stack.first = ls_count_operator_new_frames(symbols, frames, &stack.call);
    stack.may_be_array = stack.first > 0 && call != LS_CALL_NEW;
    g_rw_lock_reader_lock(&suppressions->lock);
    const char *name = find_rule(suppressions->rules, stack, verdict);
    g_rw_lock_reader_unlock(&suppressions->lock);
    if (name || !ls_suppressions_have_defaults(suppressions))
        return name;
    /* So that no default rule reaches through the program's own code, whatever gaps it has. */
    stack.end = MAX(stack.first, ls_count_library_frames(symbols, frames));
    return find_rule(suppressions->defaults, stack, verdict);
}
