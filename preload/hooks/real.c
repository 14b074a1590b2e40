#include "hooks/real.h"

#include "hooks/known-allocators.h"
#include "profiles/profile.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <stdlib.h>
#include <string.h>

extern LsNext __start_ls_next[] __attribute__((visibility("hidden")));
extern LsNext __stop_ls_next[] __attribute__((visibility("hidden")));

LsReal ls_real;

/* A helper that was attached comes last, so no definition is next. Its hooks stand in the allocator and in
 * libc. */
static void *find_detoured(const char *name)
{
    LsLoadedModule libc, allocator = {.map = ls_module_find_provider(_r_debug.r_map, NULL, "malloc")};
    ls_module_find((uintptr_t)gnu_get_libc_version(), &libc);
    return (void *)(ls_module_function(&allocator, name).start ?: ls_module_function(&libc, name).start);
}

void *ls_real_lookup(LsNext *next)
{
    int saved_errno = errno;
    /* Up to glibc 2.35, this gives the oldest version, as of posix_spawn and quick_exit. */
    void *found = ls_is_attached ? find_detoured(next->name) : dlsym(RTLD_NEXT, next->name);
    next->address = ls_module_default_version(&ls_real.libc, next->name, found);
    errno = saved_errno;
    return next->address;
}

size_t ls_unknown_size(void *block)
{
    return 0;
}

typedef struct {
    const char *stem, *usable_size;
    bool works_beside_malloc;
} Allocator;

#define LIST_ALLOCATOR(stem, usable_size, FUNCTIONS, works_beside_malloc)                                    \
    {stem, usable_size, works_beside_malloc},
static const Allocator allocators[] = {LS_KNOWN_ALLOCATORS(LIST_ALLOCATOR){NULL}};

static const Allocator *allocator_named_by(const struct link_map *map)
{
    const char *slash = strrchr(map->l_name, '/'), *name = slash ? slash + 1 : map->l_name;
    for (const Allocator *allocator = allocators; allocator->stem; allocator++) {
        if (strstr(name, allocator->stem))
            return allocator;
    }
    return NULL;
}

static void dedicate(const LsLoadedModule *module)
{
    if (ls_real.n_dedicated < LS_MAX_ALLOCATOR_MODULES)
        ls_real.dedicated[ls_real.n_dedicated++] = *module;
}

/* Before any allocator maps memory. */
static void find_allocators(void)
{
    const Allocator *of_malloc = ls_real.is_glibc ? NULL : allocator_named_by(ls_real.allocator.map);
    if (of_malloc)
        dedicate(&ls_real.allocator);
    /* What an unknown malloc maps must stay a root, and the app cannot tell it from another's. */
    else if (!ls_real.is_glibc)
        return;
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
        const Allocator *allocator = map == ls_real.allocator.map ? NULL : allocator_named_by(map);
        LsLoadedModule module;
        if (allocator && allocator->works_beside_malloc && !ls_is_attached &&
            (allocator == of_malloc || !ls_profile.pads_blocks) &&
            ls_module_find((uintptr_t)map->l_ld, &module) &&
            ls_module_export(&module, allocator->usable_size))
            dedicate(&module);
    }
}

static void take_next_malloc(void)
{
    ls_real.malloc = LS_NEXT(malloc);
    ls_real.calloc = LS_NEXT(calloc);
    ls_real.realloc = LS_NEXT(realloc);
    ls_real.free = LS_NEXT(free);
}

void ls_real_resolve(void)
{
    if (ls_real.free)
        return;
    take_next_malloc();
    /* Function addresses can be stubs in the executable, so these go by addresses that cannot. */
    ls_module_find((uintptr_t)gnu_get_libc_version(), &ls_real.libc);
    ls_module_find(_r_debug.r_brk, &ls_real.loader);
    ls_module_find((uintptr_t)ls_real_resolve, &ls_real.helper);
    ls_module_find((uintptr_t)ls_real.malloc, &ls_real.allocator);
    LsUsableSize usable_size = ls_module_export(&ls_real.allocator, "malloc_usable_size");
    ls_real.knows_sizes = usable_size != NULL;
    ls_real.usable_size = usable_size ? usable_size : ls_unknown_size;
    ls_real.is_glibc = ls_real.allocator.map == ls_real.libc.map;
    find_allocators();
    for (LsNext *next = __start_ls_next; next < __stop_ls_next; next++)
        ls_real_lookup(next);
}

void ls_real_replace(const char *name, void *function)
{
    for (LsNext *next = __start_ls_next; next < __stop_ls_next; next++) {
        if (strcmp(next->name, name) == 0)
            next->address = function;
    }
}

void ls_real_change_allocator(const LsLoadedModule *module)
{
    take_next_malloc();
    ls_real.usable_size = LS_NEXT_NAMED(LsUsableSize, "malloc_usable_size");
    ls_real.knows_sizes = true;
    ls_real.is_glibc = false;
    ls_real.allocator = *module;
}

bool ls_real_is_linked_code(uintptr_t pc)
{
    const LsRange *first = ls_real.linked_code;
    for (size_t count = ls_real.n_linked_code; count > 1; count -= count / 2)
        first += first[count / 2].start < pc ? count / 2 : 0;
    return ls_range_contains(*first, pc - 1);
}

void ls_real_visit(void (*visit)(void **function))
{
    void *own[] = {&ls_real.malloc, &ls_real.calloc, &ls_real.realloc, &ls_real.free, &ls_real.usable_size};
    for (size_t i = 0; i < sizeof own / sizeof *own; i++)
        visit(own[i]);
    for (LsNext *next = __start_ls_next; next < __stop_ls_next; next++)
        visit(&next->address);
}
