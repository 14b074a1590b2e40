#include "process/supervisor/hold.h"

#include "process/supervisor/copies.h"
#include "process/supervisor/interrupted-calls.h"
#include "process/supervisor/sleepers.h"
#include "process/supervisor/thread-status.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_WAKES = 2, SYSCALL_STOP = SIGTRAP | 0x80 };

typedef enum {
    ASLEEP,
    INTERRUPTED,
    STOPPED,
    LENT,
    /* After the release, a woken sleeper is followed back into its call. Only that tells its next sleep from
     * a later one at the same place, in which its registers may differ. */
    RESTARTING,
    RESTARTED,
} State;

typedef struct {
    pid_t tid;
    State state;
    int signal;         /* that it was about to take, and must still get */
    bool is_job_stop;   /* its process was stopped by a signal, and must stay so */
    LsSleeper *sleeper; /* if it was found in a sleep that a stop could change */
    uint64_t switches;  /* of that sleep */
    LsSleep sleep;      /* the call that it was last seen in, until its stop; or else `pc` is 0 */
    bool is_described;  /* `sleeper` has its registers */
} Thread;

static LsOrder order;
static Thread *threads;
static size_t n_threads, capacity;
static bool is_released, has_lost_thread, has_woken;

static Thread *find_thread(pid_t tid)
{
    for (size_t i = n_threads; i-- > 0;) {
        if (threads[i].tid == tid)
            return &threads[i];
    }
    return NULL;
}

static size_t count_in(State state)
{
    size_t count = 0;
    for (size_t i = 0; i < n_threads; i++)
        count += threads[i].state == state;
    return count;
}

static void forget(Thread *thread)
{
    *thread = threads[--n_threads];
}

void ls_hold_begin(const LsOrder *new_order)
{
    order = *new_order;
    is_released = false;
    ls_sleepers_prune();
}

static bool may_stay_asleep(Thread *thread)
{
    const LsSleep *sleep = &thread->sleep;
    thread->sleep.pc = 0;
    /* Most threads need only the first test, which is the cheaper. */
    if (!ls_read_call(order.pid, thread->tid, &thread->sleep) || order.waking == LS_WAKE_ALL ||
        ls_is_harmless_to_wake(thread->tid, &sleep->call) ||
        !ls_read_sleep(order.pid, thread->tid, &thread->sleep, &thread->switches))
        return false;
    LsSleeper *sleeper = thread->sleeper = ls_sleepers_get(order.pid, thread->tid);
    if (!sleeper)
        return false;
    if (sleeper->switches == thread->switches && sleeper->registers.sp == sleep->sp)
        return true;
    sleeper->switches = 0;
    sleeper->registers = (LsStoppedThread){thread->tid};
    return order.waking == LS_WAKE_FEW && sleeper->n_wakes < MOST_WAKES &&
           ls_tracee_describe_asleep(order.libc, sleep, &sleeper->registers);
}

static void make_still(Thread *thread)
{
    thread->sleeper = NULL;
    thread->state = may_stay_asleep(thread) ? ASLEEP : INTERRUPTED;
    if (thread->state == INTERRUPTED)
        ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
}

static int seize(pid_t tid)
{
    if (find_thread(tid))
        return 0;
    if (n_threads == capacity) {
        Thread *grown = reallocarray(threads, 2 * capacity + 16, sizeof *threads);
        if (!grown)
            return ENOMEM;
        threads = grown;
        capacity = 2 * capacity + 16;
    }
    int error = ls_seize_thread(order.pid, tid, PTRACE_O_TRACESYSGOOD);
    if (error)
        return error == ESRCH ? 0 : error;
    threads[n_threads] = (Thread){tid};
    make_still(&threads[n_threads++]);
    return 0;
}

/* Returns EINPROGRESS if the list may have changed meanwhile. */
static int seize_new_threads(void)
{
    size_t n_known = n_threads;
    int error = ls_visit_threads(order.pid, seize);
    return !error && n_threads > n_known ? EINPROGRESS : error;
}

static bool still_sleeps(const Thread *thread)
{
    LsSleep sleep;
    uint64_t switches;
    return ls_read_sleep(order.pid, thread->tid, &sleep, &switches) && switches == thread->switches;
}

int ls_hold_advance(void)
{
    /* The helper does not see an exec by an instruction of the program's own, and may be gone since. */
    if (order.transfer_finisher &&
        ls_tracee_lacks_finisher(n_threads ? threads[0].tid : order.pid, order.transfer_finisher)) {
        order.transfer_finisher = 0;
        return ENOEXEC;
    }
    int state = EINPROGRESS;
    for (int pass = 0; pass < 2 && state == EINPROGRESS && !count_in(INTERRUPTED); pass++) {
        /* Until the others stopped, they could wake these. */
        for (size_t i = 0; i < n_threads; i++) {
            if (threads[i].state == ASLEEP && !still_sleeps(&threads[i]))
                make_still(&threads[i]);
        }
        state = count_in(INTERRUPTED) ? EINPROGRESS : seize_new_threads();
    }
    has_lost_thread = has_woken = false;
    return state == 0 && n_threads == 0 ? ESRCH : state;
}

