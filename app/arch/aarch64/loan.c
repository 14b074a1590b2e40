#include "arch/loan-routine.h"

#include "arch/aarch64/saved-state.h"

// clang-format off
__asm__(".section .rodata\n"
        ".balign 4\n"
        ".globl ls_loan_code, ls_loan_pause, ls_loan_finish\n"
        "ls_loan_code:\n"
        "mov x19, sp\n"
        "mov x8, 222\n" /* mmap */
        "mov x0, 0\n"
        "mov x1, 0x50000\n"
        "mov x2, 3\n"
        "mov x3, 0x22\n"
        "mov x4, -1\n"
        "mov x5, 0\n"
        "svc 0\n"
        "tbnz x0, 63, 4f\n"
        "str x0, [x19, 96]\n"
        "add sp, x0, 0x50000\n"
        "ldr x0, [x19, 88]\n"
        "blr x0\n"
        "mov x20, x0\n"
        "ldr w21, [x0]\n"

        "1: mov x8, 135\n" /* rt_sigprocmask */
        "mov x0, 2\n"      /* SIG_SETMASK */
        "add x1, x19, 80\n"
        "mov x2, 0\n"
        "mov x3, 8\n"
        "svc 0\n"
        "ls_loan_pause:\n"
        "ldr x16, [x19]\n"
        "str xzr, [x19]\n"
        "cbz x16, 2f\n"
        "ldp x0, x1, [x19, 8]\n"
        "ldp x2, x3, [x19, 24]\n"
        "ldp x4, x5, [x19, 40]\n"
        "blr x16\n"
        "str x0, [x19, 64]\n"
        "ldr x1, [x19, 56]\n"
        "str x0, [x1]\n"
        "b 1b\n"

        "2: str w21, [x20]\n"
        "add x20, x19, 176\n"
        "mov x21, 8\n"
        "3: ldr w0, [x20, -8]!\n"
        "tbnz w0, 31, 5f\n"
        "mov x8, 57\n" /* close */
        "svc 0\n"
        "5: sub x21, x21, 1\n"
        "cbnz x21, 3b\n"
        "mov sp, x19\n"
        "mov x8, 215\n" /* munmap */
        "ldr x0, [x19, 96]\n"
        "mov x1, 0x50000\n"
        "svc 0\n"

        /* See ls_state_plan_last_call() and ls_state_restore(). */
        "4: add sp, x19, 176\n"
        "mov x8, 172\n" /* getpid */
        "ldr x0, [sp, 8]\n"
        "ldr x7, [sp, 312 + 7*8]\n"
        "svc 0\n"
        "ls_loan_finish:\n"
        "mov x8, 139\n" /* rt_sigreturn */
        "svc 0\n"
        ".org ls_loan_code + 320\n"
        ".text\n");
// clang-format on

static LsSavedState own_state;
static uint64_t pushed;

uint64_t ls_tracee_enter_loan(pid_t tid, uint64_t code, LsLoanFrame frame)
{
    if (!ls_state_save(tid, &own_state))
        return 0;
    LsSystemCall call;
    ls_state_plan_last_call(&own_state, ls_tracee_read_call(tid, &call) ? &call : NULL);
    pushed = ls_state_push(tid, &own_state);
    LsGeneralRegisters r = own_state.general;
    r.pc = code;
    r.sp = pushed - sizeof frame;
    return pushed && ls_tracee_write(tid, r.sp, &frame, sizeof frame) && ls_tracee_divert(tid, r) ? r.sp : 0;
}

void ls_tracee_end_loan(pid_t tid)
{
    ls_state_restore(tid, &own_state, true);
    /* It must not be taken for the frame of a handler that has just returned. */
    ls_tracee_write(tid, pushed + offsetof(LsSignalFrame, context.uc_mcontext.pc), &(uint64_t){0},
                    sizeof(uint64_t));
}
