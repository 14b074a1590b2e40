#include "arch/preserver.h"

void *ls_preserver_add(void *hook, bool has_result)
{
    static size_t n_used;
    if (n_used == LS_N_PRESERVERS)
        return NULL;
    if (!n_used)
        ls_preserver_prepare();
    ls_preserved_hooks[n_used] = (LsPreservedHook){hook, has_result};
    return (void *)(ls_preserver_stubs + n_used++ * LS_PRESERVER_STUB_SIZE);
}
