/* What the app and its supervisor say to each other.
 *
 * The supervisor is a small process between the app and the program. As the ancestor of all that the program
 * starts, daemons too, it may stop them where Yama restricts ptrace, and it tells who may connect. As a
 * process of its own, it lets the program go if the app is paused or killed in the middle of a check.
 *
 *   leakscope-supervisor ORDERS_FD [NEWS_FD TERMINAL_FD FILE_LIMIT FOLDER FILE ARGV0 [ARG…]]
 *
 * Without a program, it only stops processes. With one, its environment is the program's, with LS_SHIELD
 * before each entry, so that none applies to itself. */
#pragma once

#include "arch/stopped-thread.h"
#include "preload/protocol.h"

#define LS_SHIELD '+'

typedef enum {
    LS_NEWS_STARTED,   /* `value` is the pid */
    LS_NEWS_NO_FOLDER, /* `value` is an errno */
    LS_NEWS_NO_EXEC,
    LS_NEWS_ENDED, /* `value` is the program's wait status. The socket closes once all descendants have ended.
                    */
} LsNewsKind;

typedef struct {
    int32_t kind;
    int32_t value;
} LsNews;

typedef enum {
    LS_ORDER_STOP,
    LS_ORDER_READ, /* `range` of the process that is held. The bytes follow the receipt. */
    LS_ORDER_RESUME,
    LS_ORDER_CONFIRM_SIGNAL, /* `pid` is a signal. No error means that the program's process group was sent
                                it. */
} LsOrderKind;

/* Which threads a stop wakes. Waking one shows its registers, but may change the outcome of its call. */
typedef enum {
    LS_WAKE_FEW,     /* those whose call it cannot change, and those that keep waking by themselves */
    LS_WAKE_UNKNOWN, /* also those whose registers were not read during their present sleep */
    LS_WAKE_ALL,
} LsWaking;

enum { LS_LARGEST_READ = 64 * 1024 };

typedef struct {
    int32_t kind;
    int32_t pid;
    int32_t waking;
    LsRange libc;
    uint64_t transfer_finisher;
    LsRange range;
} LsOrder;

/* Answers an order. Its error is an errno, and some have a meaning of their own:
 *   EBUSY   another tracer has the process
 *   ENOEXEC it has become another program, without the helper
 *   EAGAIN  it was let go early, as the app was paused
 *   EINTR   it was let go early, as a thread that was left asleep woke up */
typedef struct {
    int32_t error;
    uint32_t count; /* after a stop, of the LsStoppedThread messages that follow; after a read, of bytes */
} LsReceipt;
