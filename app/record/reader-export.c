#include "record/reader-export.h"

#include "base/text-safe.h"

typedef struct {
    gboolean is_final;
    LsProcess *process;
    GArray *slice;
    guint64 next; /* the address at which the next slice starts */
    GPtrArray *stack_bytes;
} Copy;

static void copy_slice(LsRecording *recording, gpointer data)
{
    Copy *copy = data;
    copy->next = ls_heap_copy_slice(recording->heap, copy->next, g_array_set_size(copy->slice, 0));
}

static void copy_tables_and_slice(LsRecording *recording, gpointer data)
{
    Copy *copy = data;
    LsProcess *process = copy->process;
    ls_recording_add_point(recording);
    ls_recording_count(recording, &process->status);
    copy->stack_bytes = ls_timeline_export(recording->timeline, process->timeline);
    ls_heap_export_tables(recording->heap, copy->is_final, process);
    g_array_append_vals(process->threads, recording->facts->threads->data, recording->facts->threads->len);
    process->older_blocks = recording->facts->target.older_blocks;
    process->instrumented = recording->run->options->profile == LS_PROFILE_ACCESS &&
                            ls_stream_get_header(recording->stream)->is_instrumented;
    copy_slice(recording, copy);
}

GPtrArray *ls_reader_export(LsReader *reader, gboolean is_final, LsLostBlocks lost, LsProcess *process)
{
    g_autoptr(GArray) slice = g_array_new(FALSE, FALSE, sizeof(LsCopiedBlock));
    g_autoptr(LsBlockExport) blocks = ls_block_export_new(process, lost);
    Copy copy = {is_final, process, slice};
    while (copy.next != LS_NO_MORE_BLOCKS) {
        ls_reader_call(reader, copy.next ? copy_slice : copy_tables_and_slice, &copy);
        ls_block_export_add(blocks, slice);
    }
    return copy.stack_bytes;
}

typedef struct {
    const LsSymbols *symbols;
    LsStackId stack;
    GPtrArray *frames;
} Lookup;

static void find_frames(LsRecording *recording, gpointer data)
{
    Lookup *lookup = data;
    lookup->frames = ls_stack_frames(lookup->symbols, recording->heap->stacks.nodes, lookup->stack);
}

char *ls_describe_stack(LsReader *reader, LsSymbolizer *symbolizer, LsStackId stack)
{
    g_autoptr(LsSymbols) symbols = ls_symbolizer_name_all(symbolizer);
    Lookup lookup = {symbols, stack};
    ls_reader_call(reader, find_frames, &lookup);
    g_autoptr(GPtrArray) frames = lookup.frames;

    /* The calls of leakscope.h are inlined into the caller. */
    while (frames->len > 1 &&
           g_str_has_suffix(((const LsFrame *)frames->pdata[0])->file ?: "", "leakscope.h"))
        g_ptr_array_remove_index(frames, 0);

    GString *text = g_string_new(NULL);
    for (guint i = 0; i < frames->len; i++) {
        const LsFrame *frame = g_ptr_array_index(frames, i);
        g_autofree char *label = ls_frame_label(symbols, frame);
        g_autofree char *line =
            frame->file ? g_strdup_printf("%s %s:%u", label, frame->file, frame->line) : g_strdup(label);
        g_autofree char *safe = ls_text_safe(line);
        g_string_append_printf(text, "    #%u %s\n", i, safe);
    }
    return g_string_free(text, FALSE);
}
