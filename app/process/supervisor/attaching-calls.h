/* The system calls of a borrowed thread, of dlopen, and of the helper, each with typical arguments.
 * Under a filter, the helper does without mincore. */
#pragma once

#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

/* Stand-ins for a descriptor, and for an address or a size. */
enum { LS_SOME_FILE = 3, LS_SOMEWHERE = 4096 };

// clang-format off
#define LS_ATTACHING_CALLS(X) \
    X(mmap, 0, LS_SOMEWHERE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1) \
    X(mmap, LS_SOMEWHERE, LS_SOMEWHERE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1) \
    X(mmap, LS_SOMEWHERE, LS_SOMEWHERE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED | MAP_DENYWRITE, LS_SOME_FILE) \
    X(mmap, 0, LS_SOMEWHERE, PROT_READ | PROT_WRITE, MAP_SHARED, LS_SOME_FILE) \
    X(mprotect, LS_SOMEWHERE, LS_SOMEWHERE, PROT_READ) \
    X(mprotect, LS_SOMEWHERE, LS_SOMEWHERE, PROT_READ | PROT_WRITE) \
    X(mremap, LS_SOMEWHERE, 0, LS_SOMEWHERE, MREMAP_MAYMOVE) \
    X(munmap, LS_SOMEWHERE, LS_SOMEWHERE) \
    X(madvise, LS_SOMEWHERE, LS_SOMEWHERE, MADV_WIPEONFORK) \
    X(madvise, LS_SOMEWHERE, LS_SOMEWHERE, MADV_DONTFORK) \
    X(madvise, LS_SOMEWHERE, LS_SOMEWHERE, MADV_DONTNEED) \
    X(madvise, LS_SOMEWHERE, LS_SOMEWHERE, MADV_NOHUGEPAGE) \
    X(getrandom, LS_SOMEWHERE, 8) \
    X(sched_getaffinity, 0, 8, LS_SOMEWHERE) \
    X(brk, LS_SOMEWHERE) \
    X(memfd_create, LS_SOMEWHERE, MFD_CLOEXEC | MFD_ALLOW_SEALING) \
    X(openat, AT_FDCWD, LS_SOMEWHERE, O_RDONLY | O_CLOEXEC) \
    X(read, LS_SOME_FILE, LS_SOMEWHERE, LS_SOMEWHERE) \
    X(pread64, LS_SOME_FILE, LS_SOMEWHERE, LS_SOMEWHERE) \
    X(fstat, LS_SOME_FILE, LS_SOMEWHERE) \
    X(newfstatat, LS_SOME_FILE, LS_SOMEWHERE, LS_SOMEWHERE, AT_EMPTY_PATH) \
    X(close, LS_SOME_FILE) \
    X(faccessat, AT_FDCWD, LS_SOMEWHERE, F_OK) \
    X(getcwd, LS_SOMEWHERE, LS_SOMEWHERE) \
    X(futex, LS_SOMEWHERE, FUTEX_WAIT, 0, LS_SOMEWHERE) \
    X(futex, LS_SOMEWHERE, FUTEX_WAKE, 1) \
    X(futex, LS_SOMEWHERE, FUTEX_WAIT_PRIVATE) \
    X(rt_sigprocmask, SIG_SETMASK, LS_SOMEWHERE, LS_SOMEWHERE, 8) \
    X(rt_sigprocmask, -1, LS_SOMEWHERE, 0, 8) \
    X(rt_sigaction, SIGSEGV, LS_SOMEWHERE, 0, 8) \
    X(rt_sigreturn) \
    X(rt_tgsigqueueinfo, 1, 1, SIGTERM, LS_SOMEWHERE) \
    X(sigaltstack, 0, LS_SOMEWHERE) \
    X(tgkill, 1, 1, 0) \
    X(getpid) \
    X(gettid) \
    X(prctl, PR_GET_NAME, LS_SOMEWHERE) \
    X(prlimit64, 0, RLIMIT_NOFILE, LS_SOMEWHERE) \
    X(clock_gettime, CLOCK_MONOTONIC, LS_SOMEWHERE) \
    X(restart_syscall)
// clang-format on
