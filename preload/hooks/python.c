#include "hooks/python.h"

#include <string.h>
#include <unistd.h>

void ls_python_notice_module(const LsLoadedModule *module)
{
    if (!environ || !ls_module_export(module, "_Py_DecRefShared"))
        return;
    /* In place, as this may run inside malloc. To CPython an empty variable is an unset one. */
    for (char **entry = environ; *entry; entry++) {
        if (strcmp(*entry, LS_PYTHON_VARIABLE "=" LS_PYTHON_ALLOCATOR) == 0)
            *entry = (char *)LS_PYTHON_VARIABLE "=";
    }
}

void ls_python_prepare(void)
{
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
        ls_python_notice_module(&(LsLoadedModule){.map = map});
}
