#include "snapshot/snapshot.h"

#include "base/shared.h"
#include "snapshot/explanation.h"

static void clear_growth(gpointer data)
{
    LsGrowth *growth = data;
    g_clear_pointer(&growth->history, g_array_unref);
    g_clear_pointer(&growth->held_by, g_array_unref);
    g_clear_pointer(&growth->parts, g_array_unref);
    g_free(growth->type.name);
}

static void clear_growth_part(gpointer part)
{
    g_free(((LsGrowthPart *)part)->type);
}

GArray *ls_growth_part_array_new(void)
{
    GArray *array = g_array_new(FALSE, TRUE, sizeof(LsGrowthPart));
    g_array_set_clear_func(array, clear_growth_part);
    return array;
}

GArray *ls_growth_array_new(void)
{
    GArray *array = g_array_new(FALSE, TRUE, sizeof(LsGrowth));
    g_array_set_clear_func(array, clear_growth);
    return array;
}

LsProcess *ls_process_new(void)
{
    LsProcess *process = g_atomic_rc_box_new0(LsProcess);
    process->stacks = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(LsStackNode)), LS_FIRST_STACK);
    process->threads = g_array_new(FALSE, TRUE, sizeof(LsThread));
    process->buckets = g_array_new(FALSE, TRUE, sizeof(LsBucket));
    process->mapping_buckets = g_array_new(FALSE, TRUE, sizeof(LsBucket));
    process->accesses = g_array_new(FALSE, TRUE, sizeof(LsAccess));
    process->timeline = g_array_new(FALSE, TRUE, sizeof(LsTimelinePoint));
    process->check_marks = g_array_new(FALSE, TRUE, sizeof(LsCheckMark));
    process->cohorts = g_array_new(FALSE, TRUE, sizeof(LsCohort));
    process->map = g_array_new(FALSE, TRUE, sizeof(LsMapRun));
    process->checks = g_ptr_array_new_with_free_func((GDestroyNotify)ls_check_unref);
    process->growth = ls_growth_array_new();
    return process;
}

static void for_each_array(const LsProcess *process, GDestroyNotify function)
{
    GArray *arrays[] = {process->stacks,   process->threads,  process->buckets,     process->mapping_buckets,
                        process->accesses, process->timeline, process->check_marks, process->cohorts,
                        process->map,      process->growth};
    for (gsize i = 0; i < G_N_ELEMENTS(arrays); i++)
        function(arrays[i]);
}

static void keep_array(gpointer array)
{
    g_array_ref(array);
}

LsProcess *ls_process_copy_without_checks(const LsProcess *process)
{
    LsProcess *copy = g_atomic_rc_box_dup(sizeof *process, (LsProcess *)process);
    for_each_array(copy, keep_array);
    copy->checks = g_ptr_array_new_with_free_func((GDestroyNotify)ls_check_unref);
    copy->command = g_strdupv(process->command);
    copy->executable = g_strdup(process->executable);
    copy->problem = g_strdup(process->problem);
    return copy;
}

static void clear_process(gpointer data)
{
    LsProcess *process = data;
    for_each_array(process, (GDestroyNotify)g_array_unref);
    g_ptr_array_unref(process->checks);
    g_strfreev(process->command);
    g_free(process->executable);
    g_free(process->problem);
}

LS_DEFINE_REF_AND_UNREF(LsProcess, ls_process, clear_process)

const LsCheck *ls_process_last_check(const LsProcess *process)
{
    return process->checks->len ? g_ptr_array_index(process->checks, process->checks->len - 1) : NULL;
}

guint64 ls_process_gain(const LsProcess *process)
{
    guint64 bytes = 0;
    for (guint i = 0; i < process->growth->len; i++)
        bytes += g_array_index(process->growth, LsGrowth, i).gain.bytes;
    return bytes;
}

