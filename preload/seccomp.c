#include "seccomp.h"

#include "seccomp-filter.h"

#include <linux/futex.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>

typedef struct {
    const struct sock_filter *code;
    uint32_t length;
    pthread_t thread; /* that installed it for itself and its later threads; or 0 if it is for all */
} Filter;

static const struct sock_filter kill_all = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS);

static struct sock_filter instructions[LS_SECCOMP_MOST_INSTRUCTIONS];
static uint32_t n_instructions;
static Filter filters[LS_SECCOMP_MOST_FILTERS];
static _Atomic uint32_t n_filters;
static uint32_t n_filters_before;
static atomic_flag
    is_adding; /* not an LsLock, whose release is a system call that the new filter may forbid */
static bool has_refused;
static LS_THREAD_LOCAL uint32_t n_older_filters =
    UINT32_MAX; /* than the thread, which may have inherited them */

static bool is_harmless(uint32_t result)
{
    uint32_t action = result & SECCOMP_RET_ACTION_FULL;
    return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG || action == SECCOMP_RET_ERRNO ||
           action == SECCOMP_RET_TRACE || action == SECCOMP_RET_USER_NOTIF;
}

static bool passes(const LsSyscall *call, bool in_any_thread)
{
    struct seccomp_data data = {(int)call->number, LS_AUDIT_ARCH, (uintptr_t)passes};
    memcpy(data.args, call->arguments, sizeof data.args);
    for (uint32_t i = 0; i < n_filters; i++) {
        bool applies =
            in_any_thread || i < n_older_filters || !filters[i].thread || filters[i].thread == pthread_self();
        if (applies && !is_harmless(ls_filter_run(filters[i].code, filters[i].length, &data)))
            return false;
    }
    return true;
}

static bool test_syscall(const LsSyscall *call)
{
    bool is_allowed = passes(call, false);
    has_refused |= !is_allowed;
    return is_allowed;
}

bool ls_seccomp_has_refused(void)
{
    return has_refused;
}

bool ls_seccomp_permits(LsSeccompNeeds needs)
{
    /* Stand-ins for a descriptor and for an address. */
    enum { FD = 3, AT = 4096 };
    /* Each kind also needs those before it. libc and libunwind make some of these calls for us. */
    static const struct {
        LsSeccompNeeds needs;
        LsSyscall call;
    } table[] = {
        {LS_NEEDS_RECORDING, {SYS_futex, {AT, FUTEX_WAIT, 0, AT}}},
        {LS_NEEDS_RECORDING, {SYS_futex, {AT, FUTEX_WAKE, 1}}},
        {LS_NEEDS_RECORDING, {SYS_getpid}},
        {LS_NEEDS_RECORDING, {SYS_gettid}},
        {LS_NEEDS_RECORDING, {SYS_mmap, {0, AT, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1}}},
        {LS_NEEDS_RECORDING, {SYS_rt_sigprocmask, {SIG_SETMASK, AT, AT, 8}}},
        {LS_NEEDS_RECORDING, {SYS_rt_sigprocmask, {-1, AT, 0, 8}}},
        {LS_NEEDS_RECORDING, {SYS_rt_sigaction, {SIGSEGV, AT, 0, 8}}},
        {LS_NEEDS_RECORDING, {SYS_rt_sigreturn}},
        {LS_NEEDS_RECORDING, {SYS_tgkill, {0, 0, SIGABRT}}},
        {LS_NEEDS_GREETING, {SYS_socket, {AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC}}},
        {LS_NEEDS_GREETING, {SYS_connect, {FD, AT}}},
        {LS_NEEDS_GREETING, {SYS_getsockopt, {FD, SOL_SOCKET, SO_PEERCRED, AT, AT}}},
        {LS_NEEDS_GREETING, {SYS_sendmsg, {FD, AT, MSG_NOSIGNAL}}},
        {LS_NEEDS_GREETING, {SYS_ppoll, {AT, 1, AT}}},
        {LS_NEEDS_GREETING, {SYS_recvmsg, {FD, AT, MSG_CMSG_CLOEXEC | MSG_DONTWAIT}}},
        {LS_NEEDS_GREETING, {SYS_mmap, {0, AT, PROT_READ | PROT_WRITE, MAP_SHARED, FD}}},
        {LS_NEEDS_START_UP, {SYS_madvise, {AT, AT, MADV_WIPEONFORK}}},
        {LS_NEEDS_START_UP, {SYS_prlimit64, {0, RLIMIT_NOFILE, AT}}},
        {LS_NEEDS_START_UP, {SYS_pipe2, {AT}}},
        {LS_NEEDS_START_UP, {SYS_mincore, {AT, AT, AT}}},
    };
    for (size_t i = 0; i < sizeof table / sizeof *table && table[i].needs <= needs; i++) {
        if (!passes(&table[i].call, needs == LS_NEEDS_START_UP))
            return false;
    }
    return true;
}

