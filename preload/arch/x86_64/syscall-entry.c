/* See ls_route_syscall(). */

#define PUSH(name) "push %" #name "\n.cfi_adjust_cfa_offset 8\n"
#define POP(name) "pop %" #name "\n.cfi_adjust_cfa_offset -8\n"

// clang-format off
__asm__(".text\n.globl syscall\n.type syscall, @function\nsyscall:\n.cfi_startproc\n"
        "endbr64\n"
        PUSH(rdi) PUSH(rsi) PUSH(rdx) PUSH(rcx) PUSH(r8) PUSH(r9) PUSH(rax)
        "call ls_route_syscall\n"
        "mov %rax, %r11\n"
        POP(rax) POP(r9) POP(r8) POP(rcx) POP(rdx) POP(rsi) POP(rdi)
        "jmp *%r11\n"
        ".cfi_endproc\n.size syscall, . - syscall\n");
// clang-format on
