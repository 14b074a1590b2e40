/* Collapsed stacks: "outer;inner cost" on each line, and nothing else, since flame graph tools know no
 * comments. */
#include "analysis/stack-sums.h"
#include "base/text-safe.h"
#include "report/writers.h"

static char *make_name(const char *raw)
{
    return g_strdelimit(ls_text_safe(raw), ";", ':');
}

static guint64 cost_of(const LsStackSum *sum, LsProfile profile)
{
    if (ls_profile_is_sampled(profile))
        return sum->bucket.samples;
    return profile == LS_PROFILE_ACCESS ? sum->access.accesses : sum->bucket.peak_bytes;
}

/* `prefix` names the process, where there are several. `names` keeps that of each function. */
static void write_stack(const LsReport *report, const LsProcess *process, const LsStackSum *sum,
                        const char *prefix, GPtrArray *names)
{
    guint64 cost = cost_of(sum, report->snapshot->profile);
    if (!cost)
        return;
    fputs(prefix, report->out);
    if (ls_stack_is_cut(process->stacks, sum->bucket.stack))
        fputs("[cut];", report->out);
    g_autoptr(GPtrArray) frames = ls_stack_frames(report->symbols, process->stacks, sum->bucket.stack);
    for (guint i = frames->len; i-- > 0;) {
        guint32 function = ls_functions_of(report->functions, g_ptr_array_index(frames, i));
        gpointer *name = &g_ptr_array_index(names, function);
        if (!*name)
            *name = make_name(ls_functions_get(report->functions, function)->name);
        fputs_unlocked(*name, report->out);
        fputc_unlocked(i ? ';' : ' ', report->out);
    }
    fprintf(report->out, "%" G_GUINT64_FORMAT "\n", cost);
}

void ls_write_folded(const LsReport *report)
{
    const GPtrArray *processes = report->snapshot->processes;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(names, (int)report->functions->list->len);
    for (guint i = 0; i < processes->len; i++) {
        const LsProcess *process = g_ptr_array_index(processes, i);
        g_autofree char *program = g_path_get_basename(process->executable ? process->executable : "?");
        g_autofree char *name = make_name(program);
        g_autofree char *prefix =
            processes->len > 1 ? g_strdup_printf("%s (%d);", name, process->status.pid) : g_strdup("");
        g_auto(LsStackWalk) walk = ls_stack_walk(process, LS_MEASURE_PEAK_BYTES);
        while (ls_stack_walk_next(&walk))
            write_stack(report, process, &walk.sum, prefix, names);
    }
}
