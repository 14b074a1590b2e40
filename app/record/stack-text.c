#include "record/stack-text.h"

#include "base/text-safe.h"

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
