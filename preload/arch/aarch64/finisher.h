/* The supervisor pushes an LsSignalFrame with the call in it. */
#pragma once

#include "resumption.h"

enum { LS_FINISHER_REGISTER = 19 };

LS_GENERAL_REGISTERS_ONLY static inline int ls_call_for_finisher(LsSystemCall *call)
{
    register uint64_t mark __asm__("x19") = LS_FINISHER_MARK;
    __asm__ volatile("ldr x8, [%1]\n"
                     "ldp x0, x1, [%1, 8]\n"
                     "ldp x2, x3, [%1, 24]\n"
                     "ldp x4, x5, [%1, 40]\n"
                     "adr x6, 1f\n"
                     "eor %0, %0, x6\n"
                     "svc 0\n"
                     "1: str x0, [%1, 56]"
                     : "+&r"(mark)
                     : "r"(call)
                     : "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x8", "memory");
    return mark == 0;
}
