/* A thread as a core file's notes have it. */
#pragma once

#include "arch/stopped-thread.h"
#include "preload/protocol.h"

#include <elf.h>
#include <sys/procfs.h>

enum { LS_CORE_MACHINE = EM_X86_64, LS_NOTE_ALL_VECTORS = NT_X86_XSTATE };

typedef struct {
    struct elf_prstatus status;
    const void *vectors; /* or NULL */
    size_t vectors_size;
} LsDumpedThread;

/* Fills `thread`, which is zeroed, as for a live one. Returns whether it was waiting for epoll or io_uring.
 */
bool ls_dumped_thread_describe(LsRange libc, const LsDumpedThread *dumped, LsStoppedThread *thread);
