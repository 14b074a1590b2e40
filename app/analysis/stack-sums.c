#include "analysis/stack-sums.h"

void ls_site_add(LsSite *sum, const LsSite *part)
{
    sum->allocations += part->allocations;
    sum->bytes += part->bytes;
    sum->temporaries += part->temporaries;
    sum->live_bytes += part->live_bytes;
    sum->peak_bytes += part->peak_bytes;
    sum->live_blocks += part->live_blocks;
}

guint ls_stack_sums_visit(const LsProcess *process, LsMeasure measure, LsStackSumFunc visit, gpointer data)
{
    const GArray *sites = ls_measure_sites(process, measure);
    gboolean has_access = sites == process->sites && process->accesses->len;

    /* A list of sites for each stack. Sites count from 1 here, so that 0 ends a list. */
    g_autofree guint32 *first = g_new0(guint32, process->stacks->len);
    g_autofree guint32 *next = g_new0(guint32, sites->len + 1);
    for (guint32 site = sites->len; site > 0; site--) {
        LsStackId stack = g_array_index(sites, LsSite, site - 1).stack;
        next[site] = first[stack];
        first[stack] = site;
    }

    guint n_stacks = 0;
    for (LsStackId stack = LS_FIRST_STACK; stack < process->stacks->len; stack++) {
        if (!first[stack])
            continue;
        LsStackSum sum = {.site.stack = stack, .has_access = has_access};
        for (guint32 site = first[stack]; site; site = next[site]) {
            ls_site_add(&sum.site, &g_array_index(sites, LsSite, site - 1));
            if (has_access)
                ls_access_add(&sum.access, &g_array_index(process->accesses, LsAccess, site - 1));
        }
        visit(&sum, data);
        n_stacks++;
    }
    return n_stacks;
}
