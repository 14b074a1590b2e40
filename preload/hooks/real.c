#include "hooks/real.h"

#include "hooks/hooks.h"
#include "hooks/quarantine.h"
#include "hooks/thread-layout.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <stdlib.h>
#include <string.h>

extern void *__libc_stack_end; // NOLINT(bugprone-reserved-identifier)

extern LsNext __start_ls_next[] __attribute__((visibility("hidden")));
extern LsNext __stop_ls_next[] __attribute__((visibility("hidden")));

LsReal ls_real;

void *ls_real_lookup(LsNext *next)
{
    int saved_errno = errno;
    /* Up to glibc 2.35, this gives the oldest version, as of posix_spawn and quick_exit. */
    void *found = dlsym(RTLD_NEXT, next->name);
    next->address = ls_module_default_version(&ls_real.libc, next->name, found);
    errno = saved_errno;
    return next->address;
}

static size_t unknown_size(void *block)
{
    return 0;
}

void ls_real_resolve(void)
{
    if (ls_real.free)
        return;
    ls_real.malloc = LS_NEXT(malloc);
    ls_real.calloc = LS_NEXT(calloc);
    ls_real.realloc = LS_NEXT(realloc);
    ls_real.free = LS_NEXT(free);
    /* Function addresses can be stubs in the executable, so these go by addresses that cannot. */
    ls_module_find((uintptr_t)gnu_get_libc_version(), &ls_real.libc);
    ls_module_find(_r_debug.r_brk, &ls_real.loader);
    ls_module_find((uintptr_t)ls_real_resolve, &ls_real.helper);
    ls_module_find((uintptr_t)ls_real.malloc, &ls_real.allocator);
    LsUsableSize usable_size = ls_module_export(&ls_real.allocator, "malloc_usable_size");
    ls_real.knows_sizes = usable_size != NULL;
    ls_real.usable_size = usable_size ? usable_size : unknown_size;
    ls_real.is_glibc = ls_real.allocator.map == ls_real.libc.map;
    ls_allocators_find();
    for (LsNext *next = __start_ls_next; next < __stop_ls_next; next++)
        ls_real_lookup(next);
}

LsLayout ls_real_layout(void)
{
    LsLayout layout = {
        .loader = ls_real.loader.range,
        .libc = ls_real.libc.range,
        .helper = ls_real.helper.range,
        .allocator = ls_real.allocator.range,
        .stack_end = (uintptr_t)__libc_stack_end,
        .transfer_finisher = (uintptr_t)ls_transfer_finisher,
        .held_blocks = ls_quarantine_list(),
        .threads = ls_thread_layout(),
    };
    for (size_t i = 0; i < ls_real.n_dedicated; i++)
        layout.dedicated[i] = ls_real.dedicated[i].range;
    return layout;
}
