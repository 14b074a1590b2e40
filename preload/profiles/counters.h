/* The access profile: it tells the app when each block begins and ends, and how often it was accessed.
 * Include profile.h, not this. */
#pragma once

#include "hooks/real.h"
#include "profiles/counter-space.h"
#include "transport/ring.h"

void ls_counters_prepare(void);
void ls_string_hooks_prepare(void);

/* One access for each word. The range lies in one block, whose counters are only ever added up, so the first
 * can take it all. */
LS_INLINE void ls_counters_add(const void *start, size_t size)
{
    size_t place = (uintptr_t)start / LS_COUNTED_BYTES;
    if (ls_likely(ls_counters && size && place < LS_COUNTER_SPACE_BYTES / sizeof *ls_counters))
        ls_counters[place] += (size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

/* `disguised` is the block's address inverted, as a copy left in a dead frame could keep the block alive. */
void ls_counters_send(LsThread *thread, LsProfileEventKind kind, uintptr_t disguised, size_t size);

static inline void ls_counters_report(LsThread *thread, LsProfileEventKind kind, void *block)
{
    bool has_size = block && ls_real_seems_a_block(block);
    ls_counters_send(thread, kind, ~(uintptr_t)block, has_size ? ls_real.usable_size(block) : 0);
}

static inline void ls_counters_report_resize(LsThread *thread, bool freed)
{
    ls_ring_send(thread, LS_EVENT_PROFILE, freed ? LS_PROFILE_DIED : LS_PROFILE_SURVIVED, NULL, 0);
    ls_ring_reserve(thread, 4);
}

static const LsProfileHooks ls_profile = {
    .reads_blocks = true, /* their contents tell whether uncounted code has written to them */
    .pads_blocks = true,
    .attach = ls_counters_prepare,
    .start = ls_string_hooks_prepare,
    .note_block = ls_counters_report,
    .note_resize = ls_counters_report_resize,
};
