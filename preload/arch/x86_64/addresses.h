/* The shape of a program's address space, and the processor's names. The app uses this too. */
#pragma once

#include <linux/audit.h>

enum { LS_PAGE_SIZE = 4096, LS_ADDRESS_BITS = 47 };

#define LS_AUDIT_ARCH AUDIT_ARCH_X86_64
#define LS_UNWIND_LIBRARY "libunwind-x86_64.so.8"
