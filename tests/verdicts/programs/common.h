/* What the small programs share. Most take "held" or "dropped", and keep the only pointer to a block of
 * BLOCK_SIZE bytes in some place, or fail to. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline, unused))

/* Unlike assert(), it is never compiled out. */
#define REQUIRE(condition) ((condition) ? (void)0 : fail_at(__LINE__, #condition))

enum { BLOCK_SIZE = 77 };

__attribute__((noreturn)) static inline void fail_at(int line, const char *condition)
{
    fprintf(stderr, "line %d: %s is false\n", line, condition);
    _exit(99);
}

/* The compiler must take the pointer as used. */
#define use(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

OWN_FRAME static void *make_block(void)
{
    void *block = malloc(BLOCK_SIZE);
    use(block);
    return block;
}

static inline bool is_held(char **argv)
{
    return strcmp(argv[1], "held") == 0;
}

/* Clears dead frames, so that only the place under test can hold the block. */
OWN_FRAME static void wipe_stack(void)
{
    volatile char dead[8192];
    for (size_t i = 0; i < sizeof dead; i++)
        dead[i] = 0;
}

OWN_FRAME static void place_block(void *volatile *place, bool held)
{
    *place = make_block();
    if (!held)
        *place = NULL;
}

static inline pthread_t start_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, function, argument) == 0);
    return thread;
}

/* Without joining it. The thread sets `tid`. */
static inline void wait_for_end(const volatile pid_t *tid)
{
    while (!*tid || tgkill(getpid(), *tid, 0) == 0)
        usleep(1000);
}

/* Tells the test that it may check, and waits until it has done so. */
static inline void wait_for_test(void)
{
    char byte;
    REQUIRE(write(STDOUT_FILENO, "ready\n", 6) == 6);
    while (read(STDIN_FILENO, &byte, 1) > 0 && byte != '\n')
        continue;
}
