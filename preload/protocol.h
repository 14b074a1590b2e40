/* What the helper and the app say to each other.
 *
 *   greeting  one message over a Unix socket, answered with a memory file. The socket is then closed, so the
 *             helper keeps no descriptor that the program could close, reuse or count.
 *   header    the first page of that file
 *   slot      what follows it, once for each thread: a ring of events that the app reads in batches
 *   stamp     a reading of the header's clock. An event that caused another has the lower stamp, or comes
 *             earlier in the same ring.
 *
 * The program can scribble over all of this, so the app trusts none of it. */
#pragma once

#include "arch/addresses.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>

#define LS_SOCKET_VARIABLE                                                                                   \
    "LEAKSCOPE_SOCKET" /* a path that is also an abstract name; then any seccomp filters */
#define LS_DESCRIPTOR_FOLDER "/proc/self/fd/" /* with a number, in place of PATH: the file or its folder */
#define LS_PYTHON_VARIABLE "PYTHONMALLOC"
#define LS_PYTHON_ALLOCATOR "malloc"
#define LS_MEMORY_FILE_NAME "leakscope-events"

enum {
    LS_PROTOCOL_VERSION = 1,
    LS_MAX_SLOTS = 1 << 16,
    LS_RING_WORDS = 1 << 16,
    LS_DEEPEST_STACK = 4096,
    LS_SIGNAL_STACK_SIZE = 256 * 1024, /* at the start of a thread's workspace */
    LS_PATIENCE_SECONDS = 10,          /* for an app that shows no sign of life */
    LS_ATTACHED_PATIENCE_SECONDS = 2,
};

typedef enum {
    LS_GREETING_STARTED,
    LS_GREETING_FORKED,
    LS_GREETING_WILL_EXEC, /* asks whether to preload; `text` is the file's name, a NUL, and PATH */
    LS_GREETING_WILL_SPAWN,
} LsGreetingKind;

typedef struct {
    uint32_t version;
    uint32_t kind;
    int32_t pid;     /* as the process itself sees it */
    uint32_t sender; /* from a forked child, its parent's LsSettings.process_id */
    char text[2 * LS_SMALLEST_PAGE];
} LsGreeting;

/* The answer brings the process's memory file and, for a new program, a file that holds the LsRunFile. */
enum { LS_ANSWER_FILES = 2 };

typedef enum { LS_MISSED_FREE, LS_MISSED_CLAIMED, LS_MISSED_READY, LS_MISSED_ANSWERED } LsMissedState;
enum { LS_MOST_MISSED = 255, LS_MISSED_PATH_SIZE = 232 };

/* A greeting that could not go through the socket. A forked child that gives its pid waits for the answer
 * here, and then frees the entry. Otherwise the child or the new program goes unrecorded. */
typedef struct {
    _Atomic uint32_t state; /* a futex */
    int32_t pid;
    int32_t file; /* the answer: the app's descriptor of the memory file, or -1 */
    uint32_t kind;
    uint32_t sender;                /* the process id of the nearest ancestor that was recorded */
    uint32_t is_filtered;           /* a seccomp filter stood in the way */
    char path[LS_MISSED_PATH_SIZE]; /* of a new program */
} LsMissedGreeting;

/* A child inherits the mapping, so it needs no system call to write there. */
typedef struct {
    _Atomic uint32_t has_news, has_overflowed;
    _Atomic int32_t app_pid; /* 0 once it reads no more */
    int32_t app_file;        /* the app's descriptor of this list */
    LsMissedGreeting entries[LS_MOST_MISSED];
} LsMissedList;

/* The unwind rule of one place in one build of a module. The two words are written without a lock, so `check`
 * is a hash of the place and the rule, which a torn or overwritten entry fails. */
typedef struct {
    _Atomic uint64_t check, rule;
} LsSharedRule;

enum { LS_N_FIRST_SHARED_RULES = 1 << 11, LS_SHARED_RULE_BITS = 15 };

/* All processes of a run share one. */
typedef struct {
    LsMissedList missed;
    LsSharedRule rules[LS_N_FIRST_SHARED_RULES + (1 << LS_SHARED_RULE_BITS)];
} LsRunFile;

typedef struct {
    uint64_t start, end;
} LsRange;

static inline int ls_range_contains(LsRange range, uint64_t address)
{
    return address - range.start < range.end - range.start;
}

