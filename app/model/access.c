#include "config.h"

#include "model/access.h"

#include <glib/gi18n.h>

enum { WORD_BYTES = 8 };

LsUse ls_access_judge(const LsAccess *access, gboolean instrumented)
{
    if (access->accesses && access->accesses >= access->bytes / WORD_BYTES)
        return LS_USE_HOT;
    if (!instrumented)
        return LS_USE_UNKNOWN;
    return access->accesses ? LS_USE_COLD : LS_USE_UNTOUCHED;
}

void ls_access_add(LsAccess *sum, const LsAccess *part)
{
    if (!part->blocks)
        return;
    sum->least_lifetime = sum->blocks ? MIN(sum->least_lifetime, part->least_lifetime) : part->least_lifetime;
    sum->most_lifetime = MAX(sum->most_lifetime, part->most_lifetime);
    sum->total_lifetime += part->total_lifetime;
    sum->accesses += part->accesses;
    sum->blocks += part->blocks;
    sum->bytes += part->bytes;
    sum->untouched_blocks += part->untouched_blocks;
}

LsStackUse ls_access_describe(LsStackId stack, const LsAccess *access, gboolean instrumented)
{
    return (LsStackUse){
        .stack = stack,
        .access = *access,
        .per_byte = access->bytes ? (double)access->accesses / (double)access->bytes : 0,
        .mean_lifetime = access->blocks ? access->total_lifetime / (double)access->blocks : 0,
        .use = ls_access_judge(access, instrumented),
    };
}

static int compare_uses(gconstpointer one, gconstpointer other)
{
    const LsStackUse *a = one, *b = other;
    return (a->access.bytes < b->access.bytes) - (a->access.bytes > b->access.bytes);
}

GArray *ls_access_list(const LsProcess *process)
{
    GArray *list = g_array_new(FALSE, TRUE, sizeof(LsStackUse));
    g_autofree guint32 *entry_after = g_new0(guint32, process->stacks->len); /* by stack; 0 for none */
    for (guint i = 0; i < process->accesses->len; i++) {
        const LsAccess *access = &g_array_index(process->accesses, LsAccess, i);
        LsStackId stack = g_array_index(process->sites, LsSite, i).stack;
        if (!access->blocks)
            continue;
        if (!entry_after[stack])
            entry_after[stack] = g_array_set_size(list, list->len + 1)->len;
        LsStackUse *entry = &g_array_index(list, LsStackUse, entry_after[stack] - 1);
        ls_access_add(&entry->access, access);
        *entry = ls_access_describe(stack, &entry->access, process->instrumented);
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
        return _(
            "Every load and store of instrumented code is counted, and so are memcpy, memmove and memset.");
    return _(
        "The program is not instrumented, so only accesses through memcpy, memmove and memset are counted. "
        "To count every load and store, build it with clang and the flags that "
        "“pkg-config --cflags --libs leakscope-access” prints.");
}
