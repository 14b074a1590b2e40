#include "arch/aarch64/registers.h"

#include "arch/call-kinds.h"
#include "arch/dumped-thread.h"

enum { FIRST_PRESERVED = 19, N_PRESERVED = 11, FIRST_PRESERVED_VECTOR = 8, N_PRESERVED_VECTORS = 8 };

/* A system call keeps all registers, so one that libc makes inline may have pointers in any. But the calls in
 * which programs sit idle have wrappers of their own. Returns whether all its vector registers count too. */
static bool describe(const LsGeneralRegisters *r, bool is_in_libcs_call, LsStoppedThread *thread)
{
    long call = (int)r->regs[LS_CALL_NUMBER_REGISTER];
    bool is_idle = is_in_libcs_call && ls_classify_system_call(call) != LS_SYSTEM_CALL_OTHER;
    thread->pc = r->pc;
    thread->sp = thread->live_bottom = r->sp;
    thread->frame_pointer = r->regs[LS_DWARF_FP];
    thread->link_register = r->regs[LS_DWARF_RETURN];
    ls_thread_add_words(thread, &thread->thread_pointer, 1);
    ls_thread_add_words(thread, &r->regs[FIRST_PRESERVED], N_PRESERVED + 1);
    ls_thread_add_words(thread, r->regs, is_idle ? ls_call_count_arguments(call) : FIRST_PRESERVED);
    return !is_in_libcs_call;
}

void ls_tracee_describe(LsRange libc, LsStoppedThread *thread)
{
    LsGeneralRegisters r;
    if (!ls_tracee_get_general(thread->tid, &r))
        return;
    ls_tracee_get(thread->tid, NT_ARM_TLS, &thread->thread_pointer, sizeof thread->thread_pointer);
    /* The kernel has already taken it back to the start of a call that is to be restarted. */
    bool is_before_call = ls_tracee_read_instruction(thread->tid, r.pc) == LS_SVC;
    r.pc += is_before_call ? LS_INSTRUCTION_SIZE : 0;
    bool is_in_call =
        is_before_call || ls_tracee_read_instruction(thread->tid, r.pc - LS_INSTRUCTION_SIZE) == LS_SVC;
    ls_thread_set_call(thread, is_in_call, r.regs[LS_CALL_NUMBER_REGISTER], r.regs[1]);
    struct user_fpsimd_struct vectors;
    if (describe(&r, is_in_call && ls_range_contains(libc, r.pc), thread)) {
        ls_tracee_add_vectors(thread);
    } else if (ls_tracee_get(thread->tid, NT_PRFPREG, &vectors, sizeof vectors)) {
        /* A call preserves the lower halves of these. */
        for (int i = 0; i < N_PRESERVED_VECTORS; i++)
            ls_thread_add_words(thread, &vectors.vregs[FIRST_PRESERVED_VECTOR + i], 1);
    }
}

/* A core does not tell whether the thread was in a call, so all registers count. */
bool ls_dumped_thread_describe(LsRange libc, const LsDumpedThread *dumped, LsStoppedThread *thread)
{
    LsGeneralRegisters r;
    memcpy(&r, dumped->status.pr_reg, sizeof r);
    thread->tid = dumped->status.pr_pid;
    thread->thread_pointer = dumped->thread_pointer;
    describe(&r, false, thread);
    if (dumped->vectors)
        ls_thread_add_words(thread, dumped->vectors, dumped->vectors_size / sizeof(uint64_t));
    return ls_call_waits_for_events((int)r.regs[LS_CALL_NUMBER_REGISTER]);
}

/* The list lies a little below it. The word at the thread pointer leads to the table of the modules'
 * thread-local data, and the first of those follows closely. */
uint64_t ls_tracee_find_thread_pointer(pid_t tid, uint64_t robust_list)
{
    const uint64_t entry_size = 16, alignment = 16;
    uint64_t start = robust_list & -alignment, words[2];
    for (uint64_t at = start; at < start + LS_SMALLEST_PAGE && ls_tracee_read(tid, at, words, sizeof words);
         at += alignment) {
        uint64_t first;
        if (words[0] && !words[1] && ls_tracee_read(tid, words[0] + entry_size, &first, sizeof first) &&
            first - (at + sizeof words) < LS_SMALLEST_PAGE)
            return at;
    }
    return 0;
}