enum { LS_N_CALL_ARGUMENTS = 6 };

/* A system call that a check has interrupted. */
typedef struct {
    int64_t number;
    uint64_t arguments[LS_N_CALL_ARGUMENTS];
    int64_t result;
} LsSystemCall;

typedef enum {
    LS_SANITIZER_SUPPRESSIONS,
    LS_SANITIZER_OPTIONS,
    LS_SANITIZER_IS_TURNED_OFF,
    LS_N_SANITIZER_FUNCTIONS,
} LsSanitizerFunction;

/* Written by the app before it answers the greeting. */
typedef struct {
    uint32_t max_depth;
    uint32_t frame_pointers;
    uint32_t leak_check;
    int32_t app_pid, app_tid; /* a thread that lives as long as the recording; 0 in another pid namespace */
    uint32_t rate;            /* samples per second */
    uint32_t process_id;      /* the app's number for this recording */
    uint32_t max_slots;       /* that the memory file has room for */
    uint64_t sanitizer_functions[LS_N_SANITIZER_FUNCTIONS]; /* link-time addresses in the executable, or 0 */
    LsRange linked_program; /* the executable's link-time addresses, if there is an LsLinkedPlan for it */
} LsSettings;

/* glibc's struct pthread, which ls_pthread_of() finds. What the helper could not verify is 0. */
typedef struct {
    uint64_t first_thread; /* the thread pointer of the one that has the main stack */
    uint64_t list;         /* the head of the threads that have stacks of glibc's and are not yet joined */
    uint32_t size;
    uint32_t static_tls_size; /* the struct included */
    uint32_t tid_offset;
    uint32_t link_offset, next_offset; /* of its place in the list, and of the next place within that */
    uint32_t argument_offset;          /* learned later, when a thread starts */
    int32_t allocator_tls_offset;      /* from the thread pointer, if a known allocator provides malloc */
    uint32_t allocator_tls_size;
} LsThreadLayout;

/* With the struct. */
static inline LsRange ls_static_tls_range(const LsThreadLayout *layout, uint64_t thread_pointer)
{
    uint64_t size = layout->static_tls_size > layout->size ? layout->static_tls_size : layout->size;
    uint64_t start = LS_HAS_TLS_ABOVE ? thread_pointer - layout->size : thread_pointer + layout->size - size;
    return (LsRange){start, start + size};
}

/* The code by which the supervisor makes a frozen copy. Each routine begins with a system call, after which
 * the supervisor takes over again. The rest runs only if it has died. */
typedef struct {
    uint64_t call;      /* for a thread of the program: it goes back to where it was, and a new child ends */
    uint64_t last_call; /* for a copy: it ends */
    uint64_t frame;     /* an LsCopierFrame */
} LsCopier;

enum { LS_MAX_ALLOCATOR_MODULES = 3 };

/* What the helper has done about an allocator that is linked into the program; see linked-plan.h. */
typedef struct {
    uint64_t bias;           /* of the executable */
    int64_t tls_offset;      /* from the thread pointer to the executable's thread-local data */
    LsRange island;          /* empty until the entries are redirected */
    uint32_t replaces_glibc; /* `allocator` is then the island */
    uint32_t exports_malloc; /* whatever the app has made of the file */
    uint32_t has_own_blocks; /* an entry that was only watched gave a block that malloc did not */
} LsLinkedState;

/* Written by the helper before its first event. */
typedef struct {
    LsRange loader, libc, helper;
    LsRange allocator;  /* the module that provides malloc */
    uint64_t stack_end; /* main's frames lie below, and argv and the environment above */
    uint64_t transfer_finisher, trap_restorer;
    LsCopier copier;
    LsRange held_blocks; /* an array of ls_held_block_entry(), and zeroes */
    /* The libraries that are known to do nothing but allocate, or empty ranges. If there is one, no
     * allocator's mapping holds roots. */
    LsRange dedicated[LS_MAX_ALLOCATOR_MODULES];
    LsThreadLayout threads;
    LsLinkedState linked; /* it changes later */
} LsLayout;

static inline int ls_layout_is_dedicated(const LsLayout *layout, LsRange module)
{
    int is_dedicated = 0;
    for (int i = 0; i < LS_MAX_ALLOCATOR_MODULES; i++)
        is_dedicated |= layout->dedicated[i].start && ls_range_contains(module, layout->dedicated[i].start);
    return is_dedicated;
}

