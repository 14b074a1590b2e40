#include "process/supervisor/filters.h"

#include "preload/seccomp-filter.h"
#include "process/supervisor/attaching-calls.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <time.h>

#define DESCRIBE(name, ...) {SYS_##name, LS_AUDIT_ARCH, LS_SOMEWHERE, {__VA_ARGS__}},

LsReceipt ls_vet_filters(pid_t tid)
{
    static const struct seccomp_data calls[] = {LS_ATTACHING_CALLS(DESCRIBE)};
    static struct sock_filter code[BPF_MAXINSNS];
    long length;
    for (long index = 0; (length = ptrace(PTRACE_SECCOMP_GET_FILTER, tid, index, code)) > 0; index++) {
        for (uint32_t i = 0; i < sizeof calls / sizeof *calls; i++) {
            uint32_t action = ls_filter_run(code, length, &calls[i]) & SECCOMP_RET_ACTION_FULL;
            if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG)
                return (LsReceipt){EPERM, i};
        }
    }
    return (LsReceipt){errno == ENOENT ? 0 : EACCES};
}
