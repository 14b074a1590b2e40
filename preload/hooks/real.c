#include "hooks/real.h"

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
    ls_real.usable_size = ls_module_export(&ls_real.allocator, "malloc_usable_size");
    ls_real.is_glibc = ls_real.allocator.map == ls_real.libc.map;
    for (LsNext *next = __start_ls_next; next < __stop_ls_next; next++)
        ls_real_lookup(next);
}

/* glibc describes a field to debuggers as its bits, its count and its offset. */
static uint32_t descriptor_field(const char *name, size_t index)
{
    const uint32_t *description = ls_module_export(&ls_real.libc, name);
    return description ? description[index] : 0;
}

static bool is_named_as_allocator(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    return strstr(name, "jemalloc") || strstr(name, "tcmalloc") || strstr(name, "mimalloc");
}

LsLayout ls_real_layout(void)
{
    size_t tls_size = 0, tls_alignment = 0;
    void (*get_tls_size)(size_t *, size_t *) = ls_module_export(&ls_real.loader, "_dl_get_tls_static_info");
    if (get_tls_size)
        get_tls_size(&tls_size, &tls_alignment);
    return (LsLayout){
        .loader = ls_real.loader.range,
        .libc = ls_real.libc.range,
        .helper = ls_real.helper.range,
        .allocator = ls_real.allocator.range,
        .stack_end = (uintptr_t)__libc_stack_end,
        .transfer_finisher = (uintptr_t)ls_transfer_finisher,
        .descriptor_size = descriptor_field("_thread_db_sizeof_pthread", 0),
        .tid_offset = descriptor_field("_thread_db_pthread_tid", 2),
        /* The thread's result is not described, but lies just before a field that is. */
        .result_offset = descriptor_field("_thread_db_pthread_schedparam_sched_priority", 2) - sizeof(void *),
        .static_tls_size = tls_size,
        .allocator_is_dedicated = !ls_real.is_glibc && is_named_as_allocator(ls_real.allocator.map->l_name),
    };
}
