/* What a thread holds outside memory, while it stands still. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { LS_MAX_REGISTER_WORDS = 384 };

typedef struct {
    int32_t tid;
    uint32_t n_words;
    uint64_t pc, sp, frame_pointer;
    uint64_t thread_pointer;
    uint64_t live_bottom; /* of its stack: sp, or the red zone's end */
    bool lacks_registers; /* it was left asleep: `words` has only its call's arguments, and `frame_pointer` is
                             0 */
    uint64_t words[LS_MAX_REGISTER_WORDS]; /* the registers that may hold pointers, in any order */
} LsStoppedThread;
