#include "support/made-up.h"

#include <stdlib.h>

LsSnapshot *made_up_snapshot(void)
{
    LsSnapshot *snapshot = ls_snapshot_new(ls_symbols_new());
    snapshot->leak_check = TRUE;
    snapshot->finished = TRUE;
    snapshot->started = 1700000000;
    snapshot->directory = g_strdup("/opt/demo");
    return snapshot;
}

LsProcess *made_up_process(LsSnapshot *snapshot, const char *command_line)
{
    LsProcess *process = ls_process_new();
    g_ptr_array_add(snapshot->processes, process);
    guint32 id = snapshot->processes->len;
    process->status = (LsProcessStatus){
        .id = id,
        .pid = 4000 + (gint32)id,
        .parent_pid = id == 1 ? 4000 : 4001,
        .state = LS_PROCESS_EXITED,
        .end_time = 60,
        .threads_total = 1,
    };
    process->command = g_strsplit(command_line, " ", -1);
    process->executable = g_strdup(process->command[0]);
    LsThread thread = {process->status.pid, "main"};
    g_array_append_val(process->threads, thread);
    return process;
}

static guint32 find_module(LsSymbols *symbols, const char *path)
{
    for (guint i = 0; i < symbols->modules->len; i++) {
        if (g_str_equal(g_array_index(symbols->modules, LsModule, i).path, path))
            return i;
    }
    g_autofree char *build_id = g_compute_checksum_for_string(G_CHECKSUM_SHA1, path, -1);
    LsModule module = {
        .path = ls_symbols_keep_string(symbols, path),
        .build_id = ls_symbols_keep_string(symbols, build_id),
        .names = LS_NAMES_EXPORTS,
        .system = g_str_has_prefix(path, "/usr/"),
    };
    g_array_append_val(symbols->modules, module);
    return symbols->modules->len - 1;
}

/* Appends the frame, and returns its module. */
static guint32 add_frame(LsSymbols *symbols, const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text + (*text == '+'), "@", 3);
    LsFrame frame = {.location = symbols->locations->len};
    if (!g_str_equal(parts[0], "?"))
        frame.symbol = frame.function = ls_symbols_keep_string(symbols, parts[0]);
    char *colon = parts[1] ? strrchr(parts[1], ':') : NULL;
    if (colon) {
        *colon = '\0';
        frame.file = ls_symbols_keep_string(symbols, parts[1]);
        frame.line = (guint32)strtoul(colon + 1, NULL, 10);
    }
    g_array_append_val(symbols->frames, frame);

    guint32 module = find_module(symbols, parts[1] && parts[2] ? parts[2] : "/opt/demo/server");
    if (frame.file)
        g_array_index(symbols->modules, LsModule, module).names = LS_NAMES_LINES;
    return module;
}

/* The offset is a hash of the frames' text, so the same text finds the same location again. */
static guint32 find_location(LsSymbols *symbols, char **frames, guint n_frames)
{
    guint32 offset = 0;
    for (guint i = 0; i < n_frames; i++)
        offset = offset * 31 + g_str_hash(frames[i]);
    for (guint i = 0; i < symbols->locations->len; i++) {
        if (ls_symbols_location(symbols, i)->offset == offset)
            return i;
    }
    LsLocation location = {.offset = offset, .first_frame = symbols->frames->len, .n_frames = n_frames};
    for (guint i = n_frames; i-- > 0;)
        location.module = add_frame(symbols, frames[i]);
    g_array_append_val(symbols->locations, location);
    return symbols->locations->len - 1;
}

static LsStackId find_node(GArray *stacks, LsStackNode wanted)
{
    for (LsStackId id = MAX(wanted.parent + 1, LS_FIRST_STACK); id < stacks->len; id++) {
        const LsStackNode *node = &g_array_index(stacks, LsStackNode, id);
        if (node->parent == wanted.parent && node->location == wanted.location)
            return id;
    }
    g_array_append_val(stacks, wanted);
    return stacks->len - 1;
}

LsStackId made_up_stack(LsSnapshot *snapshot, LsProcess *process, const char *stack)
{
    g_auto(GStrv) frames = g_strsplit(stack, " > ", -1);
    gboolean cut = g_str_equal(frames[0], "...");
    LsStackId id = cut ? LS_STACK_CUT_ROOT : LS_STACK_ROOT;
    for (char **first = frames + cut; *first;) {
        guint n_frames = 1;
        while (first[n_frames] && first[n_frames][0] == '+')
            n_frames++;
        id = find_node(process->stacks, (LsStackNode){id, find_location(snapshot->symbols, first, n_frames)});
        first += n_frames;
    }
    return id;
}

