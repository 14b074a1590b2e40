/* Holds the process for its last check, whichever way it ends. */
#include "hooks/hooks.h"
#include "hooks/real.h"
#include "unwind/decoder.h"

#include <stdlib.h>
#include <unistd.h>

/* After its check a thread may still block, as in flushing its output, and must not hold the others for ever.
 */
enum { END_PATIENCE_MS = 3000 };

static bool find_program_frame(const LsRegisters *frame, void *data)
{
    uintptr_t pc = frame->values[LS_REGISTER_PC];
    *(LsRegisters *)data = *frame;
    return (ls_range_contains(ls_real.libc.range, pc) || ls_range_contains(ls_real.helper.range, pc)) &&
           !ls_is_signal_return(pc, ls_real.libc.range);
}

/* The first thread to end the process wins, as it would without us. Others wait here, so that they neither
 * change the exit status nor cut its check short. */
static void yield_to_ending_thread(void)
{
    uint32_t ending;
    while ((ending = ls_connection.ending_thread) && ending != ls_syscall(SYS_gettid) &&
           ls_connection.state == LS_RECORDING) {
        bool was_checked = ls_connection.end_is_checked;
        if (!ls_futex_wait(&ls_connection.ending_thread, ending, END_PATIENCE_MS) && was_checked)
            atomic_compare_exchange_strong(&ls_connection.ending_thread, &ending, 0);
    }
}

static void become_ending_thread(void)
{
    uint32_t self = ls_syscall(SYS_gettid), ending = 0;
    while (!atomic_compare_exchange_strong(&ls_connection.ending_thread, &ending, self) && ending != self &&
           ls_connection.state == LS_RECORDING) {
        yield_to_ending_thread();
        ending = 0;
    }
    ls_connection.end_is_checked = false;
}

static void request_last_check(LsRequestKind kind, const LsRequestEvent *event)
{
    become_ending_thread();
    uint64_t mask = ls_signals_block();
    ls_thread_request(kind, event);
    ls_connection.end_is_checked = true;
    ls_signals_restore(mask);
}

void ls_find_callers_registers(LsRegisters *registers)
{
    ls_registers_capture(registers);
    if (ls_connection.settings.leak_check)
        ls_decoder_walk(registers, find_program_frame, registers);
    ls_registers_drop_scratch(registers);
    ls_registers_add_vectors(registers);
}

uint32_t ls_request_from_caller(LsRequestKind kind, uint64_t value)
{
    if (!ls_connection_is_ours())
        return 0;
    ls_sanitizer_before_check();
    /* The frames of exit and of the helper lie where the program's dead frames were, old pointers and all. */
    LsRegisters registers = {0};
    ls_find_callers_registers(&registers);
    LsRequestEvent state = {
        .value = value,
        .stack_pointer = registers.values[LS_REGISTER_SP],
        .registers = {(uintptr_t)&registers, (uintptr_t)(&registers + 1)},
        .pc = registers.values[LS_REGISTER_PC] - 1,
        .frame_pointer = registers.values[LS_REGISTER_BP],
    };
    if (kind == LS_REQUEST_CHECK)
        return ls_thread_request(kind, &state);
    request_last_check(kind, &state);
    return 0;
}

void ls_request_from_signal(int signal_number, const ucontext_t *context)
{
    if (!ls_connection_is_ours())
        return;
    LsRequestEvent state = ls_interrupted_state(context, ls_real.libc.range);
    state.value = signal_number;
    request_last_check(LS_REQUEST_SIGNAL, &state);
}

void ls_carry_on(void)
{
    if (!ls_connection_is_ours())
        return;
    ls_thread_report_range(LS_CALLER(), LS_EVENT_CARRY_ON, NULL, 0);
    uint32_t self = ls_syscall(SYS_gettid);
    if (atomic_compare_exchange_strong(&ls_connection.ending_thread, &self, 0))
        ls_futex_wake(&ls_connection.ending_thread);
}

static void announce_exit(int status)
{
    ls_request_from_caller(LS_REQUEST_EXIT, status & 0xff);
}

/* Each handler runs once, so a second thread that calls exit would find none and end the process at once. One
 * is always kept in reserve. */
static void at_exit(int status, void *unused)
{
    static LS_THREAD_LOCAL bool has_run;
    if (has_run)
        return;
    has_run = true;
    on_exit(at_exit, NULL);
    announce_exit(status);
}

void ls_exit_now(int status)
{
    announce_exit(status);
    for (;;)
        ls_programs_syscall(SYS_exit_group, status);
}

LS_EXPORT void _exit(int status) __attribute__((alias("ls_exit_now")));
LS_EXPORT void _Exit(int status) __attribute__((alias("ls_exit_now"), nothrow, leaf));

static int quick_exit_status;

static void at_quick_exit_end(void)
{
    announce_exit(quick_exit_status);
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
    on_exit(at_exit, NULL);
    __cxa_at_quick_exit(at_quick_exit_end, NULL);
}
