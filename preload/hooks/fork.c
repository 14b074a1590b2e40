/* Marks each fork among the parent's events, so that the app can tell which blocks the child inherits. */
#include "hooks/hooks.h"
#include "hooks/real.h"
#include "profiles/profile.h"
#include "seccomp.h"
#include "unwind/decoder.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <sched.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* With any other flag, the child shares our memory, or may be unable to reach the app. */
#define PLAIN_CLONE_FLAGS                                                                                    \
    (CSIGNAL | CLONE_CHILD_CLEARTID | CLONE_CHILD_SETTID | CLONE_PARENT_SETTID | CLONE_PIDFD |               \
     CLONE_PARENT | CLONE_FS | CLONE_FILES | CLONE_SYSVSEM)

/* A function spills to the bottom of its frame, and only once it uses about all the preserved registers. */
enum { SPILLING_FRAMES = 4, SPILL_WORDS = 32, REGISTERS_BEFORE_SPILLING = 5 };

typedef struct {
    LsForkEvent *event;
    size_t n_locals;
    LsRegisters callee;
    unsigned n_frames;
} SpillSearch;

static _Atomic bool withholds_pages;

static bool is_plain(uint64_t clone_flags)
{
    return (clone_flags & ~(uint64_t)PLAIN_CLONE_FLAGS) == 0;
}

/* A function uses at least those that differ from its caller's. */
static unsigned count_used_registers(const LsRegisters *callee, LsRegisters caller)
{
    ls_registers_drop_scratch(&caller);
    unsigned count = 0;
    for (int i = 0; i < LS_N_REGISTERS; i++)
        count += i != LS_REGISTER_SP && i != LS_REGISTER_PC && callee->values[i] != caller.values[i];
    return count;
}

static bool add_spill_slots(const LsRegisters *caller, void *data)
{
    SpillSearch *search = data;
    if (count_used_registers(&search->callee, *caller) >= REGISTERS_BEFORE_SPILLING) {
        const uint64_t *slots = (const uint64_t *)search->callee.values[LS_REGISTER_SP];
        for (size_t i = 0; i < SPILL_WORDS && (uintptr_t)&slots[i] < caller->values[LS_REGISTER_SP] &&
                           search->n_locals < LS_MOST_FORK_LOCALS;
             i++)
            search->event->locals[search->n_locals++] = slots[i];
    }
    search->callee = *caller;
    ls_registers_drop_scratch(&search->callee);
    return search->n_frames++ < SPILLING_FRAMES;
}

/* The places that a compiler reuses where the child's code has no more use for their pointers. */
static void list_locals(LsForkEvent *event)
{
    LsRegisters registers = {0};
    ls_find_callers_registers(&registers);
    _Static_assert(sizeof registers.values <= sizeof event->locals, "the event holds them all");
    memcpy(event->locals, registers.values, sizeof registers.values);
    if (ls_connection.settings.leak_check)
        ls_decoder_walk(&registers, add_spill_slots, &(SpillSearch){event, LS_N_REGISTERS, registers});
}

/* The folder has two links, and one more for each thread. */
static bool may_have_other_threads(void)
{
    struct stat tasks;
    return ls_syscall(SYS_newfstatat, AT_FDCWD, "/proc/self/task", &tasks, 0) != 0 || tasks.st_nlink != 3;
}

static void announce_fork(void)
{
    static _Atomic uint32_t last_number;
    /* A child of clone that has not attached yet. */
    if (ls_fork_number)
        ls_thread_attach(LS_ENTER_TO_REPORT);
    if (!ls_connection_is_wanted())
        return;
    ls_connection.header->has_forked = true;
    if (ls_profile.notice_call || ls_is_attached || !ls_connection_is_ours())
        return;
    LsForkEvent event = {++last_number, may_have_other_threads(), withholds_pages};
    list_locals(&event);
    ls_thread_report(LS_CALLER(), LS_EVENT_FORK, false, &event, sizeof event);
    ls_fork_number = event.number;
    /* A stale copy could hide a leak. */
    explicit_bzero(&event, sizeof event);
}

static void end_fork_in_parent(void)
{
    int saved_errno = errno;
    if (ls_fork_number)
        ls_thread_report(LS_CALLER(), LS_EVENT_FORK, true, &(uint64_t){ls_fork_number}, sizeof(uint64_t));
    ls_fork_number = 0;
    errno = saved_errno;
}

static long end_fork(long pid)
{
    if (pid != 0) {
        end_fork_in_parent();
    } else {
        ls_thread_disown_parent();
        /* At once, and not at the first event: by then the child may have shut itself in a sandbox. */
        ls_thread_attach(LS_ENTER_TO_REPORT);
    }
    return pid;
}

static void before_fork(void)
{
    announce_fork();
    ls_decoder_before_fork();
}

static void in_parent(void)
{
    ls_decoder_after_fork();
    end_fork_in_parent();
}

static void in_child(void)
{
    ls_seccomp_after_fork();
    end_fork(0);
    ls_decoder_after_fork();
}

void ls_fork_hooks_prepare(void)
{
    pthread_atfork(before_fork, in_parent, in_child);
}

LS_EXPORT pid_t _Fork(void)
{
    announce_fork();
    return (pid_t)end_fork(LS_NEXT(_Fork)());
}

/* Its child attaches only at its first event, as its stack may be too small for us. */
LS_EXPORT int clone(int (*start)(void *), void *stack, int flags, void *argument, ...)
{
    /* The caller passes them only up to the last one that the flags need. */
    int count = flags & (CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID) ? 3
                : flags & CLONE_SETTLS                              ? 2
                                       : !!(flags & (CLONE_PARENT_SETTID | CLONE_PIDFD));
    void *more[3] = {NULL};
    va_list list;
    va_start(list, argument);
    for (int i = 0; i < count; i++)
        more[i] = va_arg(list, void *);
    va_end(list);

    bool forks = is_plain((unsigned)flags);
    if (forks)
        announce_fork();
    int pid = LS_NEXT(clone)(start, stack, flags, argument, more[0], more[1], more[2]);
    if (forks)
        end_fork_in_parent();
    return pid;
}

/* A child may so lack pointers that no line of its code has dropped. Redis's discards all that it has saved.
 */
LS_EXPORT int madvise(void *start, size_t size, int advice)
{
    ls_real_resolve();
    bool withholds = advice == MADV_DONTFORK || advice == MADV_WIPEONFORK,
         discards = advice == MADV_DONTNEED || advice == MADV_FREE;
    if ((withholds || discards) && !ls_real_is_other_allocator((uintptr_t)__builtin_return_address(0))) {
        withholds_pages |= withholds;
        if (discards && ls_connection.header)
            ls_connection.header->has_discarded_pages = true;
    }
    return LS_NEXT(madvise)(start, size, advice);
}

bool ls_syscall_forks(long number, long first, long second)
{
    const struct clone_args *arguments = (const void *)first;
    switch (number) {
#ifdef SYS_fork
    case SYS_fork:
        return true;
#endif
    case SYS_clone:
        return is_plain(first) && !second;
    case SYS_clone3:
        return second >= CLONE_ARGS_SIZE_VER0 && ls_is_readable(first) &&
               ls_is_readable((uintptr_t)&arguments->stack) && is_plain(arguments->flags) &&
               !arguments->stack;
    default:
        return false;
    }
}

long ls_fork_by_syscall(long number, long first, long second, long third, long fourth, long fifth)
{
    announce_fork();
    return end_fork(LS_NEXT(syscall)(number, first, second, third, fourth, fifth));
}
