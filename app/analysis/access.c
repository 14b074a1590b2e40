#include "analysis/access.h"

#include "analysis/stack-sums.h"

#include <glib/gi18n.h>

enum { WORD_BYTES = 8 };

LsUse ls_access_judge(const LsAccess *access, gboolean instrumented)
{
    if (access->accesses && access->accesses >= access->bytes / WORD_BYTES)
        return LS_USE_HOT;
    if (!instrumented)
        return LS_USE_UNKNOWN;
    if (access->accesses)
        return LS_USE_COLD;
    /* The others were written by code that counts nothing. */
    return access->untouched_blocks == access->blocks ? LS_USE_UNTOUCHED : LS_USE_UNKNOWN;
}

/* What a system library allocates, as stdio does its buffers, it mostly uses itself, and it is not
 * instrumented. */
static gboolean is_programs_own(const LsFunctions *functions, const LsProcess *process, LsStackId stack)
{
    const LsFrame *frame = ls_functions_trim(functions, process->stacks, LS_TRIM_WRAPPERS, &stack);
    const LsModule *module = ls_frame_module(functions->symbols, frame);
    return module && !module->system;
}

LsStackUse ls_access_describe(const LsFunctions *functions, const LsProcess *process, LsStackId stack,
                              const LsAccess *access)
{
    gboolean is_seen = process->instrumented && access->blocks && is_programs_own(functions, process, stack);
    return (LsStackUse){
        .stack = stack,
        .access = *access,
        .per_byte = access->bytes ? (double)access->accesses / (double)access->bytes : 0,
        .mean_lifetime = access->blocks ? access->total_lifetime / (double)access->blocks : 0,
        .use = ls_access_judge(access, is_seen),
    };
}

static int compare_uses(gconstpointer one, gconstpointer other)
{
    const LsStackUse *a = one, *b = other;
    return (a->access.bytes < b->access.bytes) - (a->access.bytes > b->access.bytes);
}

GArray *ls_access_list(const LsFunctions *functions, const LsProcess *process)
{
    GArray *list = g_array_new(FALSE, TRUE, sizeof(LsStackUse));
    if (!process->accesses->len)
        return list;
    for (g_auto(LsStackWalk) walk = ls_stack_walk(process, LS_MEASURE_ACCESSES); ls_stack_walk_next(&walk);) {
        LsStackUse use = ls_access_describe(functions, process, walk.sum.bucket.stack, &walk.sum.access);
        if (use.access.blocks)
            g_array_append_val(list, use);
    }
    g_array_sort(list, compare_uses);
    return list;
}

const char *ls_use_key(LsUse use)
{
    static const char *const keys[] = {"hot", "cold", "untouched", "unknown"};
    return keys[use];
}

const char *ls_use_name(LsUse use)
{
    static const char *const names[] = {N_("hot"), N_("cold"), N_("never touched"), N_("use unknown")};
    return _(names[use]);
}

const char *ls_access_explain(const LsProcess *process)
{
    if (process->instrumented)
        return _("Every load and store of instrumented code is counted, and so are memcpy, memmove, memset, "
                 "and reads and writes of files and sockets. What other code reads or writes is not.");
    return _(
        "The program is not instrumented, so only accesses through memcpy, memmove and memset are counted, "
        "and reads and writes of files and sockets. "
        "To count every load and store, build it with clang and the flags that "
        "“pkg-config --cflags --libs leakscope-access” prints.");
}
