#include "arch/aarch64/saved-state.h"

#include "arch/call-kinds.h"
#include "preload/arch/finisher.h"

#include <linux/futex.h>
#include <sys/syscall.h>

/* Newer than some headers. */
enum {
    NOTE_STREAMING = 0x40b,
    NOTE_MATRIX = 0x40c,
    NOTE_PERMISSION_OVERLAY = 0x40f,
    NOTE_SHADOW_STACK = 0x410
};

enum { RECORD_ALIGNMENT = 16, RECORDS = offsetof(LsSignalFrame, context.uc_mcontext.__reserved) };

_Static_assert(sizeof(struct user_sve_header) == sizeof(struct sve_context), "the registers follow either");

static bool has_unusual_state(pid_t tid)
{
    struct user_sve_header streaming = {0}, matrix = {0};
    uint64_t shadow_stack[3] = {0}, overlay;
    ls_tracee_get(tid, NOTE_STREAMING, &streaming, sizeof streaming);
    ls_tracee_get(tid, NOTE_MATRIX, &matrix, sizeof matrix);
    ls_tracee_get(tid, NOTE_SHADOW_STACK, shadow_stack, sizeof shadow_stack);
    return streaming.flags & SVE_PT_REGS_SVE || matrix.size > sizeof matrix || shadow_stack[0] ||
           ls_tracee_get(tid, NOTE_PERMISSION_OVERLAY, &overlay, sizeof overlay);
}

static struct fpsimd_context *vectors_of(LsSavedState *state)
{
    return (struct fpsimd_context *)state->frame.context.uc_mcontext.__reserved;
}

/* They are in use only from the first such instruction to the next system call. */
static bool save_scalable_vectors(pid_t tid, LsSavedState *state)
{
    const struct user_sve_header *header = &state->scalable.header;
    ls_tracee_get(tid, NT_ARM_SVE, &state->scalable, sizeof state->scalable);
    if (!(header->flags & SVE_PT_REGS_SVE))
        return true;
    uint32_t size = SVE_SIG_CONTEXT_SIZE(sve_vq_from_vl(header->vl));
    uint32_t padded = (size + RECORD_ALIGNMENT - 1) & -RECORD_ALIGNMENT;
    state->size += padded;
    if (state->size > sizeof state->frame)
        return false;
    struct sve_context *record = (struct sve_context *)(vectors_of(state) + 1);
    *record = (struct sve_context){{SVE_MAGIC, padded}, header->vl};
    memcpy(record + 1, state->scalable.registers, size - sizeof *record);
    return true;
}

bool ls_state_save(pid_t tid, LsSavedState *state)
{
    LsGeneralRegisters r;
    struct user_fpsimd_struct *vectors = &state->vectors;
    ucontext_t *context = &state->frame.context;
    /* The kernel passes over a signal stack with flags that make no sense, and keeps the present one. */
    *state = (LsSavedState){{.context.uc_stack.ss_flags = SS_ONSTACK | SS_DISABLE},
                            RECORDS + sizeof(struct fpsimd_context) + RECORD_ALIGNMENT};
    if (!ls_tracee_get_general(tid, &r) || !ls_tracee_get(tid, NT_PRFPREG, vectors, sizeof *vectors) ||
        ptrace(PTRACE_GETSIGMASK, tid, sizeof(uint64_t), &context->uc_sigmask) != 0 || has_unusual_state(tid))
        return false;
    r.pc = ls_tracee_abort_sequence(tid, r.pc);
    state->general = r;
    /* After a signal's return, restart_syscall has nothing to take up. See ls_tracee_confirm_sleep(). */
    if ((int)r.regs[LS_CALL_NUMBER_REGISTER] == SYS_restart_syscall &&
        r.regs[LS_CALL_NUMBER_REGISTER] >> 32 && ls_tracee_read_instruction(tid, r.pc) == LS_SVC)
        r.regs[LS_CALL_NUMBER_REGISTER] >>= 32;
    memcpy((char *)state + LS_SIGNAL_FRAME_REGISTERS, &r, sizeof r);
    struct fpsimd_context *record = vectors_of(state);
    *record = (struct fpsimd_context){{FPSIMD_MAGIC, sizeof *record}, vectors->fpsr, vectors->fpcr};
    memcpy(record->vregs, vectors->vregs, sizeof vectors->vregs);
    return save_scalable_vectors(tid, state);
}

uint64_t ls_state_push(pid_t tid, const LsSavedState *state)
{
    uint64_t address = (state->frame.context.uc_mcontext.sp - state->size) & -(uint64_t)RECORD_ALIGNMENT;
    return ls_tracee_write(tid, address, &state->frame, state->size) ? address : 0;
}

void ls_state_plan_last_call(LsSavedState *state, const LsSystemCall *call)
{
    state->frame.call = (LsSystemCall){SYS_getpid, {call ? call->arguments[0] : LS_HANDLER_MARK}};
}

static bool may_wait(const LsSystemCall *call)
{
    int operation = (int)call->arguments[1] & FUTEX_CMD_MASK;
    return call->number == SYS_futex ? operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET
                                     : ls_classify_system_call(call->number) != LS_SYSTEM_CALL_OTHER;
}

void ls_state_restore(pid_t tid, const LsSavedState *state, bool follows_last_call)
{
    LsGeneralRegisters r = state->general;
    LsSystemCall call = {(int)r.regs[LS_CALL_NUMBER_REGISTER]};
    memcpy(call.arguments, r.regs, sizeof call.arguments);
    /* In this order, the thread finds its way back from any step. */
    ptrace(PTRACE_SETSIGMASK, tid, sizeof(uint64_t), &state->frame.context.uc_sigmask);
    if (state->scalable.header.flags & SVE_PT_REGS_SVE)
        ls_tracee_set(tid, NT_ARM_SVE, &state->scalable, state->scalable.header.size);
    else
        ls_tracee_set(tid, NT_PRFPREG, &state->vectors, sizeof state->vectors);
    if (!follows_last_call || ls_tracee_read_instruction(tid, r.pc) != LS_SVC || !may_wait(&call)) {
        ls_tracee_set_call_number(tid, LS_NO_CALL);
        ls_tracee_set_general(tid, &r);
        return;
    }
    /* Only the kernel knows whether a signal is to end the call or restart it. */
    r.pc += LS_INSTRUCTION_SIZE;
    r.regs[0] =
        -(int64_t)(ls_call_yields_to_handlers(&call) ? LS_RESTART_UNLESS_HANDLED : LS_FIRST_RESTART_CODE);
    ls_tracee_set_general(tid, &r);
}
