/* What the supervisor leaves in the helper's data while it has a thread make system calls for it. Should the
 * supervisor die meanwhile, ls_copier_call takes the thread back from here. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t signal_mask;
    uint64_t rax, rcx, rdx, rsi, rdi, r10, r11, rip;
} LsCopierFrame;
