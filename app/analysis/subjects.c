#include "analysis/subjects.h"

#include "analysis/functions.h"

static void add_subject(GArray *subjects, const LsFunctions *functions, LsSubject subject)
{
    const LsFrame *site = ls_functions_site(functions, subject.process->stacks, subject.stack);
    subject.is_own = ls_blame_role(functions->blame, site) == LS_FRAME_OWN;
    if (!ls_frame_unrecorded_size(functions->symbols, site))
        g_array_append_val(subjects, subject);
}

static void add_process(GArray *subjects, const LsFunctions *functions, const LsProcess *process)
{
    const LsCheck *check = ls_process_last_check(process);
    for (guint i = 0; check && i < check->leaks->len; i++) {
        const LsLeak *leak = &g_array_index(check->leaks, LsLeak, i);
        if (leak->verdict == LS_VERDICT_LOST)
            add_subject(subjects, functions,
                        (LsSubject){process, leak->stack, ls_leak_total(leak).bytes, TRUE});
    }
    for (guint i = 0; i < process->growth->len; i++) {
        const LsGrowth *growth = &g_array_index(process->growth, LsGrowth, i);
        add_subject(subjects, functions, (LsSubject){process, growth->stack, growth->gain.bytes});
    }
}

static int rank(const LsSubject *subject)
{
    return 2 * subject->is_lost + subject->is_own;
}

static int compare_subjects(gconstpointer one, gconstpointer other)
{
    const LsSubject *a = one, *b = other;
    return rank(a) != rank(b) ? rank(b) - rank(a) : (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

static gboolean have_same_stack(const LsSubject *one, const LsSubject *other)
{
    LsStackId a = one->stack, b = other->stack;
    while (a >= LS_FIRST_STACK && b >= LS_FIRST_STACK) {
        const LsStackNode *x = &g_array_index(one->process->stacks, LsStackNode, a);
        const LsStackNode *y = &g_array_index(other->process->stacks, LsStackNode, b);
        if (x->location != y->location)
            return FALSE;
        a = x->parent;
        b = y->parent;
    }
    return a == b;
}

static gboolean has_stack(const GArray *subjects, const LsSubject *subject)
{
    for (guint i = 0; i < subjects->len; i++) {
        if (have_same_stack(&g_array_index(subjects, LsSubject, i), subject))
            return TRUE;
    }
    return FALSE;
}

GArray *ls_choose_subjects(const LsSnapshot *snapshot, gboolean only_running)
{
    g_autoptr(LsFunctions) functions =
        ls_functions_new(snapshot->symbols, (const char *const *)snapshot->skip);
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(LsSubject));
    for (guint i = 0; i < snapshot->processes->len; i++) {
        const LsProcess *process = g_ptr_array_index(snapshot->processes, i);
        if (only_running && process->status.state != LS_PROCESS_RUNNING)
            continue;
        if (!process->status.bystander || snapshot->processes->len == 1)
            add_process(all, functions, process);
    }
    g_array_sort(all, compare_subjects);

    GArray *chosen = g_array_new(FALSE, FALSE, sizeof(LsSubject));
    for (guint i = 0; i < all->len && chosen->len < LS_MOST_SUBJECTS; i++) {
        const LsSubject *subject = &g_array_index(all, LsSubject, i);
        if (rank(subject) == rank(&g_array_index(all, LsSubject, 0)) && !has_stack(chosen, subject))
            g_array_append_vals(chosen, subject, 1);
    }
    return chosen;
}