LsSnapshot *ls_snapshot_new(LsSymbols *symbols)
{
    LsSnapshot *snapshot = g_atomic_rc_box_new0(LsSnapshot);
    snapshot->symbols = symbols;
    snapshot->skip = g_new0(char *, 1);
    snapshot->processes = g_ptr_array_new_with_free_func((GDestroyNotify)ls_process_unref);
    snapshot->explanations = g_ptr_array_new_with_free_func((GDestroyNotify)ls_explanation_unref);
    return snapshot;
}

static void clear_snapshot(gpointer data)
{
    LsSnapshot *snapshot = data;
    g_free(snapshot->directory);
    g_strfreev(snapshot->skip);
    ls_symbols_unref(snapshot->symbols);
    g_ptr_array_unref(snapshot->processes);
    g_ptr_array_unref(snapshot->explanations);
}

LS_DEFINE_REF_AND_UNREF(LsSnapshot, ls_snapshot, clear_snapshot)

LsSnapshot *ls_snapshot_copy(const LsSnapshot *snapshot)
{
    LsSnapshot *copy = g_atomic_rc_box_new(LsSnapshot);
    *copy = *snapshot;
    copy->skip = g_strdupv(snapshot->skip);
    copy->directory = g_strdup(snapshot->directory);
    ls_symbols_ref(copy->symbols);
    g_ptr_array_ref(copy->processes);
    copy->explanations = g_ptr_array_copy(snapshot->explanations, NULL, NULL);
    for (guint i = 0; i < copy->explanations->len; i++)
        ls_explanation_ref(g_ptr_array_index(copy->explanations, i));
    return copy;
}

LsSnapshot *ls_snapshot_with_skip(const LsSnapshot *snapshot, const char *const *skip)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    g_strv_builder_addv(all, (const char **)snapshot->skip);
    for (; *skip; skip++) {
        if (!g_strv_contains((const char *const *)snapshot->skip, *skip))
            g_strv_builder_add(all, *skip);
    }
    LsSnapshot *copy = ls_snapshot_copy(snapshot);
    g_strfreev(copy->skip);
    copy->skip = g_strv_builder_end(all);
    return copy;
}

const LsProcess *ls_snapshot_find_process(const LsSnapshot *snapshot, guint32 id)
{
    for (guint i = 0; i < snapshot->processes->len; i++) {
        const LsProcess *process = g_ptr_array_index(snapshot->processes, i);
        if (process->status.id == id)
            return process;
    }
    return NULL;
}

GPtrArray *ls_stack_frames(const LsSymbols *symbols, const GArray *stacks, LsStackId stack)
{
    GPtrArray *frames = g_ptr_array_new();
    while (stack >= LS_FIRST_STACK) {
        const LsStackNode *node = &g_array_index(stacks, LsStackNode, stack);
        const LsLocation *location = ls_symbols_location(symbols, node->location);
        for (guint32 i = 0; i < location->n_frames; i++)
            g_ptr_array_add(frames, (gpointer)ls_symbols_frame(symbols, location->first_frame + i));
        stack = node->parent;
    }
    return frames;
}

gboolean ls_stack_is_cut(const GArray *stacks, LsStackId stack)
{
    while (stack >= LS_FIRST_STACK)
        stack = g_array_index(stacks, LsStackNode, stack).parent;
    return stack == LS_STACK_CUT_ROOT;
}

guint ls_count_operator_new_frames(const LsSymbols *symbols, const GPtrArray *frames, LsCall *call)
{
    guint count = 0;
    for (guint i = 0; i < frames->len; i++) {
        const LsFrame *frame = g_ptr_array_index(frames, i);
        gboolean array = frame->function && g_str_has_prefix(frame->function, "operator new[](");
        if (array || (frame->function && g_str_has_prefix(frame->function, "operator new("))) {
            *call = array ? LS_CALL_NEW_ARRAY : LS_CALL_NEW;
            count = i + 1;
        } else if (!ls_frame_is_inlined(symbols, frame)) {
            break;
        }
    }
    return count;
}

const char *ls_profile_key(LsProfile profile)
{
    static const char *const keys[LS_N_PROFILES] = {"memory", "time", "cycles", "access"};
    return keys[profile];
}
