/* Reads a stopped thread's registers, leaving out those that can hold only leftovers. */
#include "process/supervisor/hold.h"

#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

enum { RED_ZONE = 128, N_SCRATCH = 9, N_ARGUMENTS = 6 };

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
        return N_ARGUMENTS;
    }
}

static void add_words(LsStoppedThread *thread, const uint64_t *words, size_t count)
{
    memcpy(thread->words + thread->n_words, words, count * sizeof *words);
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

void ls_registers_describe(const LsOrder *order, LsStoppedThread *thread)
{
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, thread->tid, 0, &r) != 0)
        return;
    thread->pc = r.rip;
    thread->sp = thread->live_bottom = r.rsp;
    thread->frame_pointer = r.rbp;
    thread->descriptor = r.fs_base;

    const uint64_t preserved[] = {r.rbx, r.rbp, r.r12, r.r13, r.r14, r.r15, r.fs_base, r.gs_base};
    const uint64_t scratch[N_SCRATCH] = {r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9, r.rax, r.rcx, r.r11};
    add_words(thread, preserved, sizeof preserved / sizeof *preserved);
    /* A caller of libc has nothing in the red zone or in vector registers, and libc keeps nothing there
     * either. */
    if ((int)r.orig_rax >= 0 && ls_range_contains(order->libc, r.rip)) {
        add_words(thread, scratch, scratch_registers_in_use((int)r.orig_rax));
        return;
    }
    thread->live_bottom -= RED_ZONE;
    add_words(thread, scratch, N_SCRATCH);
    add_vector_registers(thread);
}
