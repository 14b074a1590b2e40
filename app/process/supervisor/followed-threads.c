#include "process/supervisor/followed-threads.h"

#include "process/supervisor/interrupted-calls.h"
#include "process/supervisor/thread-status.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STOP_TIMEOUT_MS = 10000, QUIET_MS = 20, MOST_PEEKED = 32, SYSCALL_STOP = SIGTRAP | 0x80 };

typedef enum {
    RUNNING,
    INTERRUPTED,
    STOPPED,
    RESTARTING, /* on its way back into its call */
    PARKED,     /* in that call, or stopped by job control */
} State;

typedef struct {
    pid_t tid;
    State state;
    int signal; /* that it was about to take, and must still get */
    bool is_job_stop, restarts;
    bool is_stepping;
    bool is_passing;           /* that step only takes it past a breakpoint */
    uint64_t mask_before_step; /* if that blocks SIGTRAP; else 0 */
    unsigned fired;
    bool has_news;
    bool may_have_lost_handler;
    LsThreadTraps traps;
    LsFollowedThread description; /* as of its last stop */
} Thread;

static const LsTrap no_traps[LS_N_TRAPS];
static const uint64_t trap_bit = 1 << (SIGTRAP - 1);

static LsOrder order;
static int statuses;
static Thread *threads;
static size_t n_threads, capacity;
static LsMove move;
static bool is_running, has_exec, has_timed_out;
static bool has_passed_stop; /* in the helper's routine */
static int trap_error;

static Thread *find_thread(pid_t tid)
{
    for (size_t i = 0; i < n_threads; i++) {
        if (threads[i].tid == tid)
            return &threads[i];
    }
    return NULL;
}

static Thread *add_thread(pid_t tid)
{
    if (n_threads == capacity) {
        Thread *grown = reallocarray(threads, 2 * capacity + 16, sizeof *threads);
        if (!grown)
            return NULL;
        threads = grown;
        capacity = 2 * capacity + 16;
    }
    threads[n_threads] = (Thread){tid, INTERRUPTED};
    return &threads[n_threads++];
}

static void forget(Thread *thread)
{
    *thread = threads[--n_threads];
}

static uint64_t get_mask(pid_t tid)
{
    uint64_t mask = 0;
    ptrace(PTRACE_GETSIGMASK, tid, sizeof mask, &mask);
    return mask;
}

static void set_mask(pid_t tid, uint64_t mask)
{
    ptrace(PTRACE_SETSIGMASK, tid, sizeof mask, &mask);
}

static void set_traps(Thread *thread, const LsTrap wanted[LS_N_TRAPS])
{
    int error = ls_tracee_set_traps(thread->tid, &thread->traps, wanted);
    if (error && error != ESRCH)
        trap_error = ENOTSUP;
}

static void describe(Thread *thread)
{
    thread->description = (LsFollowedThread){{thread->tid}};
    ls_tracee_describe(order.libc, &thread->description.state);
    ls_tracee_read_registers(thread->tid, thread->description.registers);
}

static void park(Thread *thread)
{
    describe(thread);
    set_traps(thread, no_traps);
    thread->state = thread->is_job_stop ? PARKED : RESTARTING;
    ptrace(thread->is_job_stop ? PTRACE_LISTEN : PTRACE_SYSCALL, thread->tid, 0, (long)thread->signal);
    thread->signal = 0;
}

static bool runs_handler(const Thread *thread)
{
    return thread->signal && ls_read_thread_status(order.pid, thread->tid).caught >> (thread->signal - 1) & 1;
}

static void resume(Thread *thread)
{
    bool is_chosen = thread->tid == move.tid;
    /* Its call goes on in either case, since that runs none of the program's code. */
    if (thread->is_job_stop || (thread->restarts && !runs_handler(thread))) {
        park(thread);
        return;
    }
    if (move.kind != LS_MOVE_ALL && is_chosen == (move.kind == LS_MOVE_OTHERS))
        return;
    LsTrap traps[LS_N_TRAPS] = {0};
    for (int i = 0; i < LS_N_TRAPS; i++) {
        if (is_chosen || move.traps[i].is_for_all)
            traps[i] = move.traps[i];
    }
    set_traps(thread, traps);
    thread->is_passing = move.kind != LS_MOVE_STEP && ls_tracee_needs_step(thread->tid, &thread->traps) &&
                         !runs_handler(thread);
    thread->is_stepping = move.kind == LS_MOVE_STEP || thread->is_passing;
    uint64_t mask = thread->is_stepping ? get_mask(thread->tid) : 0;
    thread->mask_before_step = mask & trap_bit ? mask : 0;
    if (thread->mask_before_step)
        set_mask(thread->tid, mask & ~trap_bit);
    thread->state = RUNNING;
    ls_tracee_resume(thread->tid, &thread->traps, thread->is_stepping, thread->signal);
    thread->signal = 0;
}

