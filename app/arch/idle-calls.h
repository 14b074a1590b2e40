/* Sorts system calls by what libc may be in the middle of when it makes them. */
#pragma once

typedef enum {
    LS_SYSTEM_CALL_OTHER, /* malloc, fork or the loader may make it, under their locks */
    LS_SYSTEM_CALL_WAITS,
    LS_SYSTEM_CALL_SENDS, /* it may have done a part when a stop ends it */
    LS_SYSTEM_CALL_FUTEX,
} LsSystemCallKind;

LsSystemCallKind ls_classify_system_call(long number);
