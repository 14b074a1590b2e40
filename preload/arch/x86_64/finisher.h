/* The supervisor pushes a frame below the red zone, and makes the finisher's first instruction look like a
 * system call that is to be restarted unless a signal is handled. So the kernel itself chooses between that
 * instruction, which leads to the rest of the transfer, and the next, which leaves the count short as a
 * signal should. */
#pragma once

enum { LS_SYSCALL_LENGTH = 2 };

typedef struct {
    LsSystemCall call;
    uint64_t return_address;
} LsFinisherFrame;

LS_GENERAL_REGISTERS_ONLY static inline int ls_call_for_finisher(LsSystemCall *call)
{
    register uint64_t r10 __asm__("r10") = call->arguments[3];
    register uint64_t r8 __asm__("r8") = call->arguments[4];
    register uint64_t r9 __asm__("r9") = call->arguments[5];
    register uint64_t mark __asm__("r12") = LS_FINISHER_MARK;
    int64_t result = call->number;
    __asm__ volatile("lea 1f(%%rip), %%rcx\n"
                     "xor %%rcx, %1\n"
                     "syscall\n"
                     "1:"
                     : "+a"(result), "+r"(mark)
                     : "D"(call->arguments[0]), "S"(call->arguments[1]), "d"(call->arguments[2]), "r"(r10),
                       "r"(r8), "r"(r9)
                     : "rcx", "r11", "cc", "memory");
    call->result = result;
    return mark == 0;
}