/* A step that begins within a system call ends with TRAP_BRKPT. */
static bool is_our_trap(const Thread *thread, const siginfo_t *info)
{
    return info->si_signo == SIGTRAP &&
           (info->si_code == TRAP_HWBKPT ||
            (thread->is_stepping && (info->si_code == TRAP_TRACE || info->si_code == TRAP_BRKPT)));
}

/* An interruption is reported before the signal of a trap, which must not be left for the program. */
static bool has_queued_trap(const Thread *thread)
{
    siginfo_t queued[MOST_PEEKED];
    long count = ptrace(PTRACE_PEEKSIGINFO, thread->tid,
                        &(struct __ptrace_peeksiginfo_args){.nr = MOST_PEEKED}, queued);
    while (count > 0 && !is_our_trap(thread, &queued[count - 1]))
        count--;
    return count > 0;
}

typedef enum { TRAP_OF_PROGRAM, TRAP_TAKEN, TRAP_UNDER_WAY } TrapOutcome;

/* A signal that was pending also stands for a trap of ours, as the kernel queues no second SIGTRAP. */
static TrapOutcome take_trap(Thread *thread)
{
    siginfo_t info = {0};
    ptrace(PTRACE_GETSIGINFO, thread->tid, 0, &info);
    bool is_ours = is_our_trap(thread, &info);
    unsigned fired = 0;
    bool is_done = ls_tracee_take_fired(thread->tid, &thread->traps, &info, &fired);
    fired &= ~(thread->is_stepping && !thread->is_passing ? 0 : LS_FIRED_STEP);
    thread->may_have_lost_handler |= (is_ours || fired) && !thread->is_stepping;
    if (!is_done)
        return TRAP_UNDER_WAY;
    /* Nothing tells which trap that was, and it would fire again. */
    if (!is_ours && ls_tracee_may_hide_trap(thread->tid, &thread->traps, &info) &&
        !(ls_read_thread_status(order.pid, thread->tid).caught & trap_bit)) {
        thread->may_have_lost_handler = thread->has_news = true;
        trap_error = EAGAIN;
    }
    if ((is_ours && !thread->is_passing) || fired) {
        thread->fired = fired;
        thread->has_news = true;
    }
    return is_ours ? TRAP_TAKEN : TRAP_OF_PROGRAM;
}

/* Under a tracer, even a signal that the program ignores ends a call. Another thread may then take that
 * signal, so the repair cannot wait for it. */
static bool repair_at_exit(pid_t tid)
{
    LsSystemCall before, after;
    if (!ls_tracee_read_call(tid, &before))
        return false;
    bool restarts = ls_repair_call(tid, order.transfer_finisher, order.libc, false);
    /* The kernel acts on a repair only where it looks for signals. */
    if (!ls_tracee_read_call(tid, &after) || after.result != before.result)
        ptrace(PTRACE_INTERRUPT, tid, 0, 0);
    return restarts;
}

static void take_stop(Thread *thread, int status)
{
    int event = status >> 16, number = WSTOPSIG(status);
    if (thread->state == RESTARTING && number == SYSCALL_STOP) {
        thread->state = PARKED;
        ptrace(PTRACE_SYSCALL, thread->tid, 0, 0);
        return;
    }
    if (event == PTRACE_EVENT_STOP && has_queued_trap(thread)) {
        ptrace(PTRACE_CONT, thread->tid, 0, 0);
        return;
    }
    TrapOutcome trap = !event && number == SIGTRAP ? take_trap(thread) : TRAP_OF_PROGRAM;
    if (trap == TRAP_UNDER_WAY)
        return;
    bool is_signal = !event && number != SYSCALL_STOP && trap == TRAP_OF_PROGRAM;
    thread->state = STOPPED;
    thread->signal = is_signal ? number : 0;
    thread->is_job_stop = event == PTRACE_EVENT_STOP && number != SIGTRAP;
    thread->restarts = number == SYSCALL_STOP
                           ? repair_at_exit(thread->tid)
                           : (is_signal || event == PTRACE_EVENT_STOP) &&
                                 ls_repair_call(thread->tid, order.transfer_finisher, order.libc, true);
    if (thread->mask_before_step)
        set_mask(thread->tid, thread->mask_before_step);
    bool was_to_step = thread->is_stepping && !thread->is_passing;
    if (was_to_step && !thread->fired)
        ls_tracee_rearm_breakpoint(thread->tid, &thread->traps);
    thread->has_news |= was_to_step;
    thread->is_stepping = thread->is_passing = false;
    thread->mask_before_step = 0;
    if (is_running && !ls_followed_have_news())
        resume(thread);
}

