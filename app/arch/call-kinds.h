/* What is known of each system call. */
#pragma once

#include "preload/protocol.h"

#include <stddef.h>

/* By what libc may be in the middle of when it makes them. */
typedef enum {
    LS_SYSTEM_CALL_OTHER, /* malloc, fork or the loader may make it, under their locks */
    LS_SYSTEM_CALL_WAITS,
    LS_SYSTEM_CALL_SENDS, /* it may have done a part when a stop ends it */
    LS_SYSTEM_CALL_FUTEX,
} LsSystemCallKind;

LsSystemCallKind ls_classify_system_call(long number);

/* Whether a stop leaves no trace in that call, whatever its descriptors are. */
bool ls_call_restarts_exactly(const LsSystemCall *call);

/* Whether a signal's handler ends it, even one that was installed with SA_RESTART. */
bool ls_call_yields_to_handlers(const LsSystemCall *call);

/* How many of its arguments may be pointers. The calls in which programs sit idle have wrappers in libc that
 * keep nothing else in scratch registers. */
size_t ls_call_count_arguments(long number);

/* Whether it waits for epoll or io_uring, which hold pointers. */
bool ls_call_waits_for_events(long number);
