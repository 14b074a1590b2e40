#include "transport/thread.h"

#include "hooks/hooks.h"
#include "hooks/linked.h"
#include "hooks/quarantine.h"
#include "hooks/real.h"
#include "hooks/thread-layout.h"
#include "profiles/counter-space.h"
#include "profiles/profile.h"
#include "seccomp.h"
#include "transport/ring.h"
#include "unwind/decoder.h"
#include "unwind/rules.h"
#include "unwind/stack.h"

#include <errno.h>
#include <sys/prctl.h>

enum {
    MAX_NESTING = 8,
    REUSE_TRIES = 64, /* keeps the start of a thread quick when thousands are alive */
};

typedef struct {
    char signal_stack[LS_SIGNAL_STACK_SIZE];
    LsThread thread;
    LsWalkerLists walker_lists;
} Workspace;

/* Always entered, so the fast path needs no test for NULL. */
static LsThread no_thread = {.entered_at = 1};

LS_THREAD_LOCAL LsThread *ls_current_thread = &no_thread;
LS_THREAD_LOCAL int ls_reporting_pauses;
static LS_THREAD_LOCAL bool is_in_helper;

static Workspace *workspace_of(LsThread *thread)
{
    return (Workspace *)((char *)thread - offsetof(Workspace, thread));
}

static LsThread *reuse_thread(void)
{
    for (int i = 0; ls_connection.next_to_reuse && i < REUSE_TRIES; i++) {
        LsThread *thread = ls_connection.next_to_reuse = ls_connection.next_to_reuse->next;
        if (pthread_mutex_trylock(&thread->owner) == EOWNERDEAD) {
            pthread_mutex_consistent(&thread->owner);
            return thread;
        }
    }
    return NULL;
}

static LsThread *new_thread(void)
{
    Workspace *workspace = ls_pool_take(&ls_connection.pool, sizeof *workspace);
    LsSlot *slot = workspace ? ls_connection_take_slot() : NULL;
    if (!slot)
        return NULL;
    LsThread *thread = &workspace->thread;
    thread->connection_number = ls_connection.number;
    thread->header = ls_connection.header;
    thread->slot = slot;
    thread->walker.lists = &workspace->walker_lists;
    slot->workspace = (LsRange){(uintptr_t)workspace, ls_page_up((uintptr_t)(workspace + 1))};
    if (!ls_stack_ids_init(thread))
        return NULL;

    pthread_mutexattr_t robust;
    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&thread->owner, &robust);
    pthread_mutex_lock(&thread->owner);

    LsThread *before = ls_connection.next_to_reuse;
    thread->next = before ? before->next : thread;
    if (before)
        before->next = thread;
    ls_connection.next_to_reuse = thread;
    return thread;
}

/* Carries the state over from an earlier recording of a process that was attached to. */
static LsThread *renew(LsThread *thread)
{
    LsSlot *slot = ls_connection_take_slot();
    if (!slot)
        return NULL;
    thread->connection_number = ls_connection.number;
    thread->header = ls_connection.header;
    thread->slot = slot;
    thread->entered_at = thread->head = thread->limit = thread->stamp = 0;
    thread->is_resizing = false;
    Workspace *workspace = workspace_of(thread);
    slot->workspace = (LsRange){(uintptr_t)workspace, ls_page_up((uintptr_t)(workspace + 1))};
    slot->stack_ids = ls_stack_ids_range(&thread->ids);
    return thread;
}

/* Resets the state after a hook that never returned, because of a jump out of a signal handler or a
 * cancellation. */
static void recover(LsThread *thread)
{
    thread->head = thread->slot->head;
    thread->stamp = 0;
    thread->generation = 0;
    thread->entered_at = 0;
    thread->is_resizing = false;
    ls_ring_send(thread, LS_EVENT_NOT_RESIZED, 0, NULL, 0);
}

