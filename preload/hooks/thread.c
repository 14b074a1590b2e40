/* Threads and fibers: tells the app where their stacks are, so that it can leave out the dead parts. */
#include "hooks/quarantine.h"
#include "hooks/real.h"
#include "hooks/thread-layout.h"
#include "profiles/profile.h"

#include <threads.h>

typedef void *(*StartFunction)(void *);

/* A thread gets its signal stack when it first enters the helper, and one that never allocates needs it too,
 * for a stack overflow. Each start function has a prelude of its own, so the argument stays where glibc keeps
 * it. */
#define PRELUDES(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
enum { N_PRELUDES = 16 };

static _Atomic StartFunction start_functions[N_PRELUDES];

#define DEFINE_PRELUDE(number)                                                                               \
    static void *prelude_##number(void *argument)                                                            \
    {                                                                                                        \
        ls_thread_layout_find_argument(argument);                                                            \
        ls_thread_attach(LS_ENTER_TO_REPORT);                                                                \
        return start_functions[number](argument);                                                            \
    }
#define NAME_PRELUDE(number) prelude_##number,

PRELUDES(DEFINE_PRELUDE)

static StartFunction with_prelude(StartFunction start)
{
    static const StartFunction preludes[N_PRELUDES] = {PRELUDES(NAME_PRELUDE)};
    for (int i = 0; ls_connection.settings.leak_check && i < N_PRELUDES; i++) {
        StartFunction known = NULL;
        if (atomic_compare_exchange_strong(&start_functions[i], &known, start) || known == start)
            return preludes[i];
    }
    return start;
}

/* The two kinds of start function differ only in how much of one register their result fills. */
static int create_c11_thread(pthread_t *thread, const pthread_attr_t *unused, StartFunction start,
                             void *argument)
{
    return LS_NEXT(thrd_create)(thread, (void *)start, argument);
}

LS_INLINE int create_thread(__typeof__(&pthread_create) create, pthread_t *thread,
                            const pthread_attr_t *attributes, StartFunction start, void *argument)
{
    /* Until the thread exists, its argument is only in a descriptor that may look like a dead thread's. */
    void *volatile held = argument;
    int error, n_retries = 0;
    do
        error = ls_profile.create_thread ? ls_profile.create_thread(create, thread, attributes, start, held)
                                         : create(thread, attributes, with_prelude(start), held);
    while ((create == create_c11_thread ? error != thrd_success : error == EAGAIN) &&
           ls_quarantine_enter_and_make_room(LS_CALLER()) && ++n_retries == 1);
    held = NULL;
    /* The new thread may already have freed `*thread`. The app tests the descriptor before it trusts it. */
    if (!error && ls_is_readable((uintptr_t)thread))
        ls_thread_report_range(LS_CALLER(), LS_EVENT_THREAD_CREATED,
                               (void *)(*thread - pthread_self() + ls_own_thread_pointer()), 0);
    return error;
}

LS_EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, StartFunction start,
                             void *argument)
{
    return create_thread(LS_NEXT(pthread_create), thread, attributes, start, argument);
}

/* libc starts the thread through a pthread_create that no hook sees. */
LS_EXPORT int thrd_create(thrd_t *thread, thrd_start_t start, void *argument)
{
    return create_thread(create_c11_thread, thread, NULL, (void *)start, argument);
}

LS_EXPORT int swapcontext(ucontext_t *from, const ucontext_t *to)
{
    ls_thread_note_side_stack(LS_CALLER(), &to->uc_stack);
    return LS_NEXT(swapcontext)(from, to);
}

LS_EXPORT int setcontext(const ucontext_t *to)
{
    ls_thread_note_side_stack(LS_CALLER(), &to->uc_stack);
    return LS_NEXT(setcontext)(to);
}
