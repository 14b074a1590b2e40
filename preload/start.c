/* What happens when the helper is loaded. */
#include "hooks/dynamic.h"
#include "hooks/hooks.h"
#include "hooks/linked.h"
#include "hooks/python.h"
#include "profiles/profile.h"

#include <errno.h>

static bool exports_allocator(void)
{
    const LsLoadedModule program = {.map = _r_debug.r_map};
    return ls_module_export(&program, "malloc") || ls_module_export(&program, "_Znwm");
}

// NOLINTBEGIN(bugprone-reserved-identifier)
void __gmon_start__(void);

/* Each library calls this before its constructors, which run before ours and may use the program's allocator.
 */
LS_EXPORT void __gmon_start__(void)
{
    static bool was_called;
    if (was_called)
        return;
    was_called = true;
    if (exports_allocator())
        ls_linked_redirect();
}
// NOLINTEND(bugprone-reserved-identifier)

__attribute__((constructor)) static void start(void)
{
    int saved_errno = errno;
    /* Attaching in this way loads libunwind during the greeting, which must not use an unrecorded allocator.
     */
    if (exports_allocator())
        ls_linked_redirect();
    ls_thread_attach(LS_ENTER_TO_ALLOCATE);
    ls_linked_redirect();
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
