#include "arch/loan-routine.h"

#include "arch/tracee-private.h"

#include <signal.h>
#include <sys/ptrace.h>

static uint64_t own_mask, code_address, frame_address;
static unsigned n_files;

static bool write_frame(pid_t tid, size_t offset, const void *bytes, size_t size)
{
    return ls_tracee_write(tid, frame_address + offset, bytes, size);
}

/* A fault must find its handler. And glibc holds a lock of the loader's until each thread has taken the
 * signal by which it changes their ids. */
static uint64_t choose_mask(void)
{
    const int setxid_signal = 33, kept[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, setxid_signal};
    uint64_t mask = UINT64_MAX;
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
        mask &= ~(UINT64_C(1) << (kept[i] - 1));
    return mask | own_mask;
}

bool ls_tracee_begin_loan(pid_t tid, uint64_t code, uint64_t find_errno)
{
    if (ptrace(PTRACE_GETSIGMASK, tid, sizeof own_mask, &own_mask) != 0)
        return false;
    LsLoanFrame frame = {.own_mask = own_mask, .loan_mask = choose_mask(), .find_errno = find_errno};
    memset(frame.files, -1, sizeof frame.files);
    n_files = 0;
    code_address = code;
    for (size_t at = 0; at < sizeof ls_loan_code; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, ls_loan_code + at, sizeof word);
        if (ptrace(PTRACE_POKEDATA, tid, code + at, word) != 0)
            return false;
    }
    frame_address = ls_tracee_enter_loan(tid, code, frame);
    if (frame_address)
        ptrace(PTRACE_SETSIGMASK, tid, sizeof frame.loan_mask, &frame.loan_mask);
    return frame_address != 0;
}

LsLoanPoint ls_tracee_locate_in_loan(uint64_t pc)
{
    uintptr_t own = pc - code_address + (uintptr_t)ls_loan_code;
    return own == (uintptr_t)ls_loan_pause    ? LS_LOAN_PAUSED
           : own == (uintptr_t)ls_loan_finish ? LS_LOAN_FINISHED
                                              : LS_LOAN_RUNNING;
}

bool ls_tracee_give_call(pid_t tid, const LsRemoteCall *call)
{
    if (call->opens_file && n_files == LS_LOAN_MOST_FILES)
        return false;
    uint64_t result_address =
        frame_address + (call->opens_file ? offsetof(LsLoanFrame, files) + n_files++ * sizeof(int64_t)
                                          : offsetof(LsLoanFrame, result));
    /* The function comes last, as it makes the rest count. */
    return write_frame(tid, offsetof(LsLoanFrame, arguments), call->arguments, sizeof call->arguments) &&
           write_frame(tid, offsetof(LsLoanFrame, result_address), &result_address, sizeof result_address) &&
           write_frame(tid, offsetof(LsLoanFrame, function), &call->function, sizeof call->function);
}

uint64_t ls_tracee_read_result(pid_t tid)
{
    return ptrace(PTRACE_PEEKDATA, tid, frame_address + offsetof(LsLoanFrame, result), 0);
}

uint64_t ls_tracee_find_scratch(pid_t tid)
{
    return ptrace(PTRACE_PEEKDATA, tid, frame_address + offsetof(LsLoanFrame, area), 0);
}

void ls_tracee_abandon_loan(pid_t tid)
{
    ptrace(PTRACE_SETSIGMASK, tid, sizeof own_mask, &own_mask);
}
