/* See ls_route_syscall(). */

// clang-format off
__asm__(".text\n.balign 4\n.globl syscall\n.type syscall, %function\nsyscall:\n.cfi_startproc\n"
        "hint 34\n" /* bti c */
        "stp x29, x30, [sp, -80]!\n"
        ".cfi_def_cfa_offset 80\n"
        ".cfi_offset x29, -80\n"
        ".cfi_offset x30, -72\n"
        "stp x0, x1, [sp, 16]\n"
        "stp x2, x3, [sp, 32]\n"
        "stp x4, x5, [sp, 48]\n"
        "stp x6, x7, [sp, 64]\n"
        "bl ls_route_syscall\n"
        "mov x16, x0\n"
        "ldp x0, x1, [sp, 16]\n"
        "ldp x2, x3, [sp, 32]\n"
        "ldp x4, x5, [sp, 48]\n"
        "ldp x6, x7, [sp, 64]\n"
        "ldp x29, x30, [sp], 80\n"
        ".cfi_def_cfa_offset 0\n"
        ".cfi_restore x29\n"
        ".cfi_restore x30\n"
        "br x16\n"
        ".cfi_endproc\n.size syscall, . - syscall\n");
// clang-format on
