/* Massif's output, which holds one process. Its fixed phrases are matched by tools, so they are not
 * translated. */
#include "analysis/call-rows.h"
#include "analysis/measure.h"
#include "analysis/timeline-bands.h"
#include "report/writers.h"
#include "snapshot/wording.h"

/* As Massif's own defaults have it: branches under 1% are merged, and every tenth snapshot has a tree. */
enum { THRESHOLD_DIVISOR = 100, DETAILED_EVERY = 10, MOST_DEPTH = 200 };

typedef struct {
    const LsReport *report;
    const LsProcess *process;
    guint n_snapshots;
    double time; /* of the last snapshot: they must not go back */
} Writer;

/* Readers take "#" for the start of a comment, wherever it is. */
static void write_text(FILE *out, const char *safe)
{
    g_autoptr(GString) text = g_string_new(safe);
    g_string_replace(text, "#", "\\x23", 0);
    fprintf(out, "%s\n", text->str);
}

static guint count_significant(const GPtrArray *rows, guint64 threshold)
{
    guint count = 0;
    while (count < rows->len && ((const LsCallRow *)g_ptr_array_index(rows, count))->total >= threshold)
        count++;
    return count;
}

static void write_label(const LsReport *report, const LsFrame *frame)
{
    if (!frame) {
        fputs("(heap allocation functions) malloc/new/new[], --alloc-fns, etc.\n", report->out);
        return;
    }
    g_autofree char *function = frame->function || ls_frame_unrecorded_size(report->symbols, frame)
                                    ? ls_format_whole_function(report->symbols, frame)
                                    : g_strdup("???");
    g_autofree char *place = ls_format_place(report->symbols, frame, !frame->file);
    g_autofree char *label = g_strdup_printf("0x%" G_GINT64_MODIFIER "X: %s (%s%s)",
                                             ls_symbols_location(report->symbols, frame->location)->offset,
                                             function, frame->file ? "" : "in ", *place ? place : "???");
    write_text(report->out, label);
}

static void write_rest(const LsReport *report, int depth, guint64 bytes, guint n_places)
{
    fprintf(report->out, "%*sn0: %" G_GUINT64_FORMAT " in %u %s below massif's threshold (1.00%%)\n", depth,
            "", bytes, n_places, n_places == 1 ? "place," : "places, all");
}

static void write_row(const LsReport *report, LsCallRow *row, int depth, guint64 threshold)
{
    gboolean opens = depth < MOST_DEPTH && g_strcmp0(row->frame ? row->frame->function : NULL, "main") != 0;
    const GPtrArray *children = opens ? ls_call_row_children(row) : &(GPtrArray){0};
    guint n_significant = count_significant(children, threshold);
    guint64 unlisted = depth == 0 ? row->self : 0;
    guint n_places = children->len - n_significant + (unlisted > 0);

    fprintf(report->out, "%*sn%u: %" G_GUINT64_FORMAT " ", depth, "", n_significant + (n_places > 0),
            row->total);
    write_label(report, row->frame);
    for (guint i = 0; i < children->len; i++) {
        LsCallRow *child = g_ptr_array_index(children, i);
        if (i < n_significant)
            write_row(report, child, depth + 1, threshold);
        else
            unlisted += child->total;
    }
    if (n_places)
        write_rest(report, depth + 1, unlisted, n_places);
}

static void write_snapshot(Writer *writer, double time, guint64 bytes, const char *tree)
{
    writer->time = MAX(writer->time, time - writer->process->status.start_time);
    fprintf(writer->report->out,
            "#-----------\nsnapshot=%u\n#-----------\ntime=%" G_GUINT64_FORMAT
            "\nmem_heap_B=%" G_GUINT64_FORMAT "\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=%s\n",
            writer->n_snapshots++, (guint64)(writer->time * 1000), bytes, tree);
}