static void take_status(LsWaitStatus news)
{
    Thread *thread = find_thread(news.tid);
    int event = news.status >> 16;
    if (!WIFSTOPPED(news.status)) {
        if (thread)
            forget(thread);
        return;
    }
    if (!thread && event && tgkill(order.pid, news.tid, 0) == 0)
        thread = add_thread(news.tid);
    unsigned long child = 0;
    if (thread && event == PTRACE_EVENT_CLONE && ptrace(PTRACE_GETEVENTMSG, news.tid, 0, &child) == 0 &&
        !find_thread((pid_t)child) && tgkill(order.pid, (pid_t)child, 0) == 0 &&
        ls_read_thread_status(order.pid, (pid_t)child).tracer) {
        add_thread((pid_t)child);
        thread = find_thread(news.tid);
    }
    if (thread && event == PTRACE_EVENT_EXEC) {
        /* The others are gone, not all with a word, and the kernel has removed the traps. */
        threads[0] = (Thread){news.tid, STOPPED};
        n_threads = 1;
        has_exec = true;
    } else if (thread) {
        take_stop(thread, news.status);
    } else if (event) {
        /* A process that was made with clone comes traced too. */
        ptrace(PTRACE_DETACH, news.tid, 0, 0);
    }
}

static bool read_status(LsWaitStatus *news)
{
    struct pollfd source = {statuses, POLLIN};
    return poll(&source, 1, QUIET_MS) > 0 && read(statuses, news, sizeof *news) == sizeof *news;
}

void ls_followed_forget_ended(void)
{
    Thread *thread = find_thread(order.pid);
    LsThreadStatus status = ls_read_thread_status(order.pid, order.pid);
    /* After an exec in a thread that was not seized yet, that one has its number. */
    if (thread && (status.state == 'Z' || (status.state != 'X' && status.tracer != gettid())))
        forget(thread);
}

bool ls_followed_take_status(void)
{
    LsWaitStatus news;
    bool has_come = read_status(&news);
    if (!has_come)
        ls_followed_forget_ended();
    else if (news.tid)
        take_status(news);
    return has_come;
}

static bool are_still(void)
{
    for (size_t i = 0; i < n_threads; i++) {
        if (threads[i].state == INTERRUPTED || threads[i].state == RESTARTING)
            return false;
    }
    return true;
}

/* Returns false if the thread has ended. */
static bool run_to_call(pid_t tid)
{
    ptrace(PTRACE_SYSCALL, tid, 0, 0);
    for (LsWaitStatus news; find_thread(tid);) {
        if (!read_status(&news)) {
            ls_followed_forget_ended();
        } else if (news.tid != tid || !WIFSTOPPED(news.status) || news.status >> 16 == PTRACE_EVENT_EXEC) {
            take_status(news);
            if (has_exec)
                return false;
        } else if (WSTOPSIG(news.status) == SYSCALL_STOP) {
            return true;
        } else {
            /* SIGSTOP is the only signal that can come meanwhile. */
            has_passed_stop = true;
            ptrace(PTRACE_SYSCALL, tid, 0, news.status >> 16 ? 0L : WSTOPSIG(news.status));
        }
    }
    return false;
}

/* When a trap fires in a thread that blocks SIGTRAP, the kernel unblocks that, and takes the process's
 * handler away. The helper always has one, so its absence shows that this has happened. */
static void undo_forced_signals(void)
{
    size_t n_suspects = 0;
    pid_t tid = 0;
    for (size_t i = 0; i < n_threads; i++) {
        n_suspects += threads[i].may_have_lost_handler;
        tid = threads[i].may_have_lost_handler ? threads[i].tid : tid;
    }
    bool is_lost = tid && !(ls_read_thread_status(order.pid, tid).caught & trap_bit);
    for (size_t i = 0; i < n_threads; i++) {
        uint64_t mask = is_lost && threads[i].may_have_lost_handler ? get_mask(threads[i].tid) : 0;
        /* Among several, a thread that blocked SIGTRAP is known by its blocking the other faults too. */
        if (is_lost && threads[i].may_have_lost_handler && (n_suspects == 1 || mask >> (SIGILL - 1) & 1))
            set_mask(threads[i].tid, mask | trap_bit);
        threads[i].may_have_lost_handler = false;
    }
    if (!is_lost)
        return;
    uint64_t mask = get_mask(tid);
    set_traps(find_thread(tid), no_traps);
    set_mask(tid, UINT64_MAX);
    has_passed_stop = false;
    ls_tracee_run_routine(tid, order.trap_restorer, run_to_call);
    set_mask(tid, mask);
    /* If that was job control, this has it reported again. */
    if (has_passed_stop)
        ptrace(PTRACE_INTERRUPT, tid, 0, 0);
}