/* Stores the thread in `place` while signals are still blocked, so that a handler finds it ready. */
static LsThread *claim_thread(LsThread **place)
{
    ls_seccomp_note_thread();
    ls_lock(&ls_connection.slots_lock);
    bool has_own = ls_is_attached && *place && (*place)->connection_number >= ls_connection.first_number;
    LsThread *thread = has_own ? *place : reuse_thread();
    if (!thread)
        thread = new_thread();
    else if (thread->connection_number != ls_connection.number)
        thread = renew(thread);
    if (thread) {
        if (thread->entered_at)
            recover(thread);
        thread->nested = NULL;
        thread->slot->nests_stacks = false;
        ls_stack_find_own(&thread->walker);
        ls_memo_forget(&thread->memo);
        LsThreadEvent event = {.tid = ls_syscall(SYS_gettid), .thread_pointer = ls_own_thread_pointer()};
        ls_syscall(SYS_prctl, PR_GET_NAME, event.name);
        ls_ring_send(thread, LS_EVENT_THREAD, 0, &event, sizeof event);
        if (place == &ls_current_thread) {
            ls_signal_offer_stack(workspace_of(thread)->signal_stack);
            LS_TELL_PROFILE(start_thread, thread);
        }
        *place = thread;
    }
    ls_unlock(&ls_connection.slots_lock);
    if (!thread)
        ls_connection_give_up(LS_TROUBLE_NO_MEMORY);
    return thread;
}

static bool was_abandoned(const LsThread *thread, uintptr_t sp)
{
    LsRange own = thread->walker.own_stack;
    return sp >= thread->entered_at && ls_range_contains(own, sp) &&
           ls_range_contains(own, thread->entered_at) && !ls_current_thread->slot->nests_stacks;
}

static LsThread *first_free_level(uintptr_t pc, uintptr_t sp, LsEntry entry)
{
    LsThread *thread = ls_current_thread;
    for (int level = 0; thread && thread->entered_at; level++) {
        /* The allocator serves a recorded call with another, such as calloc with malloc. */
        if (entry == LS_ENTER_TO_ALLOCATE &&
            (ls_real_is_other_allocator(pc) || ls_range_contains(ls_real.helper.range, pc)))
            return NULL;
        if (was_abandoned(thread, sp)) {
            recover(thread);
        } else if (ls_is_attached && entry == LS_ENTER_TO_ALLOCATE &&
                   ls_range_contains(ls_real.libc.range, pc)) {
            /* A detour also sees the calls within glibc's allocator. */
            return NULL;
        } else if (level == MAX_NESTING) {
            ls_connection_give_up(LS_TROUBLE_NESTED_TOO_DEEP);
            return NULL;
        } else {
            thread = thread->nested ? thread->nested : claim_thread(&thread->nested);
        }
    }
    return thread;
}

extern void *__libc_stack_end; // NOLINT(bugprone-reserved-identifier)

static LsLayout describe_layout(void)
{
    LsLayout layout = {
        .loader = ls_real.loader.range,
        .libc = ls_real.libc.range,
        .helper = ls_real.helper.range,
        .allocator = ls_real.allocator.range,
        .stack_end = (uintptr_t)__libc_stack_end,
        .transfer_finisher = (uintptr_t)ls_transfer_finisher,
        .trap_restorer = (uintptr_t)ls_trap_restorer,
        .copier = ls_describe_copier(),
        .held_blocks = ls_quarantine_list(),
        .threads = ls_thread_layout(),
        .linked = ls_linked,
    };
    for (size_t i = 0; i < ls_real.n_dedicated; i++)
        layout.dedicated[i] = ls_real.dedicated[i].range;
    return layout;
}

static void attach_while(void (*meanwhile)(void))
{
    is_in_helper = true;
    ls_connection_attach(describe_layout, meanwhile);
    if (ls_connection.state == LS_RECORDING)
        LS_TELL_PROFILE(attach);
    ls_counters_introduce();
    is_in_helper = false;
    if (ls_connection.state != LS_RECORDING || !claim_thread(&ls_current_thread))
        return;
    ls_rules_introduce(ls_current_thread);
    /* A child inherits the handlers. */
    if (ls_connection.number == 1)
        ls_signal_hooks_prepare();
}

static void attach(void)
{
    attach_while(NULL);
}

/* Loading libunwind takes about as long as the app's answer. */
static void attach_and_load(void)
{
    int saved_errno = errno;
    attach_while(ls_decoder_prepare);
    errno = saved_errno;
}

/* The loader allocates, which only glibc's allocator may serve before the recording has begun. */
static bool may_load_unrecorded(void)
{
    return !ls_profile.pads_blocks && ls_real.is_glibc &&
           ls_module_find_provider(_r_debug.r_map, NULL, "malloc") == ls_real.helper.map;
}

