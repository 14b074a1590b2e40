/* Pairs the changes of a reference count, to find the references that were never given back. */
#pragma once

#include "snapshot/explanation.h"
#include "symbols/blame.h"

typedef struct {
    gint32 delta;
    LsStackId stack; /* in the explanation's tree */
} LsCountChange;

typedef struct {
    const LsSymbols *symbols;
    const LsBlame *blame;
    gboolean (*may_return_pointer)(const LsFrame *frame, gpointer data);
    gpointer data;
} LsCodeFacts;

#define LS_NO_RECEIVER G_MAXUINT32

/* Fills in the explanation's references, count and balanced pairs. `changes` are in order, and the first made
 * the object. `receiver` is the location of the outermost call that was seen to return it. */
void ls_references_match(const GArray *changes, const LsCodeFacts *code, guint32 receiver,
                         LsExplanation *explanation);
