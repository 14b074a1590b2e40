#include "arch/tracee-private.h"

#include "arch/call-kinds.h"
#include "arch/dumped-thread.h"

#include <sys/ptrace.h>
#include <sys/user.h>

enum { N_SCRATCH = 9, ROBUST_LIST_REACH = 2048 };

/* Returns whether its vector registers count too. */
static bool describe(LsRange libc, struct user_regs_struct r, LsStoppedThread *thread)
{
    thread->pc = r.rip;
    thread->sp = thread->live_bottom = r.rsp;
    thread->frame_pointer = r.rbp;
    thread->thread_pointer = r.fs_base;
    ls_thread_set_call(thread, (int)r.orig_rax >= 0, r.orig_rax, r.rsi);

    const uint64_t preserved[] = {r.rbx, r.rbp, r.r12, r.r13, r.r14, r.r15, r.fs_base, r.gs_base};
    const uint64_t scratch[N_SCRATCH] = {r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9, r.rax, r.rcx, r.r11};
    ls_thread_add_words(thread, preserved, sizeof preserved / sizeof *preserved);
    /* A caller of libc has nothing in the red zone or in vector registers, and libc keeps nothing there
     * either. */
    if ((int)r.orig_rax >= 0 && ls_range_contains(libc, r.rip)) {
        ls_thread_add_words(thread, scratch, ls_call_count_arguments((int)r.orig_rax));
        return false;
    }
    thread->live_bottom -= LS_RED_ZONE;
    ls_thread_add_words(thread, scratch, N_SCRATCH);
    return true;
}

void ls_tracee_describe(LsRange libc, LsStoppedThread *thread)
{
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, thread->tid, 0, &r) == 0 && describe(libc, r, thread))
        ls_tracee_add_vectors(thread);
}

bool ls_dumped_thread_describe(LsRange libc, const LsDumpedThread *dumped, LsStoppedThread *thread)
{
    struct user_regs_struct r;
    memcpy(&r, dumped->status.pr_reg, sizeof r);
    thread->tid = dumped->status.pr_pid;
    if (describe(libc, r, thread) && dumped->vectors)
        ls_thread_add_words(thread, dumped->vectors, dumped->vectors_size / sizeof(uint64_t));
    return ls_call_waits_for_events((int)r.orig_rax);
}

/* The list lies a little above it. */
uint64_t ls_tracee_find_thread_pointer(pid_t tid, uint64_t robust_list)
{
    uint64_t words[ROBUST_LIST_REACH / sizeof(uint64_t)];
    if (!ls_tracee_read(tid, robust_list - sizeof words, words, sizeof words))
        return 0;
    for (size_t i = sizeof words / sizeof *words - 2; i-- > 0;) {
        uint64_t address = robust_list - sizeof words + i * sizeof *words;
        if (ls_is_pthread(address, &words[i], 3 * sizeof *words))
            return address;
    }
    return 0;
}