/* This cannot wait for our constructor: other libraries' constructors run first, and they allocate. */
static void finish_start_up(void)
{
    int saved_errno = errno;
    is_in_helper = true;
    if (!ls_decoder_load())
        ls_connection_give_up(LS_TROUBLE_NO_LIBUNWIND);
    ls_module_batch_edits(ls_malloc_hooks_prepare);
    is_in_helper = false;
    errno = saved_errno;
}

/* The app lists the process from its greeting on, so a fatal signal must wait until it can be checked. */
static void without_signals(void (*step)(void))
{
    uint64_t mask = ls_signals_block();
    step();
    ls_signals_restore(mask);
}

LsThread *ls_thread_enter_slowly(uintptr_t pc, uintptr_t sp, LsEntry entry)
{
    ls_real_resolve();
    /* Our own first call may be what makes another allocator map its records, which must not become roots. */
    bool allocator_maps = entry == LS_ENTER_TO_REPORT && ls_real_is_other_allocator(pc);
    if ((is_in_helper && !(allocator_maps && ls_connection.state == LS_RECORDING)) ||
        ls_connection.state == LS_INERT)
        return NULL;
    bool may_load = !ls_decoder_is_loaded() && entry == LS_ENTER_TO_ALLOCATE &&
                    !ls_range_contains(ls_real.loader.range, pc) && !ls_real_is_other_allocator(pc);
    if (ls_connection.state == LS_UNATTACHED)
        without_signals(may_load && may_load_unrecorded() ? attach_and_load : attach);
    if (ls_connection.state == LS_RECORDING && may_load)
        without_signals(finish_start_up);
    if (ls_connection.state != LS_RECORDING)
        return NULL;
    if (ls_current_thread->connection_number != ls_connection.number && !claim_thread(&ls_current_thread))
        return NULL;

    LsThread *thread = first_free_level(pc, sp, entry);
    if (!thread)
        return NULL;
    thread->entered_at = sp;
    atomic_signal_fence(memory_order_seq_cst);
    uint32_t generation = ls_connection.generation;
    if (thread->generation != generation)
        ls_stack_forget(thread);
    if (ls_decoder_is_loaded())
        thread->generation = generation;
    return thread;
}

__attribute__((noinline)) void ls_thread_attach(LsEntry entry)
{
    LsThread *thread = ls_thread_enter(LS_CALLER(), entry);
    if (thread)
        ls_thread_leave(thread);
}

bool ls_thread_is_starting_up(void)
{
    return is_in_helper;
}

void ls_thread_disown_parent(void)
{
    for (LsThread *thread = ls_current_thread; thread && thread->slot; thread = thread->nested) {
        if (thread->entered_at) {
            ls_cover(thread->header, LS_PAGE_SIZE);
            ls_cover(thread->slot, sizeof *thread->slot);
        }
    }
    ls_current_thread = &no_thread;
}

void ls_thread_note_side_stack(LsCaller caller, const stack_t *stack)
{
    LsThread *thread = ls_thread_enter(caller, LS_ENTER_TO_REPORT);
    if (!thread)
        return;
    ls_stack_extend_own(&thread->walker, caller.sp);
    if (ls_range_contains(thread->walker.own_stack, (uintptr_t)stack->ss_sp))
        ls_current_thread->slot->nests_stacks = true;
    ls_thread_leave(thread);
}

void ls_thread_report(LsCaller caller, LsEventType type, unsigned detail, const void *contents, size_t size)
{
    LsThread *thread = ls_thread_enter(caller, LS_ENTER_TO_REPORT);
    if (!thread)
        return;
    ls_ring_send(thread, type, detail, contents, size);
    ls_thread_leave(thread);
}

void ls_thread_report_range(LsCaller caller, LsEventType type, const void *start, size_t size)
{
    ls_thread_report(caller, type, 0, &(LsRange){(uintptr_t)start, (uintptr_t)start + size}, sizeof(LsRange));
}

uint32_t ls_thread_request(LsRequestKind kind, const LsRequestEvent *event)
{
    LsThread *thread = ls_thread_enter(LS_CALLER(), LS_ENTER_TO_REPORT);
    if (!thread)
        return 0;
    uint32_t answer = ls_ring_request(thread, kind, event);
    ls_thread_leave(thread);
    return answer;
}
