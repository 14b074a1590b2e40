#include "analysis/call-path.h"

#include "analysis/call-tree-private.h"

#define OFF_THE_PATH G_MAXUINT32

guint64 ls_key_add_text(guint64 key, const char *text)
{
    static const guint64 prime = 0x100000001b3;
    for (const char *c = text; c && *c; c++)
        key = (key ^ (guchar)*c) * prime;
    return (key ^ 0x100) * prime;
}

guint64 ls_function_key(const LsFunctions *functions, guint32 function)
{
    const LsFunction *found = ls_functions_get(functions, function);
    guint64 key = ls_key_add_text(ls_key_add_text(0, found->name), found->file);
    return ls_key_add_text(key, found->module ? found->module->path : NULL) + found->role;
}

guint64 ls_line_key(const LsFunctions *functions, const LsFrame *frame)
{
    return ls_function_key(functions, ls_functions_of(functions, frame)) + frame->line;
}

LsCallPath *ls_call_path_for_frame(const LsFrame *frame)
{
    LsCallPath *path = g_new(LsCallPath, 1);
    *path = (LsCallPath){LS_PATH_ANYWHERE, g_array_new(FALSE, FALSE, sizeof(guint32)), frame};
    return path;
}

LsCallPath *ls_call_path_for_row(const LsCallRow *row)
{
    LsCallPath *path = ls_call_path_for_frame(row->frame);
    path->start = row->bottom_up ? LS_PATH_FROM_INNERMOST : LS_PATH_FROM_OUTERMOST;
    for (const LsCallRow *above = row->parent; above && above->parent; above = above->parent)
        g_array_prepend_val(path->functions, above->function);
    return path;
}

void ls_call_path_free(LsCallPath *path)
{
    g_array_unref(path->functions);
    g_free(path);
}

/* `progress` counts how many of the path's functions were matched before `step`. The path's frame is matched
 * last. */
static guint32 advance(const LsCallPath *path, const LsCallTree *tree, guint32 progress, guint32 step)
{
    if (progress > path->functions->len)
        return progress;
    gboolean met =
        progress < path->functions->len
            ? ls_call_step_function(tree, step) == g_array_index(path->functions, guint32, progress)
            : tree->steps[step].frame == ls_functions_frame_index(tree->functions, path->frame);
    if (met)
        return progress + 1;
    return path->start == LS_PATH_ANYWHERE ? progress : OFF_THE_PATH;
}

static guint32 *follow_inwards(const LsCallPath *path, const LsCallTree *tree)
{
    guint32 *progress = g_new0(guint32, tree->n_steps);
    for (guint32 step = LS_ROOT_STEP + 1; step < tree->n_steps; step++)
        progress[step] = advance(path, tree, progress[tree->steps[step].parent], step);
    return progress;
}

static guint32 follow_outwards(const LsCallPath *path, const LsCallTree *tree, guint32 step)
{
    guint32 progress = 0;
    for (; step != LS_ROOT_STEP && progress <= path->functions->len; step = tree->steps[step].parent)
        progress = advance(path, tree, progress, step);
    return progress;
}

gboolean ls_call_path_find_costliest(const LsCallPath *path, const LsCallTree *tree, guint32 *tag)
{
    gboolean inwards = path->frame && path->start != LS_PATH_FROM_INNERMOST;
    g_autofree guint32 *progress = inwards ? follow_inwards(path, tree) : NULL;
    guint32 whole = path->functions->len + 1;
    guint64 most = 0;
    for (guint i = 0; i < tree->ends->len; i++) {
        const LsCallEnd *end = &g_array_index(tree->ends, LsCallEnd, i);
        if (end->cost <= most)
            continue;
        if (path->frame && (inwards ? progress[end->step] : follow_outwards(path, tree, end->step)) != whole)
            continue;
        most = end->cost;
        *tag = end->tag;
    }
    return most > 0;
}
