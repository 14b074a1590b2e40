/* A thread that asks for check after check. In the mode "leaking" it loses a byte before each, so that every
 * check must learn the registers of the threads that sleep. */
#pragma once

#include "common.h"

static int n_lost;

SHARED void *leak_and_check_until_over(void *unused)
{
    for (; !is_over; usleep(5000)) {
        lose(1);
        n_lost++;
        leakscope_check_now();
    }
    return NULL;
}

SHARED pthread_t start_checker(const char *mode)
{
    return start_thread(is(mode, "leaking") ? leak_and_check_until_over : check_until_over, NULL);
}

/* Prints the bytes that the program has lost. */
SHARED void end_checker(pthread_t checker)
{
    end_thread(checker);
    lose(LOST_BYTES);
    printf("%d\n", n_lost + LOST_BYTES);
}