LsBucket *made_up_bucket(LsProcess *process, LsStackId stack, guint64 bytes, guint32 blocks)
{
    LsBucket bucket = {.stack = stack,
                       .allocations = blocks,
                       .bytes = bytes,
                       .live_bytes = bytes,
                       .peak_bytes = bytes,
                       .live_blocks = blocks};
    g_array_append_val(process->buckets, bucket);
    LsHeapTotals *heap = &process->status.heap;
    heap->allocations += blocks;
    heap->bytes += bytes;
    heap->live_blocks += blocks;
    heap->live_bytes += bytes;
    heap->peak_bytes += bytes;

    LsSizeClass *class = &process->size_classes[bytes && blocks ? g_bit_storage(bytes / blocks) : 0];
    ls_amount_add(&class->allocated, (LsAmount){bytes, blocks});
    ls_amount_add(&class->live, (LsAmount){bytes, blocks});
    return &g_array_index(process->buckets, LsBucket, process->buckets->len - 1);
}

LsCheck *made_up_check(LsProcess *process)
{
    LsCheck *check = ls_check_new();
    check->number = ++process->status.n_checks;
    check->trigger = LS_TRIGGER_EXIT;
    check->time = process->status.end_time;
    check->pause_seconds = 0.0042;
    check->seconds = 0.011;
    check->complete = TRUE;
    check->threads_stopped = process->threads->len;
    check->bytes_scanned = process->status.heap.live_bytes + 400000;
    check->totals[LS_VERDICT_REACHABLE] =
        (LsAmount){process->status.heap.live_bytes, process->status.heap.live_blocks};
    process->status.lost_bytes = 0;
    g_ptr_array_add(process->checks, check);
    return check;
}

LsLeak *made_up_leak(LsProcess *process, LsVerdict verdict, LsStackId stack, guint64 bytes, guint64 blocks)
{
    LsCheck *check = g_ptr_array_index(process->checks, process->checks->len - 1);
    LsLeak leak = {.verdict = verdict, .stack = stack, .amount = {bytes, blocks}};
    leak.blocks = g_array_new(FALSE, FALSE, sizeof(LsListedBlock));
    for (guint64 i = 0; i < MIN(blocks, LS_LISTED_BLOCKS); i++) {
        LsListedBlock block = {0x555500000000 + stack * 0x100000UL + i * (bytes / blocks + 16),
                               bytes / blocks};
        g_array_append_val(leak.blocks, block);
    }
    g_array_append_val(check->leaks, leak);

    ls_amount_add(&check->totals[verdict], leak.amount);
    LsAmount *reachable = &check->totals[LS_VERDICT_REACHABLE];
    reachable->bytes -= MIN(bytes, reachable->bytes);
    reachable->blocks -= MIN(blocks, reachable->blocks);
    if (verdict == LS_VERDICT_LOST || verdict == LS_VERDICT_INDIRECT)
        process->status.lost_bytes += bytes;
    return &g_array_index(check->leaks, LsLeak, check->leaks->len - 1);
}

static LsStackId add_node(LsProcess *process, LsStackId parent, guint32 location)
{
    LsStackNode node = {parent, location};
    g_array_append_val(process->stacks, node);
    return process->stacks->len - 1;
}

static guint32 find_frame(LsSnapshot *snapshot, const char *frame)
{
    return find_location(snapshot->symbols, (char *[]){(char *)frame}, 1);
}

LsSnapshot *made_up_large(guint levels)
{
    LsSnapshot *snapshot = made_up_snapshot();
    LsProcess *process = made_up_process(snapshot, "/opt/demo/server --many");
    guint32 turns[] = {find_frame(snapshot, "descend@tree.c:20"), find_frame(snapshot, "descend@tree.c:22")};
    guint32 sides[] = {find_frame(snapshot, "left@tree.c:8"), find_frame(snapshot, "right@tree.c:13")};
    g_autofree LsStackId *path = g_new0(LsStackId, levels + 1);
    path[0] = made_up_stack(snapshot, process, "main@main.c:5");
    for (guint leaf = 0; leaf < 1U << levels; leaf++) {
        /* The bits of `leaf` choose the way; only those that changed since the leaf before need new nodes. */
        guint changed = leaf ? (guint)g_bit_nth_lsf(leaf, -1) + 1 : levels;
        for (guint level = levels - changed; level < levels; level++) {
            guint side = leaf >> (levels - 1 - level) & 1;
            path[level + 1] = add_node(process, add_node(process, path[level], turns[side]), sides[side]);
        }
        made_up_bucket(process, path[levels], 16, 1);
    }
    made_up_check(process);
    return snapshot;
}