int ls_followed_stop(void)
{
    is_running = false;
    for (size_t i = 0; i < n_threads; i++) {
        if (threads[i].state == RUNNING) {
            threads[i].state = INTERRUPTED;
            ptrace(PTRACE_INTERRUPT, threads[i].tid, 0, 0);
        }
    }
    for (int waited_ms = 0; !are_still() && waited_ms < STOP_TIMEOUT_MS;)
        waited_ms += ls_followed_take_status() ? 0 : QUIET_MS;
    has_timed_out = !are_still();
    undo_forced_signals();
    return has_timed_out ? ETIMEDOUT : ls_followed_have_ended() ? ESRCH : trap_error;
}

static int seize(pid_t tid)
{
    if (find_thread(tid))
        return 0;
    /* With stops at exit, an exec could wait for us while it holds a lock that we need for the next thread.
     */
    const int options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC;
    Thread *thread = add_thread(tid);
    int error = thread ? ls_seize_thread(order.pid, tid, options) : ENOMEM;
    if (!error)
        ptrace(PTRACE_INTERRUPT, tid, 0, 0);
    else if (thread)
        forget(thread);
    /* A new thread of one that we have seized is ours already. */
    if (error == EBUSY && ls_read_thread_status(order.pid, tid).tracer == gettid())
        return add_thread(tid) ? 0 : ENOMEM;
    return error == ESRCH ? 0 : error;
}

int ls_followed_seize(const LsOrder *new_order, int new_statuses)
{
    order = *new_order;
    statuses = new_statuses;
    n_threads = 0;
    move = (LsMove){0};
    is_running = has_exec = has_timed_out = false;
    trap_error = 0;
    for (;;) {
        size_t n_known = n_threads;
        int error = ls_visit_threads(order.pid, seize);
        if (error && error != EINPROGRESS)
            return error;
        bool is_whole = !error && n_threads == n_known;
        if ((error = ls_followed_stop()) || is_whole)
            return error;
    }
}

int ls_followed_resume(const LsMove *new_move)
{
    move = *new_move;
    Thread *chosen = find_thread(move.tid);
    /* A step would end in the handler of its signal. */
    if (chosen && move.kind == LS_MOVE_STEP && (chosen->signal || chosen->restarts || chosen->is_job_stop)) {
        ls_tracee_rearm_breakpoint(chosen->tid, &chosen->traps);
        chosen->has_news = true;
    }
    is_running = !ls_followed_have_news();
    for (size_t i = 0; is_running && i < n_threads; i++) {
        if (threads[i].state == STOPPED)
            resume(&threads[i]);
    }
    return trap_error;
}

bool ls_followed_have_news(void)
{
    for (size_t i = 0; i < n_threads; i++) {
        if (threads[i].has_news)
            return true;
    }
    return move.tid && !find_thread(move.tid);
}

LsStop ls_followed_take_news(pid_t tid)
{
    Thread *thread = find_thread(tid);
    for (size_t i = 0; i < n_threads; i++) {
        if (threads[i].has_news && !(thread && thread->has_news))
            thread = &threads[i];
    }
    if (!thread)
        return (LsStop){.n_threads = n_threads};
    LsStop stop = {0, thread->tid, thread->fired, n_threads};
    thread->fired = 0;
    thread->has_news = false;
    stop.has_more = ls_followed_have_news();
    if (thread->state == STOPPED)
        ls_tracee_read_registers(thread->tid, thread->description.registers);
    for (int i = 0; i < LS_N_DWARF_REGISTERS; i++)
        stop.registers[i] = thread->description.registers[i];
    return stop;
}

bool ls_followed_have_ended(void)
{
    return n_threads == 0 || has_exec;
}

uint32_t ls_followed_count(void)
{
    return n_threads;
}

const LsFollowedThread *ls_followed_describe(uint32_t index)
{
    if (threads[index].state == STOPPED)
        describe(&threads[index]);
    return &threads[index].description;
}

static void detach_stopped(void)
{
    for (size_t i = n_threads; i-- > 0;) {
        if (threads[i].state == STOPPED) {
            set_traps(&threads[i], no_traps);
            ptrace(PTRACE_DETACH, threads[i].tid, 0, (long)threads[i].signal);
            forget(&threads[i]);
        }
    }
}

void ls_followed_release(void)
{
    if (!has_timed_out)
        ls_followed_stop();
    /* A thread that will not stop yet still has its traps, and may be waiting for one of the others. */
    for (detach_stopped(); !are_still(); detach_stopped()) {
        ls_followed_take_status();
        undo_forced_signals();
    }
    n_threads = 0;
}
