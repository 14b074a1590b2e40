/* What happens when the helper is loaded. */
#include "hooks/dynamic.h"
#include "hooks/hooks.h"
#include "hooks/python.h"
#include "profiles/profile.h"

#include <errno.h>

__attribute__((constructor)) static void start(void)
{
    int saved_errno = errno;
    ls_thread_attach(LS_ENTER_TO_ALLOCATE);
    ls_module_batch_edits(ls_new_hooks_prepare);
    LS_TELL_PROFILE(start);
    ls_python_prepare();
    if (ls_connection.state == LS_RECORDING) {
        ls_exec_hooks_prepare();
        ls_exit_hooks_prepare();
        ls_sanitizer_prepare();
        ls_fork_hooks_prepare();
    }
    errno = saved_errno;
}
