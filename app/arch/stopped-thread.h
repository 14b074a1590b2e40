/* What a thread holds outside memory, while it stands still. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { LS_MAX_REGISTER_WORDS = 384 };

typedef struct {
    int32_t tid;
    uint32_t n_words;
    uint64_t pc, sp, frame_pointer, link_register;
    uint64_t thread_pointer;
    uint64_t live_bottom; /* of its stack: sp, or the red zone's end */
    bool lacks_registers; /* it was left asleep: `words` has only its call's arguments, and only pc and sp are
                             set */
    bool is_in_call;
    int32_t call_number;
    uint64_t second_argument;              /* of that call */
    uint64_t words[LS_MAX_REGISTER_WORDS]; /* the registers that may hold pointers, in any order */
} LsStoppedThread;

static inline void ls_thread_set_call(LsStoppedThread *thread, bool is_in_call, uint64_t number,
                                      uint64_t second_argument)
{
    thread->is_in_call = is_in_call;
    thread->call_number = (int32_t)number;
    thread->second_argument = second_argument;
}

/* Adds as many as fit. */
static inline void ls_thread_add_words(LsStoppedThread *thread, const void *words, size_t count)
{
    size_t room = LS_MAX_REGISTER_WORDS - thread->n_words;
    count = count < room ? count : room;
    memcpy(thread->words + thread->n_words, words, count * sizeof(uint64_t));
    thread->n_words += count;
}
