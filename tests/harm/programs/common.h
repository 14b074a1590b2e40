/* These programs assert what they see, so each exits with 0 when it runs alone. Most end by losing one block:
 * a report of exactly that block shows that recording went on to the end. */
#pragma once

#include "../../../preload/leakscope.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SHARED static __attribute__((unused, noinline))

enum { LOST_BYTES = 77 };

#ifdef __cplusplus
extern "C" {
#endif
SHARED void lose(size_t size)
{
    void *volatile block = malloc(size);
    assert(block);
    block = NULL;
}
#ifdef __cplusplus
}
#endif

SHARED void churn(int count)
{
    for (int i = 0; i < count; i++)
        free(realloc(malloc(16 + i % 200), 300));
}

SHARED pthread_t start_thread(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    assert(pthread_create(&thread, NULL, work, argument) == 0);
    return thread;
}

static volatile bool is_over __attribute__((unused));

SHARED void *churn_until_over(void *unused)
{
    while (!is_over)
        churn(100);
    return NULL;
}

SHARED void *check_until_over(void *unused)
{
    for (; !is_over; usleep(5000))
        assert(leakscope_check_now() == 0);
    return NULL;
}

SHARED void end_thread(pthread_t thread)
{
    is_over = true;
    assert(pthread_join(thread, NULL) == 0);
}

SHARED void expect_success(pid_t child)
{
    int status;
    assert(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

/* Allocates nothing. */
SHARED void say(const char *word)
{
    char line[50];
    assert(write(STDOUT_FILENO, line, snprintf(line, sizeof line, "%s %d\n", word, getpid())) > 0);
}

SHARED double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

SHARED bool is(const char *word, const char *other)
{
    return strcmp(word, other) == 0;
}
