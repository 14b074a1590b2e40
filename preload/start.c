/* What happens when the helper is loaded, and around each fork. */
#include "hooks/hooks.h"
#include "unwind/decoder.h"

#include <errno.h>

static void attach(LsEntry entry)
{
    LsThread *thread = ls_thread_enter(LS_CALLER(), entry);
    if (thread)
        ls_thread_leave(thread);
}

static void before_fork(void)
{
    if (ls_connection_is_wanted())
        ls_connection.header->has_forked = true;
    ls_decoder_before_fork();
}

/* At once, and not at the first event: by then the child may have shut itself in a sandbox. */
static void in_child(void)
{
    ls_thread_disown_parent();
    attach(LS_ENTER_TO_REPORT);
    ls_decoder_after_fork();
}

__attribute__((constructor)) static void start(void)
{
    int saved_errno = errno;
    attach(LS_ENTER_TO_ALLOCATE);
    ls_new_hooks_prepare();
    if (LS_COUNTS)
        ls_string_hooks_prepare();
    if (ls_connection.state == LS_RECORDING) {
        ls_exec_hooks_prepare();
        ls_exit_hooks_prepare();
        ls_sanitizer_prepare();
        pthread_atfork(before_fork, ls_decoder_after_fork, in_child);
    }
    errno = saved_errno;
}
