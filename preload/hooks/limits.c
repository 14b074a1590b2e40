/* The calls that limit the process's memory. Under a low limit, fewer freed blocks are held back. */
#include "hooks/quarantine.h"

#include <sys/mman.h>
#include <sys/resource.h>

/* MCL_FUTURE is in force, so that RLIMIT_MEMLOCK counts every new mapping. */
static _Atomic bool locks_new_memory;

static void read_limit(int resource)
{
    struct rlimit limit = {RLIM_INFINITY};
    if ((resource != RLIMIT_AS && resource != RLIMIT_DATA && resource != RLIMIT_MEMLOCK) ||
        !ls_connection_is_ours())
        return;
    if (resource != RLIMIT_MEMLOCK || locks_new_memory)
        ls_syscall(SYS_prlimit64, 0, resource, NULL, &limit);
    ls_quarantine_set_limit(resource, limit.rlim_cur);
}

LS_EXPORT int setrlimit(__rlimit_resource_t resource, const struct rlimit *limit)
{
    int result = LS_NEXT(setrlimit)(resource, limit);
    read_limit(resource);
    return result;
}

LS_EXPORT int setrlimit64(__rlimit_resource_t resource, const struct rlimit64 *limit)
{
    return setrlimit(resource, (const struct rlimit *)limit);
}

LS_EXPORT int prlimit(pid_t pid, enum __rlimit_resource resource, const struct rlimit *limit,
                      struct rlimit *before)
{
    int result = LS_NEXT(prlimit)(pid, resource, limit, before);
    if (limit)
        read_limit(resource);
    return result;
}

LS_EXPORT int prlimit64(pid_t pid, enum __rlimit_resource resource, const struct rlimit64 *limit,
                        struct rlimit64 *before)
{
    return prlimit(pid, resource, (const struct rlimit *)limit, (struct rlimit *)before);
}

LS_EXPORT int mlockall(int flags)
{
    int result = LS_RETRYING(LS_CALLER(), LS_NEXT(mlockall)(flags), -1);
    if (result == 0) {
        locks_new_memory = flags & MCL_FUTURE;
        read_limit(RLIMIT_MEMLOCK);
    }
    return result;
}

LS_EXPORT int munlockall(void)
{
    locks_new_memory = false;
    read_limit(RLIMIT_MEMLOCK);
    return LS_NEXT(munlockall)();
}