/* A freed block of under 1 MB that the helper holds back: its size and its address, both in words. */
static inline uint64_t ls_held_block_entry(uint64_t address, uint64_t size)
{
    return size / 8 << 47 | address / 8;
}

static inline LsRange ls_held_block_range(uint64_t entry)
{
    uint64_t address = (entry & ((UINT64_C(1) << 47) - 1)) * 8;
    return (LsRange){address, address + (entry >> 47) * 8};
}

typedef enum {
    LS_TROUBLE_NONE,
    LS_TROUBLE_APP_SILENT,
    LS_TROUBLE_NO_MEMORY,
    LS_TROUBLE_NO_LIBUNWIND,
    LS_TROUBLE_NESTED_TOO_DEEP,
    LS_TROUBLE_OVERWRITTEN,
    LS_TROUBLE_NO_TIMER,
    LS_TROUBLE_NO_BLOCK_SIZES,
    LS_TROUBLE_SECCOMP,
    LS_TROUBLE_NO_SLOT,
} LsTrouble;

enum { LS_MOST_WANTED = 8, LS_N_TRIPWIRES = 16 };

/* Folds one more return address into a stack's fingerprint, from the outermost on. Only its place within a
 * page counts, which is the same wherever the module is loaded. */
static inline uint64_t ls_fingerprint_add(uint64_t fingerprint, uint64_t return_address)
{
    return ((fingerprint << 13 | fingerprint >> 51) + return_address % LS_SMALLEST_PAGE + 1) *
           0x9e3779b97f4a7c15;
}

/* A stack from which the app wants to follow a block. Its allocations are numbered from 0. */
typedef struct {
    _Atomic uint64_t fingerprint; /* or 0 */
    _Atomic uint64_t next_number;
    _Atomic uint64_t first_offered;
} LsWantedStack;

typedef struct {
    LsWantedStack wanted[LS_MOST_WANTED];
    _Atomic uint32_t is_busy; /* the thread that offers a block sets it, and the app clears it */
    _Atomic uint64_t tripwires[LS_N_TRIPWIRES]; /* blocks that are not freed or resized without a request */
} LsFollowing;

typedef struct {
    LsSettings settings;
    LsLayout layout;
    LsRange rule_table;
    uint64_t counters; /* the address of the access counters, or 0 */
    uint32_t is_instrumented;
    _Atomic uint32_t n_slots;
    _Atomic uint32_t has_forked;
    _Atomic uint32_t has_discarded_pages; /* by the program's own madvise */
    uint32_t fork_number;                 /* its parent's for the fork that made it, or 0 */
    _Atomic uint32_t has_inherited;       /* the app knows the blocks that it had from the start */
    _Atomic uint32_t trouble;             /* why the helper gave up */
    _Atomic uint32_t recording;           /* the app clears it to detach */
    _Atomic uint32_t gate;                /* a futex: while it is set, no thread begins a realloc */

    LsFollowing following;

    alignas(64) _Atomic uint64_t clock;
    _Atomic uint32_t inquiry; /* 0 unless `following` is in use; it changes with the wanted stacks */

    alignas(64) _Atomic uint64_t held_bytes; /* freed, but not yet given back to the allocator */

    alignas(64) _Atomic uint32_t doorbell; /* a futex */
    _Atomic uint32_t app_asleep;
    _Atomic uint32_t heartbeat;
    _Atomic uint32_t app_life; /* of an app that has attached: a robust futex, which its death marks */
} LsHeader;

/* A stray write may have set the word again after the app has left. */
static inline bool ls_header_is_recording(const LsHeader *header)
{
    return header->recording == true;
}

typedef struct {
    alignas(64) _Atomic uint64_t head; /* words ever written */

    alignas(64) _Atomic uint64_t tail; /* words ever read */
    _Atomic uint32_t progress;         /* a futex: moves when `tail` does and `waiting` is set */
    _Atomic uint32_t waiting;
    _Atomic uint32_t answers; /* a futex: counts answered requests */
    uint32_t answer;
    _Atomic uint32_t n_requests; /* published */
    uint32_t last_request;       /* LsRequestKind */

    LsRange workspace, stack_ids; /* the helper's own memory for this thread */
    uint32_t nests_stacks;        /* the thread has had a fiber or signal stack inside its own stack */

    alignas(LS_SMALLEST_PAGE) char answer_text[15 * LS_SMALLEST_PAGE];
    uint64_t ring[LS_RING_WORDS];
} LsSlot;

