/* A thread's state while its process is being read. The supervisor fills it in too, so this needs no GLib. */
#pragma once

#include <stdint.h>

enum { LS_MAX_REGISTER_WORDS = 384 };

typedef struct {
    int32_t tid;
    uint32_t n_words;
    uint64_t pc, sp;
    uint64_t frame_pointer;                /* 0 if it is not known */
    uint64_t descriptor;                   /* the thread pointer */
    uint64_t live_bottom;                  /* of its stack: sp, or the red zone's end */
    uint64_t words[LS_MAX_REGISTER_WORDS]; /* the registers that may hold pointers, in any order */
} LsStoppedThread;