/* The code is in place at the end of `instructions`, unless there was no room. Then every call is left out.
 */
static void add(uint32_t length, pthread_t thread)
{
    if (n_filters == LS_SECCOMP_MOST_FILTERS)
        return;
    bool fits =
        n_filters + 1 < LS_SECCOMP_MOST_FILTERS && n_instructions + length < LS_SECCOMP_MOST_INSTRUCTIONS;
    filters[n_filters] =
        fits ? (Filter){instructions + n_instructions, length, thread} : (Filter){&kill_all, 1};
    n_instructions += fits ? length : 0;
    n_filters++;
    ls_test_syscall = test_syscall;
}

void ls_seccomp_begin_adding(const struct sock_fprog *program, bool is_for_all_threads)
{
    while (atomic_flag_test_and_set(&is_adding))
        continue;
    n_filters_before = n_filters;
    if (n_instructions + program->len < LS_SECCOMP_MOST_INSTRUCTIONS)
        memcpy(instructions + n_instructions, program->filter, program->len * sizeof *instructions);
    /* The other threads then get this thread's earlier filters too. */
    for (uint32_t i = 0; is_for_all_threads && i < n_filters; i++)
        filters[i].thread = 0;
    add(program->len, is_for_all_threads ? 0 : pthread_self());
}

void ls_seccomp_end_adding(bool was_installed)
{
    if (!was_installed && n_filters > n_filters_before) {
        const Filter *last = &filters[--n_filters];
        n_instructions -= last->code == &kill_all ? 0 : last->length;
    }
    atomic_flag_clear(&is_adding);
}

void ls_seccomp_after_fork(void)
{
    atomic_flag_clear(&is_adding);
}

void ls_seccomp_note_thread(void)
{
    if (n_older_filters == UINT32_MAX)
        n_older_filters = n_filters;
}

/* Each half of a byte is a letter from a to p. */
void ls_seccomp_write(char text[LS_SECCOMP_TEXT_SIZE])
{
    for (uint32_t i = 0; i < n_filters; i++) {
        const uint8_t *bytes = (const uint8_t *)filters[i].code;
        *text++ = ',';
        for (size_t j = 0; filters[i].code != &kill_all && j < filters[i].length * sizeof *instructions;
             j++) {
            *text++ = (char)('a' + bytes[j] / 16);
            *text++ = (char)('a' + bytes[j] % 16);
        }
    }
    *text = '\0';
}

/* An empty filter kills. */
void ls_seccomp_read(const char *text)
{
    for (size_t n_letters; *text++ == ','; text += n_letters) {
        n_letters = strcspn(text, ",");
        size_t length = n_letters / 2 / sizeof *instructions;
        uint8_t *bytes = (uint8_t *)(instructions + n_instructions);
        for (size_t i = 0; n_instructions + length < LS_SECCOMP_MOST_INSTRUCTIONS && i < n_letters / 2; i++)
            bytes[i] = (uint8_t)((text[2 * i] - 'a') * 16 + text[2 * i + 1] - 'a');
        add(length, 0);
    }
}
