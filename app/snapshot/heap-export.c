#include "snapshot/heap-export.h"

enum { RECENT_COHORTS = 256 };

/* A run may have thousands of brief children, each with a copy of one large heap. */
enum { BRIEF_SECONDS = 1, BRIEF_CHILDS_MAP_RUNS = 1 << 10 };

struct LsBlockExport {
    LsProcess *process;
    LsLostBlocks lost;
    guint most_runs;
    guint next_lost;

    GHashTable *cohort_positions; /* by stack and point; plus one */
    guint32 recent_cohorts[RECENT_COHORTS];
    float last_birth;
    guint32 last_point;

    guint cell_bits; /* blocks that start in one cell of the address space share a run */
    guint64 best_size;
};

LsBlockExport *ls_block_export_new(LsProcess *process, LsLostBlocks lost)
{
    const LsProcessStatus *status = &process->status;
    gboolean is_brief_child = status->forked && status->end_time - status->start_time < BRIEF_SECONDS;
    LsBlockExport export = {process,
                            lost,
                            is_brief_child ? BRIEF_CHILDS_MAP_RUNS : LS_MAX_MAP_RUNS,
                            0,
                            g_hash_table_new(NULL, NULL),
                            .last_birth = -1};
    return g_memdup2(&export, sizeof export);
}

void ls_block_export_free(LsBlockExport *export)
{
    g_hash_table_unref(export->cohort_positions);
    g_free(export);
}

static guint32 point_of(LsBlockExport *export, float birth)
{
    if (birth == export->last_birth)
        return export->last_point;
    const GArray *timeline = export->process->timeline;
    guint32 low = 0, high = timeline->len - 1;
    while (low < high) {
        guint32 middle = (low + high) / 2;
        if (g_array_index(timeline, LsTimelinePoint, middle).time < birth)
            low = middle + 1;
        else
            high = middle;
    }
    export->last_birth = birth;
    return export->last_point = low;
}

static void add_to_cohort(LsBlockExport *export, const LsBlock *block, LsStackId stack)
{
    GArray *cohorts = export->process->cohorts;
    guint32 point = point_of(export, block->birth);
    guint32 *position = &export->recent_cohorts[(stack + point * 31) % RECENT_COHORTS];
    const LsCohort *recent = *position ? &g_array_index(cohorts, LsCohort, *position - 1) : NULL;
    if (!recent || recent->stack != stack || recent->point != point) {
        gpointer key = GSIZE_TO_POINTER((gsize)stack * export->process->timeline->len + point);
        *position = GPOINTER_TO_UINT(g_hash_table_lookup(export->cohort_positions, key));
        if (!*position) {
            g_array_append_vals(cohorts, &(LsCohort){stack, point}, 1);
            *position = cohorts->len;
            g_hash_table_insert(export->cohort_positions, key, GUINT_TO_POINTER(*position));
        }
    }
    ls_amount_add(&g_array_index(cohorts, LsCohort, *position - 1).amount, (LsAmount){block->size, 1});
}

static guint64 weight_of(const LsMapRun *run)
{
    return run->lost_bytes ? G_MAXUINT64 / 2 + run->lost_bytes : run->used_bytes / run->blocks;
}

/* Returns FALSE if they lie in different cells. `best` is the weight of the block that names `run`. */
static inline gboolean merge_run(LsMapRun *run, guint64 *best, const LsMapRun *next, guint cell_bits)
{
    guint64 end = run->address + run->length;
    if ((run->address ^ next->address) >> cell_bits && next->address >= end)
        return FALSE;
    if (weight_of(next) > *best) {
        *best = weight_of(next);
        run->stack = next->stack;
    }
    run->length = MAX(end, next->address + next->length) - run->address;
    run->used_bytes = MIN(run->used_bytes + next->used_bytes, run->length);
    run->lost_bytes = MIN(run->lost_bytes + next->lost_bytes, run->used_bytes);
    run->blocks += next->blocks;
    return TRUE;
}

