/* A thread as a core file's notes have it. */
#pragma once

#include "arch/abi.h"
#include "arch/stopped-thread.h"

#include <sys/procfs.h>

typedef struct {
    struct elf_prstatus status;
    const void *vectors; /* or NULL */
    size_t vectors_size;
    uint64_t thread_pointer; /* if it has a note of its own */
} LsDumpedThread;

/* Fills `thread`, which is zeroed, as for a live one. Returns whether it was waiting for epoll or io_uring.
 */
bool ls_dumped_thread_describe(LsRange libc, const LsDumpedThread *dumped, LsStoppedThread *thread);
