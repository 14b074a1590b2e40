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

#include "arch/loan.h"
#include "arch/stopped-thread.h"
#include "arch/traps.h"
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
    LS_ORDER_COPY, /* makes a frozen copy of the process that is held */
    LS_ORDER_RESUME,
    LS_ORDER_CONFIRM_SIGNAL, /* `pid` is a signal. No error means that the program's process group was sent
                                it. */
    LS_ORDER_FOLLOW,         /* brings a socket for LsMove and LsStop, and has no receipt */
    /* The rest are about a process that is held. After an error, it has been let go. */
    LS_ORDER_VET, /* the seccomp filters of `tid`; see filters.h */
    /* `tid`, if it is still at `pc` and `sp`, until the hold ends. `range` is for the routine, and `call`
     * finds errno. The value is the address of the scratch memory. */
    LS_ORDER_BORROW,
    LS_ORDER_CALL,  /* `call`, on that thread. The value is its result. */
    LS_ORDER_WRITE, /* `words`, also into code */
    LS_ORDER_PATCH, /* the same, for code that is in use: only if no thread has woken */
} LsOrderKind;

/* Which threads a stop wakes. Waking one shows its registers, but may change the outcome of its call. */
typedef enum {
    LS_WAKE_FEW,     /* those whose call it cannot change, and those that keep waking by themselves */
    LS_WAKE_UNKNOWN, /* also those whose registers were not read during their present sleep */
    LS_WAKE_ALL,
} LsWaking;

enum { LS_LARGEST_READ = 64 * 1024, LS_MOST_WRITTEN_WORDS = 96 };

typedef struct {
    uint64_t address, value;
} LsWrittenWord;

typedef struct {
    int32_t kind;
    int32_t pid;
    int32_t waking;
    LsRange libc;
    uint64_t transfer_finisher, trap_restorer;
    LsRange range;
    LsCopier copier;
    int32_t adopts_orphans; /* an orphan of the process would become the supervisor's child */

    int32_t tid;
    uint32_t n_words;
    uint64_t pc, sp;
    LsRemoteCall call;
    LsWrittenWord words[LS_MOST_WRITTEN_WORDS];
} LsOrder;

/* Answers an order. Its error is an errno, and some have a meaning of their own:
 *   EBUSY   another tracer has the process
 *   ENOEXEC it has become another program, without the helper
 *   EAGAIN  it was let go early, as the app was paused
 *   EINTR   it was let go early, as a thread that was left asleep woke up */
typedef struct {
    int32_t error;
    uint32_t count; /* after a stop, of the LsStoppedThread messages that follow; after a read, of bytes.
                       After a copy, it is its pid, or 0. */
    uint64_t value;
} LsReceipt;

/* While a block is followed, the process stands still between one LsStop and the next LsMove. The first
 * LsStop comes unasked. Closing the socket lets the process go, and so does a check of it. */
typedef enum {
    LS_MOVE_STEP,   /* `tid` runs one instruction, unless a signal comes first */
    LS_MOVE_ALONE,  /* `tid` runs until a trap fires */
    LS_MOVE_OTHERS, /* all other threads do */
    LS_MOVE_ALL,
    LS_MOVE_INTERRUPT, /* ends the move that is under way, if any, and has no answer of its own */
    LS_MOVE_DESCRIBE,  /* an LsFollowedThread for each thread follows the stop */
} LsMoveKind;

typedef struct {
    int32_t kind;
    int32_t tid; /* or 0. The move also ends if this thread does. */
    LsTrap traps[LS_N_TRAPS];
} LsMove;

/* With an error, the process has been let go. Its meaning is as in a receipt, but for these:
 *   EINTR   a check needed the process
 *   ENOTSUP the system has no traps to spare */
typedef struct {
    int32_t error;
    int32_t tid;    /* of a trap, or else of the move; 0 if that thread has ended */
    uint32_t fired; /* as from ls_tracee_take_fired() */
    uint32_t n_threads;
    uint32_t has_more; /* a trap has fired in another thread too, and the next move will end at once */
    uint64_t registers[LS_N_DWARF_REGISTERS];
} LsStop;

typedef struct {
    LsStoppedThread state;
    uint64_t registers[LS_N_DWARF_REGISTERS];
} LsFollowedThread;
