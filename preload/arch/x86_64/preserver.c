#include "arch/preserver.h"

#include <cpuid.h>

static __attribute__((used)) bool has_xsave;

LsPreservedHook ls_preserved_hooks[LS_N_PRESERVERS];

void ls_preserver_prepare(void)
{
    unsigned a, b, c, d;
    has_xsave = __get_cpuid(1, &a, &b, &c, &d) && c & bit_OSXSAVE;
}

/* SSE, AVX and AVX-512, which take 2,688 bytes. */
#define MOVE_VECTORS(extended, plain)                                                                        \
    "mov $0xe6, %eax\nxor %edx, %edx\ncmpb $0, has_xsave(%rip)\nje 1f\n" extended " (%rsp)\njmp 2f\n"        \
    "1: " plain " (%rsp)\n2:\n"

// clang-format off
__asm__(".text\n.balign 16\n.globl ls_preserver_stubs, ls_preserver_return\n"
        ".hidden ls_preserver_stubs, ls_preserver_return\n"
        "ls_preserver_stubs:\n.cfi_startproc\n"
        ".set .Lnumber, 0\n.rept 64\n"
        ".cfi_def_cfa_offset 8\nendbr64\npush $.Lnumber\n.cfi_def_cfa_offset 16\njmp .Lpreserve\n.balign 16\n"
        ".set .Lnumber, .Lnumber + 2\n.endr\n"

        ".Lpreserve:\npush %rbp\n.cfi_def_cfa_offset 24\n.cfi_offset %rbp, -24\n"
        "mov %rsp, %rbp\n.cfi_def_cfa_register %rbp\n"
        ".irp name, rax, rdx, rcx, rsi, rdi, r8, r9, r10, r11\npush %\\name\n.endr\n"
        "sub $2688, %rsp\nand $-64, %rsp\n"
        ".irp offset, 512, 520, 528, 536, 544, 552, 560, 568\nmovq $0, \\offset(%rsp)\n.endr\n"
        MOVE_VECTORS("xsave", "fxsave")
        "mov -16(%rbp), %rdx\n"
        "mov 8(%rbp), %rax\nlea ls_preserved_hooks(%rip), %r11\ncall *(%r11, %rax, 8)\n"
        "ls_preserver_return:\n"
        "mov 8(%rbp), %rdx\nlea ls_preserved_hooks(%rip), %r11\ncmpq $0, 8(%r11, %rdx, 8)\nje 3f\n"
        "mov %rax, -8(%rbp)\n3:\n"
        MOVE_VECTORS("xrstor", "fxrstor")
        "lea -72(%rbp), %rsp\n"
        ".irp name, r11, r10, r9, r8, rdi, rsi, rcx, rdx, rax\npop %\\name\n.endr\n"
        "pop %rbp\n.cfi_def_cfa %rsp, 16\n.cfi_restore %rbp\n"
        "add $8, %rsp\n.cfi_def_cfa_offset 8\nret\n.cfi_endproc\n");
// clang-format on
_Static_assert(LS_N_PRESERVERS == 64, "the number of stubs");