static inline void add_run(LsBlockExport *export, const LsMapRun *run)
{
    GArray *map = export->process->map;
    if (map->len &&
        merge_run(&g_array_index(map, LsMapRun, map->len - 1), &export->best_size, run, export->cell_bits))
        return;
    g_array_append_vals(map, run, 1);
    export->best_size = weight_of(run);
}

static void coarsen_map(LsBlockExport *export)
{
    g_autoptr(GArray) fine = export->process->map;
    export->process->map = g_array_new(FALSE, TRUE, sizeof(LsMapRun));
    export->cell_bits = MAX(export->cell_bits + 1, 7);
    for (guint i = 0; i < fine->len; i++)
        add_run(export, &g_array_index(fine, LsMapRun, i));
}

/* Blocks come in the order of their addresses. */
static inline gboolean is_lost(LsBlockExport *export, guint64 address, const LsBlock *block)
{
    for (; export->lost.blocks && export->next_lost < export->lost.blocks->len; export->next_lost++) {
        const LsUnreachedBlock *lost =
            &g_array_index(export->lost.blocks, LsUnreachedBlock, export->next_lost);
        if (lost->address >= address)
            return lost->address == address && lost->size == block->size &&
                   (lost->verdict == LS_VERDICT_LOST || lost->verdict == LS_VERDICT_INDIRECT) &&
                   block->birth <= export->lost.time;
    }
    return FALSE;
}

static void export_block(LsBlockExport *export, guint64 address, const LsBlock *block)
{
    guint64 size = block->size;
    LsStackId stack = g_array_index(export->process->buckets, LsBucket, block->bucket).stack;
    ls_amount_add(&export->process->size_classes[ls_size_class(size)].live, (LsAmount){size, 1});
    add_to_cohort(export, block, stack);
    add_run(export,
            &(LsMapRun){address, MAX(size, 1), size, is_lost(export, address, block) ? size : 0, 1, stack});
    while (export->process->map->len > export->most_runs)
        coarsen_map(export);
}

void ls_block_export_add(LsBlockExport *export, const GArray *slice)
{
    const LsProcess *process = export->process;
    double time = g_array_index(process->timeline, LsTimelinePoint, process->timeline->len - 1).time;
    for (guint i = 0; i < slice->len; i++) {
        const LsCopiedBlock *copied = &g_array_index(slice, LsCopiedBlock, i);
        if (copied->block.birth <= time && copied->block.bucket < process->buckets->len)
            export_block(export, copied->address, &copied->block);
    }
}

static void copy_blocks(const guint64 *addresses, LsBlock *blocks, guint count, gpointer data)
{
    GArray *slice = data;
    guint first = slice->len;
    g_array_set_size(slice, first + count);
    for (guint i = 0; i < count; i++)
        g_array_index(slice, LsCopiedBlock, first + i) = (LsCopiedBlock){addresses[i], blocks[i]};
}

guint64 ls_heap_copy_slice(const LsHeap *heap, guint64 from, GArray *slice)
{
    return ls_heap_foreach_from(heap, from, copy_blocks, slice);
}

static void replace_array(GArray **place, GArray *source, gboolean share)
{
    g_array_unref(*place);
    *place = share ? g_array_ref(source) : g_array_copy(source);
}

void ls_heap_export_tables(const LsHeap *heap, gboolean is_final, LsProcess *process)
{
    replace_array(&process->stacks, heap->stacks.nodes, is_final);
    replace_array(&process->buckets, heap->buckets.buckets, is_final);
    replace_array(&process->mapping_buckets, heap->mapping_buckets.buckets, is_final);
    process->stack_table_bytes = ls_stack_tree_bytes(&heap->stacks);
    for (guint i = 0; i < process->buckets->len; i++) {
        LsBucket *bucket = &g_array_index(process->buckets, LsBucket, i);
        if (bucket->peak_number != heap->peak_number)
            bucket->peak_bytes = bucket->live_bytes;
    }
    for (guint i = 0; i < LS_N_SIZE_CLASSES; i++)
        process->size_classes[i].allocated = heap->allocated[i];
}