_Static_assert(sizeof(LsHeader) <= LS_SMALLEST_PAGE, "the header is one page");
_Static_assert(sizeof(LsSlot) % LS_LARGEST_PAGE == 0, "the app maps slots one by one");

/* An event's first word holds its type in 5 bits, a detail in 3, and an operand in 56. */
typedef enum {
    LS_EVENT_INVALID,
    LS_EVENT_STAMP,  /* operand: the stamp of the events that follow */
    LS_EVENT_ALLOC,  /* operand: address; detail: LsHook; then a word of size and stack id */
    LS_EVENT_FREE,   /* operand: address. Sent before the block is freed. */
    LS_EVENT_RESIZE, /* operand: address. Sent before realloc; an ALLOC or a NOT_RESIZED follows. */
    LS_EVENT_USABLE, /* operand: address; then the size that malloc_usable_size promised */
    LS_EVENT_FRAMES, /* operand: count << 32 | parent's id; then return addresses, which take the next ids */
    /* From here on, the operand is the length in words of the struct that follows, if any. */
    LS_EVENT_NOT_RESIZED, /* detail: 1 if the block was freed instead */
    LS_EVENT_FORGET_STACKS,
    LS_EVENT_THREAD,         /* LsThreadEvent: the slot has a new owner */
    LS_EVENT_THREAD_CREATED, /* LsRange, of which `start` is the thread pointer */
    LS_EVENT_MODULE,         /* LsModuleEvent, cut after the path */
    LS_EVENT_MAP,            /* LsMapEvent; detail: LsMapOwner */
    LS_EVENT_UNMAP,          /* LsRange. Sent before the memory is unmapped. */
    LS_EVENT_IGNORE,         /* LsRange, of which `start` points into the block */
    LS_EVENT_ADD_ROOT,       /* LsRange */
    LS_EVENT_REMOVE_ROOT,    /* LsRange */
    LS_EVENT_POOL_FREE,      /* LsRange, of which `start` is the block */
    LS_EVENT_REQUEST,        /* LsRequestEvent; detail: LsRequestKind. The thread waits for the answer. */
    LS_EVENT_CARRY_ON,       /* the exec or signal that was announced did not end the process */
    LS_EVENT_PROFILE,        /* detail: LsProfileEventKind */
    LS_EVENT_FREE_WITHIN, /* LsRange: the block that starts somewhere in it, if any, is about to be freed */
    LS_EVENT_WILL_REMAP,  /* LsRange: as UNMAP, and a MAP from that range follows */
    LS_EVENT_FORK,        /* LsForkEvent; detail: 0 before the fork, and 1 after it, in the parent */
    LS_EVENT_WANTED,      /* LsWantedEvent, before the ALLOC that it is about */
} LsEventType;

/* The same numbers as the app's LsCall. */
typedef enum {
    LS_HOOK_MALLOC,
    LS_HOOK_CALLOC,
    LS_HOOK_REALLOC,
    LS_HOOK_ALIGNED,
    LS_HOOK_NEW,
    LS_HOOK_NEW_ARRAY,
    LS_HOOK_POOL,
} LsHook;

/* Stack ids belong to one slot. */
enum { LS_ID_ROOT, LS_ID_CUT_ROOT, LS_FIRST_ID, LS_ID_BITS = 20 };

static inline uint64_t ls_event_word(LsEventType type, unsigned detail, uint64_t operand)
{
    return operand << 8 | detail << 5 | type;
}

static inline LsEventType ls_event_type(uint64_t word)
{
    return word & 31;
}

static inline unsigned ls_event_detail(uint64_t word)
{
    return word >> 5 & 7;
}

static inline uint64_t ls_event_operand(uint64_t word)
{
    return word >> 8;
}

typedef struct {
    int64_t tid; /* as the process itself sees it */
    uint64_t thread_pointer;
    char name[16];
} LsThreadEvent;

