#include "record/births.h"

/* Events are read between the slices. */
enum { SLICE = 1 << 15 };

typedef struct {
    const LsGraph *graph;
    const guint32 *blocks;
    guint count;
    float otherwise;
    float *births;
} Slice;

static void look_up(LsRecording *recording, gpointer data)
{
    const Slice *slice = data;
    for (guint i = 0; i < slice->count; i++) {
        const LsBlock *block = ls_heap_find(recording->heap, slice->graph->blocks[slice->blocks[i]].address);
        slice->births[i] = block ? MIN(block->birth, slice->otherwise) : slice->otherwise;
    }
}

void ls_reader_find_births(LsReader *reader, const LsGraph *graph, const guint32 *blocks, guint count,
                           float otherwise, float *births)
{
    for (guint done = 0; done < count; done += SLICE)
        ls_reader_call(reader, look_up,
                       &(Slice){graph, blocks + done, MIN(SLICE, count - done), otherwise, births + done});
}
