/* Holds some freed blocks back for a while, so that a dangling pointer does not come to name a new block and
 * hide its loss. A "place" is a call of free or realloc, at one depth of the stack. */
#pragma once

#include "hooks/real.h"
#include "transport/thread.h"

#include <errno.h>

void ls_quarantine_prepare(void);

/* Of the list that LsLayout.held_blocks describes. */
LsRange ls_quarantine_list(void);

/* The depth tells the callers of one wrapper apart. */
LS_INLINE uint32_t ls_place_of(LsCaller caller)
{
    return (caller.pc + (caller.sp << 16)) * 0x9e3779b97f4a7c15 >> (64 - LS_PLACE_BITS);
}

/* glibc aborts at a double free, but cannot see one of a held block. So those have a mark in their second
 * word, which every block of glibc's has room for. */
LS_INLINE bool ls_quarantine_holds(const void *block)
{
    return ls_real.is_glibc && ((const uintptr_t *)block)[1] == ~(uintptr_t)block;
}

/* Whether this block from a busy place goes straight to the allocator. */
LS_INLINE bool ls_quarantine_skips(LsThread *thread, uint32_t place, const void *block)
{
    if (ls_unlikely(!thread->quarantine.skips[place] || ls_quarantine_holds(block)))
        return false;
    thread->quarantine.skips[place]--;
    return true;
}

/* Frees `block`, now or later. */
LS_SLOW_PATH void ls_quarantine_free(LsThread *thread, uint32_t place, void *block);

/* A realloc to more than `usable`, which may hold the old block back. */
LS_SLOW_PATH void *ls_quarantine_grow(LsThread *thread, uint32_t place, void *block, size_t usable,
                                      size_t size);

void ls_quarantine_enter_and_release_all(LsCaller caller);

/* For a call that has failed for lack of memory: returns true if it is worth another try. Keeps errno. */
LS_SLOW_PATH bool ls_quarantine_make_room(void);

/* The same, for a caller that has not entered its thread. */
bool ls_quarantine_enter_and_make_room(LsCaller caller);

/* Makes an allocation, and makes it again if held blocks may have caused it to fail. */
#define LS_WITH_ROOM(call)                                                                                   \
    ({                                                                                                       \
        void *result_ = (call);                                                                              \
        ls_likely(result_) || !ls_quarantine_make_room() ? result_ : (call);                                 \
    })

/* The same for a system call, which returns `failure` and sets errno. */
#define LS_RETRYING(caller, call, failure)                                                                   \
    ({                                                                                                       \
        int errno_ = errno;                                                                                  \
        __auto_type result_ = (call);                                                                        \
        if (result_ == (failure) && (errno == ENOMEM || errno == EAGAIN) &&                                  \
            ls_quarantine_enter_and_make_room(caller)) {                                                     \
            errno = errno_;                                                                                  \
            result_ = (call);                                                                                \
        }                                                                                                    \
        result_;                                                                                             \
    })

/* A limit on the process's memory, such as RLIMIT_AS, now has this value. */
void ls_quarantine_set_limit(int resource, uint64_t bytes);