typedef struct {
    LsRange range;
    uint64_t bias; /* run-time address minus link-time address */
    uint64_t build_id_length;
    uint8_t build_id[64];
    char path[LS_SMALLEST_PAGE]; /* empty for the executable */
} LsModuleEvent;

typedef struct {
    uint64_t wanted; /* a position in LsFollowing */
    uint64_t number;
} LsWantedEvent;

enum { LS_MOST_FORK_LOCALS = 96 };

typedef struct {
    uint64_t number; /* from 1 */
    uint32_t has_other_threads;
    uint32_t withholds_pages; /* from the child, by the program's own madvise */
    uint64_t
        locals[LS_MOST_FORK_LOCALS]; /* the registers that the program's call preserves, and spill slots */
} LsForkEvent;

typedef enum {
    LS_OWNER_PROGRAM,
    LS_OWNER_ALLOCATOR,
    LS_OWNER_AS_BEFORE, /* the range of a WILL_REMAP has stayed */
} LsMapOwner;

typedef struct {
    LsRange range;
    uint64_t is_remapped; /* from the range of the last WILL_REMAP */
    uint64_t stack_id;
} LsMapEvent;

typedef enum {
    LS_REQUEST_CHECK, /* `value` is an LsPurpose; answered with 1 if memory is lost */
    LS_REQUEST_EXIT,  /* `value` is the exit status */
    LS_REQUEST_EXEC,
    LS_REQUEST_SIGNAL,     /* `value` is the signal */
    LS_REQUEST_NAME_STACK, /* `value` is the stack's id; answered with the length of `answer_text` */
    LS_REQUEST_NOTICE,     /* `value` is an LsNotice, and `registers` the memory that it is about */
    LS_REQUEST_OFFER,      /* the thread is about to allocate; `value` is the position of the wanted stack */
    LS_REQUEST_RELEASE,    /* `value` is a tripwire that it is about to free; plus 1, to resize */
} LsRequestKind;

typedef enum { LS_PURPOSE_CHECK, LS_PURPOSE_LAST_CHECK, LS_PURPOSE_MARK } LsPurpose;

typedef enum {
    LS_NOTICE_UNLOAD, /* of a module that is about to be unmapped */
    LS_NOTICE_SANITIZER_RULES,
    LS_NOTICE_SANITIZER_OPTIONS,
    LS_NOTICE_SANITIZER_OFF,
    LS_NOTICE_SANITIZER_ON,
    LS_NOTICE_SUBREAPER, /* the process is about to adopt orphans */
    LS_NOTICE_ISLAND,    /* `pc` is the executable's bias; answered with an LsLinkedPlan */
} LsNotice;

/* The thread's state as the program left it: deeper frames, and its present registers, are the helper's. */
typedef struct {
    uint64_t value;
    uint64_t stack_pointer;
    LsRange registers;
    uint64_t pc, frame_pointer,
        link_register; /* to unwind from; `pc` is within the instruction that it was at */
} LsRequestEvent;

typedef enum {
    LS_PROFILE_SAMPLE,      /* LsSampleEvent */
    LS_PROFILE_BIRTH,       /* LsBlockEvent, as are the rest. Sent after the ALLOC. */
    LS_PROFILE_DEATH,       /* before the FREE */
    LS_PROFILE_MAYBE_DEATH, /* before the RESIZE */
    LS_PROFILE_DIED,        /* after it: the old block is gone */
    LS_PROFILE_SURVIVED,    /* after it: the old block is as it was */
} LsProfileEventKind;

typedef struct {
    uint64_t stack_id;
    uint64_t weight; /* in periods of the timer */
} LsSampleEvent;

typedef struct {
    uint64_t inverted_address;
    uint64_t nanoseconds; /* by CLOCK_MONOTONIC */
    uint64_t accesses;
    uint64_t is_written; /* it has no accesses, but its bytes are no longer all the same */
} LsBlockEvent;

/* The counter of an address is the word number address / LS_COUNTED_BYTES. */
enum { LS_COUNTED_BYTES = 16 };
#define LS_COUNTER_SPACE_BYTES ((UINT64_C(1) << LS_USED_ADDRESS_BITS) / LS_COUNTED_BYTES * sizeof(uint64_t))

static inline uint64_t ls_counters_of_block(uint64_t size)
{
    return (size + LS_COUNTED_BYTES - 1) / LS_COUNTED_BYTES;
}
