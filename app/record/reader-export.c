#include "record/reader-export.h"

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
