#include "arch/tracee-private.h"

#include "arch/call-kinds.h"
#include "preload/arch/finisher.h"

#include <errno.h>
#include <linux/rseq.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

bool ls_tracee_describe_asleep(LsRange libc, const LsSleep *sleep, LsStoppedThread *thread)
{
    bool is_in_libc = ls_range_contains(libc, sleep->pc);
    thread->pc = sleep->pc;
    thread->sp = sleep->sp;
    thread->live_bottom = sleep->sp - (is_in_libc ? 0 : LS_RED_ZONE);
    uint64_t robust_list = 0;
    syscall(SYS_get_robust_list, thread->tid, &robust_list, &(size_t){0});
    thread->thread_pointer = ls_tracee_find_thread_pointer(thread->tid, robust_list);
    thread->lacks_registers = true;
    ls_thread_set_call(thread, true, sleep->call.number, sleep->call.arguments[1]);
    ls_thread_add_words(thread, &thread->thread_pointer, 1);
    ls_thread_add_words(thread, sleep->call.arguments,
                        is_in_libc ? ls_call_count_arguments(sleep->call.number) : LS_N_CALL_ARGUMENTS);
    return thread->thread_pointer != 0;
}

bool ls_tracee_lacks_finisher(pid_t tid, uint64_t finisher)
{
    uint64_t mark = 0;
    errno = 0;
    return ls_tracee_read(tid, finisher - sizeof mark, &mark, sizeof mark) ? mark != LS_FINISHER_MARK
                                                                           : errno == EFAULT;
}

uint64_t ls_tracee_abort_sequence(pid_t tid, uint64_t pc)
{
    struct __ptrace_rseq_configuration rseq = {0};
    struct rseq_cs sequence;
    uint64_t address;
    ptrace(PTRACE_GET_RSEQ_CONFIGURATION, tid, sizeof rseq, &rseq);
    bool is_within = rseq.rseq_abi_pointer &&
                     ls_tracee_read(tid, rseq.rseq_abi_pointer + offsetof(struct rseq, rseq_cs), &address,
                                    sizeof address) &&
                     ls_tracee_read(tid, address, &sequence, sizeof sequence) &&
                     pc - sequence.start_ip < sequence.post_commit_offset;
    return is_within ? sequence.abort_ip : pc;
}
