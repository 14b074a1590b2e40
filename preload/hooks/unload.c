/* Shows the app a module's data just before dlclose unmaps it, so that it knows which blocks that orphans. */
#include "hooks/recording.h"

#include <dlfcn.h>

/* __cxa_finalize is also called for every module at exit, when none is unmapped. */
static LS_THREAD_LOCAL unsigned dlclose_depth;

LS_EXPORT int dlclose(void *handle)
{
    dlclose_depth++;
    int result = LS_NEXT(dlclose)(handle);
    dlclose_depth--;
    return result;
}

// NOLINTBEGIN(bugprone-reserved-identifier)
void __cxa_finalize(void *module_handle);

/* The last of a module's destructors calls this, with an address in the module. */
LS_EXPORT void __cxa_finalize(void *module_handle)
{
    LS_NEXT(__cxa_finalize)(module_handle);
    LsLoadedModule module;
    if (!dlclose_depth || !ls_connection.settings.leak_check ||
        !ls_module_find((uintptr_t)module_handle, &module))
        return;
    /* Taking the stack announces the module, which may not have been on any. */
    LsAllocation call = ls_allocation_begin(LS_CALLER());
    if (!call.thread)
        return;
    ls_ring_request(call.thread, LS_REQUEST_NOTICE,
                    &(LsRequestEvent){.value = LS_NOTICE_UNLOAD, .registers = module.range});
    ls_thread_leave(call.thread);
}
// NOLINTEND(bugprone-reserved-identifier)
