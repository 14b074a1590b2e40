/* C++'s operators new and delete. Those of jemalloc, tcmalloc and mimalloc go straight to their heaps. The
 * C++ library's call malloc and free, but its new[] jumps to new, so only a hook can tell those two apart. */
#include "hooks/hooks.h"
#include "hooks/known-allocators.h"
#include "hooks/recording.h"

#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* No operator has more than three arguments, all in registers, so one type serves for passing any of them on.
 */
typedef void *(*OperatorFunction)(uintptr_t, uintptr_t, uintptr_t);

/* Every operator new is the C++ library's, so calling malloc in its place changes nothing. */
static bool is_standard_new;

static OperatorFunction next_of(LsNext *self)
{
    ls_real_resolve();
    return ls_likely(self->address) ? self->address : ls_real_lookup(self);
}

static bool is_allocators(OperatorFunction function)
{
    /* No other operator gets a detour, but for a standard new. */
    return !function || ls_is_attached || ls_real_is_other_allocator((uintptr_t)function);
}

LS_INLINE void *new_block(LsCaller caller, LsNext *self, LsHook hook, bool aligned, uintptr_t size,
                          uintptr_t second, uintptr_t third)
{
    OperatorFunction next = next_of(self);
    if (!is_standard_new && !is_allocators(next))
        return next(size, second, third);
    LsAllocation allocation = ls_allocation_begin(caller);
    void *block = LS_WITH_ROOM(aligned ? LS_NEXT_NAMED(void *(*)(size_t, size_t), "memalign")(second, size)
                                       : ls_real.malloc(size));
    if (ls_allocation_end(allocation, hook, block, size, 0) || !next)
        return block;
    /* The real operator runs the new-handler, and may throw, so the thread is not entered meanwhile. */
    block = next(size, second, third);
    if (is_standard_new)
        return block;
    return ls_allocation_end(ls_allocation_begin(caller), hook, block, size, 0);
}

LS_INLINE void delete_block(LsCaller caller, LsNext *self, uintptr_t block, uintptr_t second, uintptr_t third)
{
    OperatorFunction next = next_of(self);
    if (is_allocators(next))
        ls_free(caller, (void *)block);
    else
        next(block, second, third);
}

#define DEFINE_NEW(name, hook, aligned)                                                                      \
    static LsNext next##name = {#name};                                                                      \
    LS_EXPORT void *name(uintptr_t size, uintptr_t second, uintptr_t third)                                  \
    {                                                                                                        \
        return new_block(LS_CALLER(), &next##name, hook, aligned, size, second, third);                      \
    }

#define DEFINE_FREES(name, ...)                                                                              \
    static LsNext next##name = {#name};                                                                      \
    LS_EXPORT void name(uintptr_t block, uintptr_t second, uintptr_t third)                                  \
    {                                                                                                        \
        delete_block(LS_CALLER(), &next##name, block, second, third);                                        \
    }

#define DEFINE(kind, name, ...) DEFINE_##kind(name, __VA_ARGS__)
#define NEXT_OF(kind, name, ...) &next##name,

LS_CPP_FUNCTIONS(DEFINE)

/* The first module from `map` on that defines it, other than the helper; or NULL. A dlsym that fails would
 * allocate its message. */
static const struct link_map *find_provider(const struct link_map *map, const char *name)
{
    return ls_module_find_provider(map, ls_real.helper.map, name);
}

static bool is_cpp_library(const char *path)
{
    return strstr(path, "/libstdc++.so") || strstr(path, "/libc++.so") || strstr(path, "/libc++abi.so");
}

static bool is_replaced(const char *name)
{
    const struct link_map *map = find_provider(_r_debug.r_map, name);
    return !map || (!is_cpp_library(map->l_name) && map != ls_real.libc.map);
}

static LsNext *const operators[] = {LS_CPP_FUNCTIONS(NEXT_OF)};
enum { N_OPERATORS = sizeof operators / sizeof(LsNext *) };

static bool are_all_standard(void)
{
    bool is_standard = !is_replaced("malloc") && !is_replaced("aligned_alloc") && !is_replaced("free");
    for (size_t i = 0; i < N_OPERATORS; i++)
        is_standard = is_standard && !is_replaced(operators[i]->name);
    return is_standard;
}

static bool is_new(const char *name)
{
    return strncmp(name, "_Zn", strlen("_Zn")) == 0;
}

/* Where they are not needed, ours are withdrawn: a C program's C++ plugin must find its own library's. */
void ls_new_hooks_prepare(void)
{
    is_standard_new = are_all_standard();
    for (size_t i = 0; i < N_OPERATORS; i++) {
        const char *name = operators[i]->name;
        if (!operators[i]->address && find_provider(ls_real.helper.map, name))
            ls_real_lookup(operators[i]);
        if (is_standard_new && is_new(name))
            continue;
        if (ls_real.is_glibc || !ls_module_export(&ls_real.allocator, name))
            ls_module_redirect_export(&ls_real.helper, name, NULL);
    }
}

bool ls_new_hooks_adopt(const char *name, void *next, void **hook)
{
    for (size_t i = 0; i < N_OPERATORS; i++) {
        if (strcmp(operators[i]->name, name) == 0) {
            operators[i]->address = next;
            *hook = ls_module_export(&ls_real.helper, name);
            return true;
        }
    }
    return false;
}

void ls_new_hooks_list(LsAddDetour add)
{
    is_standard_new = are_all_standard();
    for (size_t i = 0; i < N_OPERATORS; i++) {
        const char *name = operators[i]->name;
        LsLoadedModule provider = ls_real.allocator;
        if (is_standard_new && is_new(name))
            provider.map = find_provider(_r_debug.r_map, name);
        /* Of the C++ libraries, only this one is sure never to be unloaded. */
        if (!is_standard_new || strstr(provider.map->l_name, "/libstdc++.so"))
            add(&provider, name, ls_module_export(&ls_real.helper, name), &operators[i]->address);
    }
}
