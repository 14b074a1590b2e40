/* Tells the app when each block begins and ends, and how often it was accessed. */
#pragma once

#include "hooks/real.h"
#include "transport/thread.h"

/* NULL until they are needed. */
extern uint64_t *ls_counters;

/* Tells the app where the counters are. An instrumented program has them in every profile, and they are no
 * roots. */
void ls_counters_introduce(void);

/* Only builds with LS_COUNTS have the rest. */

/* Before the first block. */
void ls_counters_prepare(void);

/* `disguised` is the block's address inverted, as a copy left in a dead frame could keep the block alive. */
void ls_counters_send(LsThread *thread, LsProfileEventKind kind, uintptr_t disguised, size_t size);

/* After a new block has been sent and cleared, or before an old one's end is sent. */
LS_INLINE void ls_counters_report(LsThread *thread, LsProfileEventKind kind, void *block)
{
    bool has_size = block && ls_real_seems_a_block(block);
    ls_counters_send(thread, kind, ~(uintptr_t)block, has_size ? ls_real.usable_size(block) : 0);
}
