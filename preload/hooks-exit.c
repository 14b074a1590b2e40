/* Holds the process for its last check, whichever way it ends. */
#include "decoder.h"
#include "hooks.h"
#include "real.h"
#include "ring.h"

#include <stdlib.h>
#include <unistd.h>

/* The thread that a fatal signal has reached. Without us, no other would have run on to choose the exit
 * status. */
static _Atomic uint32_t dying_thread;
static uint32_t dying_connection;

static bool find_program_frame(const LsRegisters *frame, void *data)
{
    uintptr_t pc = frame->values[LS_REGISTER_PC];
    *(LsRegisters *)data = *frame;
    if (ls_range_contains(ls_real.libc.range, pc))
        return !ls_is_signal_return(pc);
    return ls_range_contains(ls_real.helper.range, pc);
}

static void yield_to_dying_thread(void)
{
    uint32_t dying;
    while ((dying = dying_thread) && dying_connection == ls_connection.number &&
           dying != ls_syscall(SYS_gettid))
        ls_futex_wait(&dying_thread, dying, 1000);
}

static uint32_t request(LsRequestKind kind, const LsRequestEvent *event)
{
    LsThread *thread = ls_thread_enter(LS_CALLER(), LS_ENTER_TO_REPORT);
    if (!thread)
        return 0;
    uint32_t answer = ls_ring_request(thread, kind, event);
    ls_thread_leave(thread);
    return answer;
}

uint32_t ls_request_from_caller(LsRequestKind kind, uint64_t value)
{
    if (!ls_connection_is_ours())
        return 0;
    yield_to_dying_thread();
    /* The frames of exit and of the helper lie where the program's dead frames were, old pointers and all. */
    LsRegisters registers = {0};
    ls_registers_capture(&registers);
    if (ls_connection.settings.leak_check && ls_decoder_is_loaded() && ls_decoder_lock()) {
        ls_decoder_walk(&registers, find_program_frame, &registers);
        ls_decoder_unlock();
    }
    ls_registers_drop_scratch(&registers);
    LsRequestEvent state = {
        .value = value,
        .stack_pointer = registers.values[LS_REGISTER_SP],
        .registers = {(uintptr_t)&registers, (uintptr_t)(&registers + 1)},
        .pc = registers.values[LS_REGISTER_PC] - 1,
        .frame_pointer = registers.values[LS_REGISTER_BP],
    };
    uint32_t answer = request(kind, &state);
    yield_to_dying_thread();
    return answer;
}

void ls_request_from_signal(int signal_number, const ucontext_t *context)
{
    if (!ls_connection_is_ours())
        return;
    yield_to_dying_thread();
    dying_connection = ls_connection.number;
    dying_thread = ls_syscall(SYS_gettid);
    LsRequestEvent state = ls_interrupted_state(context, ls_real.libc.range);
    state.value = signal_number;
    request(LS_REQUEST_SIGNAL, &state);
}

void ls_carry_on(void)
{
    if (!ls_connection_is_ours())
        return;
    ls_ring_report_range(LS_CALLER(), LS_EVENT_CARRY_ON, NULL, 0);
    if (dying_thread == ls_syscall(SYS_gettid)) {
        dying_thread = 0;
        ls_futex_wake(&dying_thread);
    }
}

static void at_exit(int status, void *unused)
{
    ls_request_from_caller(LS_REQUEST_EXIT, status & 0xff);
}

LS_EXPORT void _exit(int status)
{
    at_exit(status, NULL);
    for (;;)
        ls_syscall(SYS_exit_group, status);
}

LS_EXPORT void _Exit(int status) __attribute__((alias("_exit"), nothrow, leaf));

static int quick_exit_status;

static void at_quick_exit_end(void)
{
    at_exit(quick_exit_status, NULL);
}

LS_EXPORT void quick_exit(int status)
{
    quick_exit_status = status;
    LS_NEXT(quick_exit)(status);
    __builtin_unreachable();
}

/* libc leaves the parent of daemon() through an _exit that no hook sees. */
LS_EXPORT int daemon(int keep_folder, int keep_descriptors)
{
    ls_request_from_caller(LS_REQUEST_EXIT, 0);
    int result = LS_NEXT(daemon)(keep_folder, keep_descriptors);
    if (result != 0)
        ls_carry_on();
    return result;
}

/* An unnamed module handle keeps the handler from being dropped with this library's destructors. */
int __cxa_at_quick_exit(void (*function)(void), void *module); // NOLINT(bugprone-reserved-identifier)

void ls_exit_hooks_prepare(void)
{
    /* Unlike atexit, this runs after the destructors of all libraries. */
    on_exit(at_exit, NULL);
    __cxa_at_quick_exit(at_quick_exit_end, NULL);
}
