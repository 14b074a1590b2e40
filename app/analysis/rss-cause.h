/* Finds what has made a process large, when it is not memory that was lost. */
#pragma once

#include "snapshot/snapshot.h"

typedef enum {
    LS_RSS_CAUSE_NONE,
    LS_RSS_CAUSE_GROWTH,
    LS_RSS_CAUSE_ALLOCATOR,
    LS_RSS_CAUSE_MAPPINGS,
    LS_RSS_CAUSE_STACKS,
} LsRssCauseKind;

typedef struct {
    LsRssCauseKind kind;
    guint64 bytes;
    LsResident resident; /* at the moment that was judged; not for growth */
} LsRssCause;

/* The largest cause, if any is large enough to mention. */
LsRssCause ls_find_rss_cause(const LsProcess *process);
