#include "arch/preserver.h"

LsPreservedHook ls_preserved_hooks[LS_N_PRESERVERS];

void ls_preserver_prepare(void)
{
}

/* Any call may change x16 and x17. The stub's number goes beside x18. */
// clang-format off
#define MOVE_ALL(pair, four)                                                                                 \
    pair " x0, x1, [sp]\n" pair " x2, x3, [sp, 16]\n" pair " x4, x5, [sp, 32]\n" pair " x6, x7, [sp, 48]\n"  \
    pair " x8, x9, [sp, 64]\n" pair " x10, x11, [sp, 80]\n" pair " x12, x13, [sp, 96]\n"                     \
    pair " x14, x15, [sp, 112]\n" pair " x17, x18, [sp, 128]\nadd x16, sp, 144\n"                            \
    ".irp list, v0.2d-v3.2d, v4.2d-v7.2d, v8.2d-v11.2d, v12.2d-v15.2d, v16.2d-v19.2d, v20.2d-v23.2d, "       \
    "v24.2d-v27.2d, v28.2d-v31.2d\n" four " {\\list}, [x16], 64\n.endr\n"

#define FIND_HOOK "adrp x16, ls_preserved_hooks\nadd x16, x16, :lo12:ls_preserved_hooks\nadd x16, x16, x17, lsl 4\n"

__asm__(".text\n.balign 16\n.globl ls_preserver_stubs, ls_preserver_return\n"
        ".hidden ls_preserver_stubs, ls_preserver_return\n"
        "ls_preserver_stubs:\n.cfi_startproc\n"
        ".set .Lnumber, 0\n.rept 64\n"
        "hint 34\n" /* bti c */
        "mov x17, .Lnumber\nb .Lpreserve\n.balign 16\n"
        ".set .Lnumber, .Lnumber + 1\n.endr\n"

        ".Lpreserve:\nstp x29, x30, [sp, -16]!\n"
        ".cfi_def_cfa_offset 16\n.cfi_offset x29, -16\n.cfi_offset x30, -8\n"
        "mov x29, sp\nsub sp, sp, 656\n.cfi_def_cfa_offset 672\n"
        MOVE_ALL("stp", "st1")
        FIND_HOOK "ldr x16, [x16]\nblr x16\n"
        "ls_preserver_return:\n"
        "ldr x17, [sp, 128]\n" FIND_HOOK "ldr x16, [x16, 8]\ncbz x16, 1f\nstr x0, [sp]\n1:\n"
        MOVE_ALL("ldp", "ld1")
        "mov sp, x29\n.cfi_def_cfa_offset 16\nldp x29, x30, [sp], 16\n"
        ".cfi_def_cfa_offset 0\n.cfi_restore x29\n.cfi_restore x30\nret\n.cfi_endproc\n");
// clang-format on
_Static_assert(LS_N_PRESERVERS == 64, "the number of stubs");
