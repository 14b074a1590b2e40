/* Pairs the changes of a reference count, to find the references that were never given back. */
#pragma once

#include "explain/probe.h"
#include "snapshot/explanation.h"

typedef struct {
    gint32 delta;
    LsStackId stack; /* in the explanation's tree */
} LsCountChange;

#define LS_NO_RECEIVER G_MAXUINT32

/* Fills in the explanation's references, count and balanced pairs. `changes` are in order, and the first made
 * the object. `receiver` is the location of the outermost call that was seen to return it. */
void ls_references_match(const GArray *changes, LsProbe *probe, guint32 receiver, LsExplanation *explanation);
