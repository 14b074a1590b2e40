/* libleakscope-access, which programs built with clang's -fmemory-profile link in place of LLVM's runtime. It
 * only gives their inline code somewhere to count; the helper, if it is there, does the rest.
 *
 * Code built without the flags of leakscope-access.pc would count in the wrong places. Those flags drop the
 * call to
 * __memprof_version_mismatch_check_v1, and it is left undefined here, so that such code fails to link. */
#include "profiles/counter-space.h"

#include <string.h>
#include <unistd.h>

bool (*ls_test_syscall)(const LsSyscall *call); /* this library knows of no filter */

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma weak leakscope_counters_v1

// NOLINTBEGIN(bugprone-reserved-identifier)
LS_EXPORT uint64_t *__memprof_shadow_memory_dynamic_address;

/* Linked to run before any other constructor, libc's included. */
LS_EXPORT __attribute__((constructor)) void __memprof_init(void)
{
    static const char no_room[] =
        "leakscope-access: No address space could be reserved for counters. Lift ulimit -v and ulimit -d, "
        "keep a limit on the stack, and do not set vm.overcommit_memory to 2.\n";
    if (__memprof_shadow_memory_dynamic_address)
        return;
    __memprof_shadow_memory_dynamic_address =
        leakscope_counters_v1 ? leakscope_counters_v1() : ls_counter_space_map();
    if (!__memprof_shadow_memory_dynamic_address) {
        ls_syscall(SYS_write, STDERR_FILENO, no_room, sizeof no_room - 1);
        ls_syscall(SYS_exit_group, 127);
    }
}

/* Compilers copy a struct onto itself with memcpy. */
LS_EXPORT void *__memprof_memcpy(void *to, const void *from, size_t size)
{
    return memmove(to, from, size);
}

LS_EXPORT void *__memprof_memmove(void *, const void *, size_t) __attribute__((alias("__memprof_memcpy")));

LS_EXPORT void *__memprof_memset(void *start, int byte, size_t size)
{
    return memset(start, byte, size);
}
// NOLINTEND(bugprone-reserved-identifier)
