#include "snapshot/heap-export.h"

enum { RECENT_COHORTS = 256 };

typedef struct {
    const LsHeap *heap;
    LsProcess *process;

    GHashTable *cohort_positions; /* by stack and point; plus one */
    guint32 recent_cohorts[RECENT_COHORTS];
    float last_birth;
    guint32 last_point;

    guint cell_bits; /* blocks that start in one cell of the address space share a run */
    guint64 best_size;
} Export;

static guint32 point_of(Export *export, float birth)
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

static void add_to_cohort(Export *export, const LsBlock *block, LsStackId stack)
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

static inline void add_run(Export *export, const LsMapRun *run)
{
    GArray *map = export->process->map;
    if (map->len &&
        merge_run(&g_array_index(map, LsMapRun, map->len - 1), &export->best_size, run, export->cell_bits))
        return;
    g_array_append_vals(map, run, 1);
    export->best_size = weight_of(run);
}

static void coarsen_map(Export *export)
{
    g_autoptr(GArray) fine = export->process->map;
    export->process->map = g_array_new(FALSE, TRUE, sizeof(LsMapRun));
    export->cell_bits = MAX(export->cell_bits + 1, 7);
    for (guint i = 0; i < fine->len; i++)
        add_run(export, &g_array_index(fine, LsMapRun, i));
}

static void export_blocks(const guint64 *addresses, LsBlock *blocks, guint count, gpointer data)
{
    Export *export = data;
    for (guint i = 0; i < count; i++) {
        guint64 size = blocks[i].size;
        LsStackId stack = ls_heap_site(export->heap, blocks[i].site)->stack;
        ls_amount_add(&export->process->size_classes[ls_size_class(size)].live, (LsAmount){size, 1});
        add_to_cohort(export, &blocks[i], stack);
        add_run(export, &(LsMapRun){addresses[i], MAX(size, 1), size, blocks[i].lost ? size : 0, 1, stack});
    }
    while (export->process->map->len > LS_MAX_MAP_RUNS)
        coarsen_map(export);
}

static void replace_array(GArray **place, GArray *source, gboolean share)
{
    g_array_unref(*place);
    *place = share ? g_array_ref(source) : g_array_copy(source);
}

void ls_heap_export(const LsHeap *heap, gboolean is_final, LsProcess *process)
{
    replace_array(&process->stacks, heap->stacks.nodes, is_final);
    replace_array(&process->sites, heap->sites.sites, is_final);
    replace_array(&process->mapping_sites, heap->mapping_sites.sites, is_final);
    process->stack_table_bytes = ls_stack_tree_bytes(&heap->stacks);
    for (guint i = 0; i < process->sites->len; i++) {
        LsSite *site = &g_array_index(process->sites, LsSite, i);
        if (site->peak_number != heap->peak_number)
            site->peak_bytes = site->live_bytes;
    }
    for (guint i = 0; i < LS_N_SIZE_CLASSES; i++)
        process->size_classes[i].allocated = heap->allocated[i];

    g_autoptr(GHashTable) cohort_positions = g_hash_table_new(NULL, NULL);
    ls_heap_foreach(heap, export_blocks, &(Export){heap, process, cohort_positions, .last_birth = -1});
}

LsTimelinePoint ls_heap_take_point(LsHeap *heap)
{
    LsTimelinePoint point = {heap->now, heap->totals.live_bytes, heap->recent_peak};
    heap->recent_peak = heap->totals.live_bytes;
    return point;
}
