/* Finds what has made a process large, when it is not memory that was lost. */
#pragma once

#include "snapshot/snapshot.h"

typedef enum {
    LS_SWELLING_NONE,
    LS_SWELLING_GROWTH,
    LS_SWELLING_ALLOCATOR,
    LS_SWELLING_MAPPINGS,
    LS_SWELLING_STACKS,
} LsSwellingKind;

typedef struct {
    LsSwellingKind kind;
    guint64 bytes;
    LsResident resident; /* at the moment that was judged; not for growth */
} LsSwelling;

/* The largest cause, if any is large enough to speak of. */
LsSwelling ls_find_swelling(const LsProcess *process);
