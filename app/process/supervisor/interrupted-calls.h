/* A ptrace stop interrupts a system call as a signal does. A program without signal handlers never expects
 * that, so a thread is woken only where this does no harm or is needed, and the harm is then undone. */
#pragma once

#include "arch/tracee.h"

bool ls_is_harmless_to_wake(pid_t tid, const LsSystemCall *call);

/* For a thread in a ptrace stop. `finisher` is 0 in a process without the helper. Returns whether the thread
 * will make the same call again, with its whole time limit if it has one. */
bool ls_repair_call(pid_t tid, uint64_t finisher, LsRange libc, bool was_asleep);
