#include "record/walked-export.h"

#include "graph/inherited.h"
#include "snapshot/heap-export.h"

enum { SLICE_BLOCKS = 4096 };

/* Each stack has one bucket, in the same order. */
static void count_blocks(const LsGraph *graph, LsProcess *process)
{
    LsHeapTotals *totals = &process->status.heap;
    LsBucket *buckets =
        (LsBucket *)g_array_set_size(process->buckets, process->stacks->len - LS_FIRST_STACK)->data;
    for (guint32 block = 0; block < graph->n_blocks; block++) {
        LsBucket *bucket = &buckets[graph->stacks[block] - LS_FIRST_STACK];
        bucket->live_bytes += graph->blocks[block].size;
        bucket->live_blocks++;
    }
    for (guint i = 0; i < process->buckets->len; i++) {
        buckets[i].stack = LS_FIRST_STACK + i;
        buckets[i].peak_bytes = buckets[i].live_bytes;
        totals->live_bytes += buckets[i].live_bytes;
    }
    totals->live_blocks = graph->n_blocks;
    totals->peak_bytes = totals->live_bytes;
}

static void map_blocks(const LsGraph *graph, const guint8 *verdicts, LsProcess *process)
{
    g_autoptr(GArray) unreached = ls_list_unreached(graph, verdicts);
    g_autoptr(LsBlockExport) export = ls_block_export_new(process, (LsLostBlocks){unreached});
    g_autoptr(GArray) slice = g_array_new(FALSE, FALSE, sizeof(LsCopiedBlock));
    for (guint32 first = 0; first < graph->n_blocks; first += slice->len) {
        g_array_set_size(slice, MIN(graph->n_blocks - first, SLICE_BLOCKS));
        for (guint32 i = 0; i < slice->len; i++) {
            const LsGraphBlock *block = &graph->blocks[first + i];
            g_array_index(slice, LsCopiedBlock, i) = (LsCopiedBlock){
                block->address, {.size = block->size, .bucket = graph->stacks[first + i] - LS_FIRST_STACK}};
        }
        ls_block_export_add(export, slice);
    }
}

void ls_export_walked(const LsGraph *graph, const guint8 *verdicts, LsCheck *check, LsProcess *process)
{
    LsProcessStatus *status = &process->status;
    process->is_walked = TRUE;
    status->id = status->n_checks = check->number = 1;
    status->lost_bytes = ls_check_lost(check).bytes;
    status->threads_live = status->threads_total = check->threads_stopped;
    g_array_set_size(process->threads, 1);
    g_ptr_array_add(process->checks, ls_check_ref(check));
    ls_check_marks_add(process->check_marks, (LsCheckMark){0, status->lost_bytes});
    count_blocks(graph, process);
    LsTimelinePoint point = {0, status->heap.live_bytes, status->heap.live_bytes,
                             .resident = status->resident};
    g_array_append_val(process->timeline, point);
    map_blocks(graph, verdicts, process);
}
