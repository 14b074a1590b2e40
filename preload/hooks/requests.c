/* Serves leakscope.h, and LeakSanitizer's interface with it. */
#include "hooks/hooks.h"
#include "hooks/recording.h"
#include "leakscope.h"

#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

static void print_stack(LsCaller caller)
{
    LsAllocation call = ls_allocation_begin(caller);
    if (!call.thread)
        return;
    const char *text = call.thread->slot->answer_text;
    long left = ls_ring_request(call.thread, LS_REQUEST_NAME_STACK, &(LsRequestEvent){call.stack_id});
    for (long written; left > 0 && (written = ls_syscall(SYS_write, STDERR_FILENO, text, left)) > 0;
         left -= written)
        text += written;
    ls_thread_leave(call.thread);
}

LS_INLINE int serve(LsCaller caller, enum leakscope_request request, const void *address, size_t size)
{
    switch (request) {
    case LEAKSCOPE_CHECK_NOW:
        return (int)ls_request_from_caller(LS_REQUEST_CHECK, LS_PURPOSE_CHECK);
    case LEAKSCOPE_MARK:
        return (int)ls_request_from_caller(LS_REQUEST_CHECK, LS_PURPOSE_MARK);
    case LEAKSCOPE_IGNORE_BLOCK:
        ls_thread_report_range(caller, LS_EVENT_IGNORE, address, 0);
        break;
    case LEAKSCOPE_ADD_ROOT:
        ls_thread_report_range(caller, LS_EVENT_ADD_ROOT, address, size);
        break;
    case LEAKSCOPE_REMOVE_ROOT:
        ls_thread_report_range(caller, LS_EVENT_REMOVE_ROOT, address, size);
        break;
    case LEAKSCOPE_PAUSE_REPORTING:
        ls_reporting_pauses++;
        break;
    case LEAKSCOPE_RESUME_REPORTING:
        ls_reporting_pauses -= ls_reporting_pauses > 0;
        break;
    case LEAKSCOPE_PRINT_STACK:
        print_stack(caller);
        break;
    case LEAKSCOPE_POOL_ALLOC:
        ls_allocation_end(ls_allocation_begin(caller), LS_HOOK_POOL, (void *)address, size, SIZE_MAX);
        break;
    case LEAKSCOPE_POOL_FREE:
        ls_thread_report_range(caller, LS_EVENT_POOL_FREE, address, 0);
        break;
    }
    return 0;
}

LS_EXPORT LS_LEAVES_NO_TRACE int leakscope_request_v1(int request, const void *address, size_t size)
{
    return serve(LS_CALLER(), request, address, size);
}

// NOLINTBEGIN(bugprone-reserved-identifier)
LS_EXPORT void __lsan_do_leak_check(void)
{
    ls_request_from_caller(LS_REQUEST_CHECK, LS_PURPOSE_LAST_CHECK);
}

/* All arguments are in registers, so a function may have fewer, which its request then ignores. */
#define DEFINE(name, request)                                                                                \
    LS_EXPORT int name(const void *address, size_t size)                                                     \
    {                                                                                                        \
        return serve(LS_CALLER(), request, address, size);                                                   \
    }

DEFINE(__lsan_do_recoverable_leak_check, LEAKSCOPE_CHECK_NOW)
DEFINE(__lsan_ignore_object, LEAKSCOPE_IGNORE_BLOCK)
DEFINE(__lsan_register_root_region, LEAKSCOPE_ADD_ROOT)
DEFINE(__lsan_unregister_root_region, LEAKSCOPE_REMOVE_ROOT)
DEFINE(__lsan_disable, LEAKSCOPE_PAUSE_REPORTING)
DEFINE(__lsan_enable, LEAKSCOPE_RESUME_REPORTING)
// NOLINTEND(bugprone-reserved-identifier)
