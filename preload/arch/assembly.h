/* Brackets for a function in top-level assembly. */
#pragma once

#define LS_BEGIN(name)                                                                                       \
    ".text\n.balign 4\n.globl " name "\n.hidden " name "\n.type " name ", %function\n" name                  \
    ":\n.cfi_startproc\n"
#define LS_END(name) ".cfi_endproc\n.size " name ", . - " name "\n"
