#include "arch/tracee.h"

#include "arch/dumped-thread.h"
#include "preload/arch/x86_64/finisher.h"

#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

enum { N_SCRATCH = 9, ROBUST_LIST_REACH = 2048 };

/* The calls in which programs sit idle have wrappers in libc that keep nothing else in scratch registers. */
static size_t scratch_registers_in_use(long call)
{
    switch (call) {
    case SYS_pause:
        return 0;
    case SYS_nanosleep:
    case SYS_rt_sigsuspend:
        return 2;
    case SYS_read:
    case SYS_poll:
    case SYS_accept:
        return 3;
    case SYS_clock_nanosleep:
    case SYS_wait4:
    case SYS_epoll_wait:
    case SYS_rt_sigtimedwait:
        return 4;
    default:
        return LS_N_CALL_ARGUMENTS;
    }
}

static void add_words(LsStoppedThread *thread, const void *words, size_t count)
{
    memcpy(thread->words + thread->n_words, words, count * sizeof(uint64_t));
    thread->n_words += count;
}

static void add_vector_registers(LsStoppedThread *thread)
{
    size_t room = (LS_MAX_REGISTER_WORDS - thread->n_words) * sizeof(uint64_t);
    struct iovec state = {thread->words + thread->n_words, room};
    if (ptrace(PTRACE_GETREGSET, thread->tid, NT_X86_XSTATE, &state) == 0 ||
        ptrace(PTRACE_GETREGSET, thread->tid, NT_PRFPREG, &state) == 0)
        thread->n_words += state.iov_len / sizeof(uint64_t);
}

/* Returns whether its vector registers count too. */
static bool describe(LsRange libc, struct user_regs_struct r, LsStoppedThread *thread)
{
    thread->pc = r.rip;
    thread->sp = thread->live_bottom = r.rsp;
    thread->frame_pointer = r.rbp;
    thread->thread_pointer = r.fs_base;

    const uint64_t preserved[] = {r.rbx, r.rbp, r.r12, r.r13, r.r14, r.r15, r.fs_base, r.gs_base};
    const uint64_t scratch[N_SCRATCH] = {r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9, r.rax, r.rcx, r.r11};
    add_words(thread, preserved, sizeof preserved / sizeof *preserved);
    /* A caller of libc has nothing in the red zone or in vector registers, and libc keeps nothing there
     * either. */
    if ((int)r.orig_rax >= 0 && ls_range_contains(libc, r.rip)) {
        add_words(thread, scratch, scratch_registers_in_use((int)r.orig_rax));
        return false;
    }
    thread->live_bottom -= LS_RED_ZONE;
    add_words(thread, scratch, N_SCRATCH);
    return true;
}

void ls_tracee_describe(LsRange libc, LsStoppedThread *thread)
{
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, thread->tid, 0, &r) == 0 && describe(libc, r, thread))
        add_vector_registers(thread);
}

bool ls_dumped_thread_describe(LsRange libc, const LsDumpedThread *dumped, LsStoppedThread *thread)
{
    struct user_regs_struct r;
    memcpy(&r, dumped->status.pr_reg, sizeof r);
    thread->tid = dumped->status.pr_pid;
    if (describe(libc, r, thread) && dumped->vectors) {
        size_t count = dumped->vectors_size / sizeof(uint64_t),
               room = LS_MAX_REGISTER_WORDS - thread->n_words;
        add_words(thread, dumped->vectors, count < room ? count : room);
    }
    int call = (int)r.orig_rax;
    return call == SYS_epoll_wait || call == SYS_epoll_pwait || call == SYS_epoll_pwait2 ||
           call == SYS_io_uring_enter;
}

/* libc registers a list of robust mutexes, whose head lies a little above the thread pointer. The word at the
 * thread pointer holds its own address, and so does the third. Returns 0 if no such place is found. */
static uint64_t find_thread_pointer(pid_t tid)
{
    uint64_t head = 0, words[ROBUST_LIST_REACH / sizeof(uint64_t)];
    size_t size;
    if (syscall(SYS_get_robust_list, tid, &head, &size) != 0 ||
        process_vm_readv(tid, &(struct iovec){words, sizeof words}, 1,
                         &(struct iovec){(void *)(head - sizeof words), sizeof words}, 1, 0) != sizeof words)
        return 0;
    for (size_t i = sizeof words / sizeof *words - 2; i-- > 0;) {
        uint64_t address = head - sizeof words + i * sizeof *words;
        if (words[i] == address && words[i + 2] == address)
            return address;
    }
    return 0;
}

bool ls_tracee_describe_asleep(LsRange libc, const LsSleep *sleep, LsStoppedThread *thread)
{
    bool is_in_libc = ls_range_contains(libc, sleep->pc);
    thread->pc = sleep->pc;
    thread->sp = sleep->sp;
    thread->live_bottom = sleep->sp - (is_in_libc ? 0 : LS_RED_ZONE);
    thread->thread_pointer = find_thread_pointer(thread->tid);
    thread->lacks_registers = true;
    add_words(thread, &thread->thread_pointer, 1);
    add_words(thread, sleep->call.arguments,
              is_in_libc ? scratch_registers_in_use(sleep->call.number) : LS_N_CALL_ARGUMENTS);
    return thread->thread_pointer != 0;
}