static void let_go(Thread *thread)
{
    bool restarts = ls_repair_call(thread->tid, order.transfer_finisher, order.libc, thread->sleeper != NULL);
    if (restarts && thread->is_described && !thread->signal && !thread->is_job_stop &&
        ptrace(PTRACE_SYSCALL, thread->tid, 0, 0) == 0) {
        thread->is_described = false;
        thread->state = RESTARTING;
        return;
    }
    has_lost_thread |= ptrace(PTRACE_DETACH, thread->tid, 0, (long)thread->signal) != 0;
    forget(thread);
}

bool ls_hold_notice(pid_t tid, int status)
{
    Thread *thread = find_thread(tid);
    if (!thread)
        return false;
    if (!WIFSTOPPED(status)) {
        has_lost_thread |= thread->state == STOPPED;
        has_woken |= thread->state == ASLEEP;
        forget(thread);
        return false;
    }
    bool is_event = status >> 16 != 0, is_in_call = WSTOPSIG(status) == SYSCALL_STOP;
    thread->signal = is_event || is_in_call ? 0 : WSTOPSIG(status);
    thread->is_job_stop = is_event && WSTOPSIG(status) != SIGTRAP;
    if (thread->sleep.pc)
        ls_tracee_confirm_sleep(tid, &thread->sleep);
    thread->sleep.pc = 0;
    /* Detaching at the entry would interrupt the call once more. */
    if (thread->state == RESTARTING && is_in_call) {
        thread->state = RESTARTED;
        ptrace(PTRACE_SYSCALL, tid, 0, 0);
    } else if (is_released) {
        let_go(thread);
    } else {
        has_woken |= thread->state == ASLEEP;
        thread->state = STOPPED;
    }
    return true;
}

void ls_hold_forget_ended(void)
{
    for (size_t i = n_threads; i-- > 0;) {
        if ((threads[i].state == INTERRUPTED || threads[i].state == RESTARTING) &&
            ls_thread_has_ended(order.pid, threads[i].tid))
            forget(&threads[i]);
    }
}

uint32_t ls_hold_count(void)
{
    return n_threads;
}

void ls_hold_describe(uint32_t index, LsStoppedThread *description)
{
    Thread *thread = &threads[index];
    if (thread->state == ASLEEP) {
        *description = thread->sleeper->registers;
        return;
    }
    description->tid = thread->tid;
    ls_tracee_describe(order.libc, description);
    if (thread->sleeper) {
        thread->sleeper->switches = 0;
        thread->sleeper->registers = *description;
        thread->is_described = true;
    }
}

size_t ls_hold_read(uint64_t address, void *buffer, size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/mem", order.pid, threads[0].tid);
    int memory = open(path, O_RDONLY);
    ssize_t count = pread(memory, buffer, size, (off_t)address);
    close(memory);
    return count > 0 ? count : 0;
}

pid_t ls_hold_copy(const LsOrder *copy_order)
{
    for (size_t i = 0; i < n_threads; i++) {
        Thread *thread = &threads[i];
        if (thread->state != STOPPED || thread->signal || thread->is_job_stop)
            continue;
        LsCopyResult result = ls_copies_make(copy_order, thread->tid);
        if (result.has_borrowed) {
            thread->state = INTERRUPTED;
            return result.pid;
        }
    }
    return 0;
}

bool ls_hold_awaits_stop(void)
{
    return count_in(INTERRUPTED) > 0;
}

int ls_hold_lend(pid_t tid)
{
    Thread *thread = find_thread(tid);
    if (thread && thread->state == ASLEEP) {
        thread->state = INTERRUPTED;
        ptrace(PTRACE_INTERRUPT, tid, 0, 0);
    }
    if (thread && thread->state == INTERRUPTED)
        return EINPROGRESS;
    if (!thread || thread->signal || thread->is_job_stop)
        return EINTR;
    thread->state = LENT;
    return 0;
}

void ls_hold_take_back(pid_t tid)
{
    find_thread(tid)->state = STOPPED;
}

void ls_hold_set_finisher(uint64_t transfer_finisher)
{
    order.transfer_finisher = transfer_finisher;
}

bool ls_hold_is_spoiled(void)
{
    for (size_t i = 0; i < n_threads && !has_woken; i++)
        has_woken = threads[i].state == ASLEEP && !still_sleeps(&threads[i]);
    return has_woken;
}

bool ls_hold_release(void)
{
    is_released = true;
    for (size_t i = n_threads; i-- > 0;) {
        Thread *thread = &threads[i];
        if (thread->state == STOPPED)
            let_go(thread);
        else if (thread->state == ASLEEP)
            thread->sleeper->n_wakes = has_woken && !still_sleeps(thread) ? thread->sleeper->n_wakes + 1 : 0;
    }
    return !has_lost_thread;
}

bool ls_hold_has_settled(bool is_late)
{
    bool has_settled = true;
    for (size_t i = 0; i < n_threads; i++) {
        Thread *thread = &threads[i];
        LsSleep sleep;
        if (thread->state == RESTARTING)
            return false;
        if (thread->state == ASLEEP && !has_woken)
            continue;
        /* One that a signal has woken is about to stop, and its call may need repair. */
        if (!ls_read_sleep(order.pid, thread->tid, &sleep, &thread->switches))
            has_settled = false;
        else if (thread->state == RESTARTED)
            thread->sleeper->switches = thread->switches;
    }
    return has_settled || is_late;
}

void ls_hold_end(void)
{
    n_threads = 0;
}
