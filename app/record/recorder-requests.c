/* Answers a thread of the program that waits for us: it wants a check or its stack, or is about to end. */
#include "record/recorder-private.h"

#include "base/text-safe.h"

static char *describe_stack(LsRecorder *recorder, LsStackId stack)
{
    g_autoptr(LsSymbols) symbols = ls_symbolizer_name_all(recorder->run->symbolizer);
    ls_recorder_lock_model(recorder);
    g_autoptr(GPtrArray) frames =
        ls_stack_frames(symbols, ls_stream_get_facts(recorder->stream)->target.heap->stacks.nodes, stack);
    ls_recorder_unlock_model(recorder);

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

void ls_recorder_serve(LsRecorder *recorder, const LsRequest *request)
{
    static const LsTrigger triggers[] = {
        [LS_REQUEST_CHECK] = LS_TRIGGER_PROGRAM,
        [LS_REQUEST_EXIT] = LS_TRIGGER_EXIT,
        [LS_REQUEST_EXEC] = LS_TRIGGER_EXEC,
        [LS_REQUEST_SIGNAL] = LS_TRIGGER_SIGNAL,
    };
    if (request->kind != LS_REQUEST_CHECK && request->kind != LS_REQUEST_NAME_STACK)
        ls_recorder_keep_accesses(recorder);
    if (request->kind == LS_REQUEST_NAME_STACK) {
        g_autofree char *text = describe_stack(recorder, request->stack);
        ls_stream_answer_with_text(request, text);
    } else if (recorder->run->options->leak_check) {
        g_autoptr(LsCheck) check = ls_recorder_make_check(recorder, triggers[request->kind], 0, request);
        if (request->kind == LS_REQUEST_CHECK)
            ls_stream_answer(request, check && check->totals[LS_VERDICT_LOST].blocks);
    } else {
        ls_recorder_lock_model(recorder);
        if (request->kind != LS_REQUEST_CHECK)
            ls_recorder_survey(recorder);
        ls_recorder_unlock_model(recorder);
        ls_stream_answer(request, 0);
    }
}
