/* mmap and sbrk. They give the program's own mappings a site, and tell which mappings are another
 * allocator's, and so no roots. glibc's malloc never comes through here. */
#include "hooks/real.h"
#include "transport/ring.h"
#include "unwind/stack.h"

#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

static LsRange pages_of(const void *start, size_t size)
{
    return (LsRange){(uintptr_t)start, ls_page_up((uintptr_t)start + size)};
}

static void report_mapping(LsCaller caller, LsMapEvent event)
{
    LsThread *thread = ls_thread_enter(caller, LS_ENTER_TO_REPORT);
    if (!thread)
        return;
    LsMapOwner owner = ls_real_is_other_allocator(caller.pc) ? LS_OWNER_ALLOCATOR : LS_OWNER_PROGRAM;
    if (owner == LS_OWNER_PROGRAM)
        event.stack_id = ls_stack_capture(thread, caller.pc, caller.sp, caller.bp);
    ls_ring_send(thread, LS_EVENT_MAP, owner, &event, sizeof event);
    ls_thread_leave(thread);
}

LS_EXPORT void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    LsCaller caller = LS_CALLER();
    ls_real_resolve();
    void *start = LS_NEXT(mmap)(address, size, protection, flags, file, offset);
    if (start == MAP_FAILED)
        return start;
    /* Address space that the program merely reserves is not memory in use. */
    if (ls_real_is_other_allocator(caller.pc) || (flags & MAP_ANONYMOUS && protection != PROT_NONE))
        report_mapping(caller, (LsMapEvent){pages_of(start, size)});
    else if (flags & MAP_FIXED)
        ls_ring_report_range(caller, LS_EVENT_UNMAP, start, ls_page_up(size));
    return start;
}

LS_EXPORT void *mmap64(void *, size_t, int, int, int, off64_t) __attribute__((alias("mmap")));

LS_EXPORT int munmap(void *start, size_t size)
{
    if (ls_page_down((uintptr_t)start) == (uintptr_t)start)
        ls_ring_report_range(LS_CALLER(), LS_EVENT_UNMAP, start, ls_page_up(size));
    return LS_NEXT(munmap)(start, size);
}

LS_EXPORT void *mremap(void *old_start, size_t old_size, size_t size, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(arguments, void *) : NULL;
    va_end(arguments);
    void *start = LS_NEXT(mremap)(old_start, old_size, size, flags, wanted);
    if (start != MAP_FAILED)
        report_mapping(LS_CALLER(), (LsMapEvent){pages_of(start, size), pages_of(old_start, old_size)});
    return start;
}

static void report_break(LsCaller caller, char *before, char *after)
{
    if (after > before)
        report_mapping(caller, (LsMapEvent){{(uintptr_t)before, (uintptr_t)after}});
    else if (after < before)
        ls_ring_report_range(caller, LS_EVENT_UNMAP, after, before - after);
}

LS_EXPORT void *sbrk(intptr_t increment)
{
    char *before = LS_NEXT(sbrk)(increment);
    if (before != (void *)-1)
        report_break(LS_CALLER(), before, before + increment);
    return before;
}

LS_EXPORT int brk(void *end)
{
    char *before = LS_NEXT(sbrk)(0);
    int result = LS_NEXT(brk)(end);
    if (result == 0)
        report_break(LS_CALLER(), before, end);
    return result;
}
