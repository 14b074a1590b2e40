/* What the programs of this folder share. Each runs the case that its first argument names. A line with
 * "@name" is where the case of that name drops its block. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

/* Keeps the optimiser from doing away with a block, or from knowing a value. */
#define USE(value) __asm__ volatile("" : : "r"(value) : "memory")

typedef struct {
    const char *name;
    void (*run)(void);
} Case;

static inline int run_case(const Case *cases, size_t count, const char *name)
{
    for (size_t i = 0; name && i < count; i++) {
        if (strcmp(cases[i].name, name) == 0) {
            cases[i].run();
            puts("done");
            return 0;
        }
    }
    return 2;
}

#define RUN_CASE(cases, name) run_case(cases, sizeof(cases) / sizeof *(cases), name)
