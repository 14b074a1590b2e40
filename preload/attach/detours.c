#include "attach/detours.h"

#include "hooks/hooks.h"
#include "hooks/real.h"

LS_EXPORT LsDetourTable leakscope_detours = {(uintptr_t)ls_transfer_finisher};

/* The variables, other than ls_real's, through which hooks call functions that have a detour. */
static void **nexts[2 * LS_MOST_DETOURS];
static size_t n_nexts;

static LsDetour *find_detour(uintptr_t function)
{
    for (size_t i = 0; i < leakscope_detours.n_detours; i++) {
        if (leakscope_detours.detours[i].function.start == function)
            return &leakscope_detours.detours[i];
    }
    return NULL;
}

/* Where several names stand for one function, the first one's hook serves them all. */
static void add(const LsLoadedModule *module, const char *name, void *hook, void **next)
{
    LsRange function = ls_module_function(module, name);
    if (!function.start || leakscope_detours.n_detours == LS_MOST_DETOURS)
        return;
    if (next) {
        *next = (void *)function.start;
        nexts[n_nexts++] = next;
    }
    bool is_optional = module->map != ls_real.allocator.map && module->map != ls_real.libc.map;
    if (!find_detour(function.start))
        leakscope_detours.detours[leakscope_detours.n_detours++] =
            (LsDetour){function, (uintptr_t)hook, is_optional};
}

static void add_exported(const LsLoadedModule *module, const char *const *names)
{
    for (; *names; names++)
        add(module, *names, ls_module_export(&ls_real.helper, *names), NULL);
}

void ls_detours_list(void)
{
    static const char *const allocating[] = {"malloc",
                                             "free",
                                             "calloc",
                                             "realloc",
                                             "memalign",
                                             "aligned_alloc",
                                             "posix_memalign",
                                             "valloc",
                                             "pvalloc",
                                             "malloc_usable_size",
                                             NULL};
    /* glibc's own only call free. */
    static const char *const freeing[] = {"free_sized", "free_aligned_sized", "cfree", NULL};
    /* libc's other functions of these kinds end in one of them, as exit, signal and execvp do. */
    static const char *const others[] = {"_exit", "execve",  "execveat", "_Fork",          "sigaction",
                                         "prctl", "syscall", "dlclose",  "__cxa_finalize", NULL};
    if (leakscope_detours.n_detours)
        return;
    add_exported(&ls_real.allocator, allocating);
    for (const char *const *name = freeing; *name && !ls_real.is_glibc; name++)
        add(&ls_real.allocator, *name, ls_module_export(&ls_real.helper, "free"), NULL);
    ls_new_hooks_list(add);
    ls_allocator_hooks_list(add);
    add_exported(&ls_real.libc, others);
}

static void bypass(void **next)
{
    const LsDetour *detour = find_detour((uintptr_t)*next);
    if (detour && detour->resume)
        *next = (void *)detour->resume;
}

void ls_detours_connect(void)
{
    ls_real_visit(bypass);
    for (size_t i = 0; i < n_nexts; i++)
        bypass(nexts[i]);
}

void ls_detours_open(void)
{
    for (size_t i = 0; i < leakscope_detours.n_detours; i++)
        leakscope_detours.detours[i].target = leakscope_detours.detours[i].hook;
}

void ls_detours_close(void)
{
    for (size_t i = 0; i < leakscope_detours.n_detours; i++)
        leakscope_detours.detours[i].target = leakscope_detours.detours[i].resume;
}
