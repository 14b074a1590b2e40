#include "process/supervisor/loan.h"

#include "process/supervisor/filters.h"
#include "process/supervisor/hold.h"
#include "process/supervisor/interrupted-calls.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { STEP_US = 10000, PATIENCE_STEPS = 300, SYSCALL_STOP = SIGTRAP | 0x80 };

typedef enum { NONE, RUNNING, PAUSED, RETURNING, ABANDONING } State;

static State state;
static pid_t borrowed;
static bool has_blocked; /* on a lock, which a thread that is held may have */

static bool waits_for_lock(const struct __ptrace_syscall_info *call)
{
    int operation = (int)call->entry.args[1] & FUTEX_CMD_MASK;
    return call->op == PTRACE_SYSCALL_INFO_ENTRY && call->entry.nr == SYS_futex && operation != FUTEX_WAKE;
}

static void notice_call(void)
{
    struct __ptrace_syscall_info call = {0};
    ptrace(PTRACE_GET_SYSCALL_INFO, borrowed, sizeof call, &call);
    has_blocked |= waits_for_lock(&call);
    LsLoanPoint point = call.op == PTRACE_SYSCALL_INFO_EXIT
                            ? ls_tracee_locate_in_loan(call.instruction_pointer)
                            : LS_LOAN_RUNNING;
    if (point == LS_LOAN_PAUSED) {
        state = PAUSED;
        return;
    }
    if (point == LS_LOAN_FINISHED) {
        state = RETURNING;
        ptrace(PTRACE_INTERRUPT, borrowed, 0, 0);
        ls_tracee_end_loan(borrowed);
    }
    ptrace(PTRACE_SYSCALL, borrowed, 0, 0);
}

bool ls_loan_notice(pid_t tid, int status)
{
    if (state == NONE || tid != borrowed)
        return false;
    bool is_event = status >> 16 != 0;
    if (!WIFSTOPPED(status) || state == ABANDONING || (state == RETURNING && is_event)) {
        if (state != RETURNING)
            ls_tracee_abandon_loan(tid);
        state = NONE;
        return false;
    }
    if (WSTOPSIG(status) == SYSCALL_STOP)
        notice_call();
    else
        ptrace(PTRACE_SYSCALL, tid, 0, is_event ? 0L : WSTOPSIG(status));
    return true;
}

/* Lets the thread run to its next pause or to its end. Returns 0 at a pause. */
static int run(LsAwaitStops await)
{
    state = RUNNING;
    has_blocked = false;
    ptrace(PTRACE_SYSCALL, borrowed, 0, 0);
    bool has_released = false;
    for (int steps = 0; state != NONE && state != PAUSED && steps < 2 * PATIENCE_STEPS;) {
        if (await(STEP_US))
            continue;
        /* An allocator may also sleep, or spin, for its lock. */
        if (!has_released && (has_blocked || steps >= PATIENCE_STEPS / 10)) {
            has_released = true;
            ls_hold_release();
        }
        if (++steps == PATIENCE_STEPS && state == RUNNING) {
            state = ABANDONING;
            ptrace(PTRACE_INTERRUPT, borrowed, 0, 0);
        }
    }
    return state != PAUSED ? EIO : has_released ? EINTR : 0;
}

static int borrow(const LsOrder *order, LsAwaitStops await)
{
    int error = EINPROGRESS;
    for (int steps = 0; steps < PATIENCE_STEPS && (error = ls_hold_lend(order->tid)) == EINPROGRESS;)
        steps += !await(STEP_US);
    if (error)
        return error;
    /* First, so that the routine makes the call again too. */
    ls_repair_call(order->tid, 0, order->libc, false);
    LsStoppedThread now = {order->tid};
    ls_tracee_describe(order->libc, &now);
    if (now.pc != order->pc || now.sp != order->sp ||
        !ls_tracee_begin_loan(order->tid, order->range.start, order->call.function)) {
        ls_hold_take_back(order->tid);
        return EINTR;
    }
    borrowed = order->tid;
    return run(await);
}

static int write_words(const LsOrder *order)
{
    if (order->kind == LS_ORDER_PATCH && ls_hold_is_spoiled())
        return EINTR;
    for (uint32_t i = 0; i < order->n_words && i < LS_MOST_WRITTEN_WORDS; i++) {
        if (ptrace(PTRACE_POKEDATA, borrowed, order->words[i].address, order->words[i].value) != 0)
            return errno;
    }
    return 0;
}

LsReceipt ls_loan_serve(const LsOrder *order, LsAwaitStops await)
{
    if (order->kind == LS_ORDER_VET)
        return ls_vet_filters(order->tid);
    if (order->kind == LS_ORDER_BORROW && state == NONE) {
        int error = borrow(order, await);
        return (LsReceipt){error, .value = error ? 0 : ls_tracee_find_scratch(borrowed)};
    }
    if (state != PAUSED)
        return (LsReceipt){EINVAL};
    ls_hold_set_finisher(order->transfer_finisher);
    if (order->kind != LS_ORDER_CALL)
        return (LsReceipt){write_words(order)};
    int error = ls_tracee_give_call(borrowed, &order->call) ? run(await) : EMFILE;
    return (LsReceipt){error, .value = error ? 0 : ls_tracee_read_result(borrowed)};
}

void ls_loan_end(LsAwaitStops await)
{
    if (state == PAUSED)
        run(await);
    state = NONE;
}
