/* What the profiled programs share. */
#pragma once

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* gcc would also merge functions that have the same code. */
#if __has_attribute(noipa)
#define SEPARATE static __attribute__((noipa))
#else
#define SEPARATE static __attribute__((noinline))
#endif
#define WITHIN static inline __attribute__((always_inline))

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

static inline _Noreturn void fail(const char *condition, int line)
{
    fprintf(stderr, "line %d: %s is false (errno %d)\n", line, condition, errno);
    exit(1);
}

WITHIN long microseconds_by(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* By the thread's own clock, so a loaded machine changes nothing. */
#define FOR_CPU_MILLISECONDS(count)                                                                          \
    for (long end = microseconds_by(CLOCK_THREAD_CPUTIME_ID) + 1000L * (count);                              \
         microseconds_by(CLOCK_THREAD_CPUTIME_ID) < end;)

WITHIN void work(int milliseconds)
{
    FOR_CPU_MILLISECONDS(milliseconds)
    {
        for (volatile int i = 0; i < 20000; i++)
            continue;
    }
}

/* Keeps the compiler from dropping a block, or what was stored in it. */
WITHIN void *shown(void *block)
{
    __asm__ volatile("" : "+r"(block) : : "memory");
    return block;
}