/* The part of `bytes` that no stack accounts for is added at the root. */
static void write_measure(Writer *writer, double time, guint64 bytes, LsMeasure measure)
{
    g_autoptr(GArray) costs = ls_measure_costs(writer->process, measure, LS_ALL_THREADS);
    LsStackCost rest = {LS_STACK_ROOT, 0, bytes};
    for (guint i = 0; i < costs->len; i++)
        rest.cost -= MIN(rest.cost, g_array_index(costs, LsStackCost, i).cost);
    g_array_append_val(costs, rest);
    g_autoptr(LsCallTree) tree =
        ls_call_tree_new(writer->report->functions, writer->process->stacks, costs, NULL);
    guint64 threshold = MAX(ls_call_tree_total(tree) / THRESHOLD_DIVISOR, 1);
    g_autoptr(LsCallRow) root = ls_call_rows_large_bottom_up(tree, threshold, MOST_DEPTH);
    write_snapshot(writer, time, root->total, measure == LS_MEASURE_PEAK_BYTES ? "peak" : "detailed");
    write_row(writer->report, root, 0, threshold);
}

/* A share is that of all a site's callers together, so the tree ends at the sites. */
static void write_shares(const Writer *writer, const LsTimelinePoint *point)
{
    const LsReport *report = writer->report;
    const LsFrame *sites[LS_TIMELINE_TOP];
    guint64 bytes[LS_TIMELINE_TOP], rest = point->live_bytes;
    guint n_sites = 0;
    for (guint i = 0; i < LS_TIMELINE_TOP; i++) {
        sites[n_sites] = ls_share_site(report->functions, writer->process, &point->top[i]);
        bytes[n_sites] = MIN(point->top[i].bytes, rest);
        if (sites[n_sites])
            rest -= bytes[n_sites++];
    }
    fprintf(report->out, "n%u: %" G_GUINT64_FORMAT " ", n_sites + (rest > 0), point->live_bytes);
    write_label(report, NULL);
    for (guint i = 0; i < n_sites; i++) {
        fprintf(report->out, " n0: %" G_GUINT64_FORMAT " ", bytes[i]);
        write_label(report, sites[i]);
    }
    if (rest)
        fprintf(report->out, " n0: %" G_GUINT64_FORMAT " 0x0: (all other sites)\n", rest);
}

static void write_point(Writer *writer, guint index)
{
    const GArray *timeline = writer->process->timeline;
    const LsTimelinePoint *point = &g_array_index(timeline, LsTimelinePoint, index);
    gboolean is_detailed = (index + 1) % MAX(DETAILED_EVERY, timeline->len / DETAILED_EVERY) == 0;
    write_snapshot(writer, point->time, point->live_bytes, is_detailed ? "detailed" : "empty");
    if (is_detailed)
        write_shares(writer, point);
}

/* The user's process with the highest peak. */
static const LsProcess *choose_process(const LsSnapshot *snapshot)
{
    const LsProcess *chosen = g_ptr_array_index(snapshot->processes, 0);
    for (guint i = 1; i < snapshot->processes->len; i++) {
        const LsProcess *process = g_ptr_array_index(snapshot->processes, i);
        gboolean same_standing = process->status.bystander == chosen->status.bystander;
        if (same_standing ? process->status.heap.peak_bytes > chosen->status.heap.peak_bytes
                          : chosen->status.bystander)
            chosen = process;
    }
    return chosen;
}

void ls_write_massif(const LsReport *report)
{
    const LsProcess *process = choose_process(report->snapshot);
    const LsHeapTotals *heap = &process->status.heap;
    g_autofree char *sentence = ls_text_safe(report->diagnosis->sentence);
    g_autofree char *command = ls_format_command(process->command);
    fputs("desc: ", report->out);
    write_text(report->out, sentence);
    fputs("cmd: ", report->out);
    write_text(report->out, command);
    fputs("time_unit: ms\n", report->out);

    Writer writer = {report, process};
    write_snapshot(&writer, 0, 0, "empty");
    guint point = 0;
    for (; point < process->timeline->len; point++) {
        if (g_array_index(process->timeline, LsTimelinePoint, point).time >= heap->peak_time)
            break;
        write_point(&writer, point);
    }
    write_measure(&writer, heap->peak_time, heap->peak_bytes, LS_MEASURE_PEAK_BYTES);
    for (; point < process->timeline->len; point++)
        write_point(&writer, point);
    write_measure(&writer, process->status.end_time, heap->live_bytes, LS_MEASURE_LIVE_BYTES);
}
