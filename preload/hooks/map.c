/* mmap and sbrk. They give the program's own mappings a stack, and tell which mappings are another
 * allocator's, and so no roots. glibc's malloc never comes through here. A range is reported before it is
 * given up, since another thread may then map it at once. */
#include "hooks/quarantine.h"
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
        event.stack_id = ls_stack_walk(thread, caller.pc, caller.sp, caller.bp);
    ls_ring_send(thread, LS_EVENT_MAP, owner, &event, sizeof event);
    ls_thread_leave(thread);
}

/* The range of the last LS_EVENT_WILL_REMAP is still mapped after all. */
static void report_unchanged(LsCaller caller, LsRange range)
{
    ls_thread_report(caller, LS_EVENT_MAP, LS_OWNER_AS_BEFORE, &(LsMapEvent){range, true},
                     sizeof(LsMapEvent));
}

LS_EXPORT void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    LsCaller caller = LS_CALLER();
    ls_real_resolve();
    void *start =
        LS_RETRYING(caller, LS_NEXT(mmap)(address, size, protection, flags, file, offset), MAP_FAILED);
    if (start == MAP_FAILED)
        return start;
    /* Address space that the program merely reserves is not memory in use. */
    if (ls_real_is_other_allocator(caller.pc) || (flags & MAP_ANONYMOUS && protection != PROT_NONE))
        report_mapping(caller, (LsMapEvent){pages_of(start, size)});
    else if (flags & MAP_FIXED)
        ls_thread_report_range(caller, LS_EVENT_UNMAP, start, ls_page_up(size));
    return start;
}

LS_EXPORT void *mmap64(void *, size_t, int, int, int, off64_t) __attribute__((alias("mmap")));

LS_EXPORT int munmap(void *start, size_t size)
{
    if (ls_page_down((uintptr_t)start) == (uintptr_t)start)
        ls_thread_report_range(LS_CALLER(), LS_EVENT_UNMAP, start, ls_page_up(size));
    return LS_NEXT(munmap)(start, size);
}

LS_EXPORT void *mremap(void *old_start, size_t old_size, size_t size, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(arguments, void *) : NULL;
    va_end(arguments);
    LsCaller caller = LS_CALLER();
    /* With a size of 0, or with that flag, the old pages stay. */
    size_t given_up = flags & MREMAP_DONTUNMAP ? 0 : ls_page_up(old_size);
    ls_thread_report_range(caller, LS_EVENT_WILL_REMAP, old_start, given_up);
    void *start = LS_RETRYING(caller, LS_NEXT(mremap)(old_start, old_size, size, flags, wanted), MAP_FAILED);
    if (start == MAP_FAILED)
        report_unchanged(caller, (LsRange){(uintptr_t)old_start, (uintptr_t)old_start + given_up});
    else
        report_mapping(caller, (LsMapEvent){pages_of(start, size), true});
    return start;
}

/* brk(NULL) succeeds, and moves nothing. */
static bool is_shrinking(const char *from, const char *to)
{
    return to < from && (uintptr_t)to > LS_PAGE_SIZE;
}

static void report_break_will_move(LsCaller caller, char *from, char *to)
{
    if (is_shrinking(from, to))
        ls_thread_report_range(caller, LS_EVENT_WILL_REMAP, to, from - to);
}

static void report_break_moved(LsCaller caller, char *from, char *to, bool succeeded)
{
    if (to > from && succeeded)
        report_mapping(caller, (LsMapEvent){{(uintptr_t)from, (uintptr_t)to}});
    else if (is_shrinking(from, to) && !succeeded)
        report_unchanged(caller, (LsRange){(uintptr_t)to, (uintptr_t)from});
}

LS_EXPORT void *sbrk(intptr_t increment)
{
    char *const failure = (char *)-1, *expected = LS_NEXT(sbrk)(0);
    report_break_will_move(LS_CALLER(), expected, expected + increment);
    char *before = LS_RETRYING(LS_CALLER(), (char *)LS_NEXT(sbrk)(increment), failure);
    char *from = before == failure ? expected : before;
    report_break_moved(LS_CALLER(), from, from + increment, before != failure);
    return before;
}

LS_EXPORT int brk(void *end)
{
    char *before = LS_NEXT(sbrk)(0);
    report_break_will_move(LS_CALLER(), before, end);
    /* Making room may lower the break. The program then gets the gap too, which it knows nothing of. */
    int result = LS_RETRYING(LS_CALLER(), (before = LS_NEXT(sbrk)(0), LS_NEXT(brk)(end)), -1);
    report_break_moved(LS_CALLER(), before, end, result == 0);
    return result;
}
