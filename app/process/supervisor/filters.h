/* Tests a thread's seccomp filters against the system calls that attaching brings with it. */
#pragma once

#include "process/supervisor/protocol.h"

/* The thread is in a ptrace stop. The error is EPERM if a call is forbidden, and `count` then its position in
 * LS_ATTACHING_CALLS. Any other error means that the filters could not be read. */
LsReceipt ls_vet_filters(pid_t tid);
