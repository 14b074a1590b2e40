#include "transport/connection.h"

#include "hooks/real.h"
#include "seccomp.h"
#include "transport/greeting.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { WAIT_SLICE_MS = 100 };

LsConnection ls_connection;
LS_THREAD_LOCAL uint32_t ls_fork_number;

/* These outlive a fork. */
static _Atomic uint32_t last_generation;
static uint32_t n_attachments;
static uint32_t process_id; /* of this process, or of the nearest ancestor that was recorded */
static bool was_inert;
static bool is_cut_off;       /* inert, though the app wants to know what it starts */
static LsHeader *last_header; /* in a new child, its parent's */

static int offered_file = -1;
static void (*withdraw)(void);

/* Otherwise each later child would wait as long again for a paused app. */
static void abandon_silent_app(void)
{
    if (last_header) {
        last_header->trouble = LS_TROUBLE_APP_SILENT;
        last_header->recording = false;
    }
}

bool ls_connection_should_preload(LsGreetingKind kind, const char *file, const char *search_path)
{
    if (!is_cut_off && (was_inert || (ls_connection.state == LS_RECORDING && !ls_connection_is_wanted())))
        return false;
    LsAnswer answer = is_cut_off ? LS_ANSWER_UNREACHABLE : ls_greet_for_program(kind, file, search_path);
    /* After chroot or a change of user, the loader would complain on the program's stderr. */
    if (answer == LS_ANSWER_YES && ls_syscall(SYS_faccessat, AT_FDCWD, ls_real.helper.map->l_name, R_OK) != 0)
        answer = LS_ANSWER_UNREACHABLE;
    if (answer == LS_ANSWER_UNREACHABLE)
        ls_greeting_note_missed(kind, process_id, file, search_path);
    if (answer == LS_ANSWER_SILENCE)
        abandon_silent_app();
    return answer == LS_ANSWER_YES;
}

static LsHeader *map_header(LsGreetingKind kind, void (*meanwhile)(void))
{
    LsHeader *header;
    LsAnswer answer = ls_greet_for_header(kind, process_id, meanwhile, &header);
    is_cut_off = answer == LS_ANSWER_UNREACHABLE;
    if (is_cut_off)
        ls_greeting_note_missed(LS_GREETING_FORKED, process_id, "", "");
    if (answer == LS_ANSWER_SILENCE)
        abandon_silent_app();
    return header;
}

static bool wipe_on_fork(void)
{
    return ls_syscall(SYS_madvise, &ls_connection, sizeof ls_connection, MADV_WIPEONFORK) == 0;
}

static LsHeader *greet(void (*meanwhile)(void))
{
    if (n_attachments == 0) {
        ls_greeting_prepare();
        was_inert = !wipe_on_fork();
    }
    LsHeader *header =
        was_inert ? NULL : map_header(n_attachments ? LS_GREETING_FORKED : LS_GREETING_STARTED, meanwhile);
    if (last_header)
        ls_cover(last_header, LS_PAGE_SIZE);
    return last_header = header;
}

static void add_file_part(uintptr_t address, size_t size)
{
    ls_syscall(SYS_madvise, address, size, MADV_DONTFORK);
    if (ls_connection.n_file_parts < LS_MOST_FILE_PARTS) {
        ls_connection.file_parts[ls_connection.n_file_parts] = (LsRange){address, address + size};
        ls_connection.n_file_parts++;
    }
}

void ls_connection_offer(int file, void (*on_end)(void))
{
    while (ls_connection.n_file_parts) {
        LsRange part = ls_connection.file_parts[--ls_connection.n_file_parts];
        ls_syscall(SYS_munmap, part.start, part.end - part.start);
    }
    offered_file = file;
    withdraw = on_end;
    /* As in a forked child, the number is above 1, since there are older blocks. */
    n_attachments = n_attachments ?: 1;
    ls_connection.first_number = ls_connection.first_number ?: n_attachments + 1;
    ls_connection.header = NULL;
    ls_connection.n_slots = 0;
    ls_connection.n_spare_slots = 0;
    ls_connection.ending_thread = 0;
    ls_connection.state = LS_UNATTACHED;
}

/* NULL in a forked child, which was offered nothing. */
static LsHeader *take_offer(void)
{
    int file = offered_file;
    offered_file = -1;
    long address = file >= 0 && wipe_on_fork()
                       ? ls_syscall(SYS_mmap, 0, LS_PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file)
                       : -EBADF;
    if (ls_syscall_failed(address))
        return NULL;
    add_file_part(address, LS_PAGE_SIZE);
    return (LsHeader *)address;
}

void ls_connection_attach(LsLayout (*describe_layout)(void), void (*meanwhile)(void))
{
    if (n_attachments == 0 && !environ)
        return;
    LsHeader *header = ls_is_attached ? take_offer() : greet(meanwhile);
    ls_connection.number = ++n_attachments;
    if (!header) {
        ls_connection_give_up(LS_TROUBLE_NONE);
        return;
    }
    header->layout = describe_layout();
    header->fork_number = ls_fork_number;
    ls_fork_number = 0;
    ls_connection.pid = (int)ls_syscall(SYS_getpid);
    ls_connection.header = header;
    ls_connection.next_slot = (LsSlot *)((char *)header + LS_PAGE_SIZE);
    ls_connection.settings = header->settings;
    process_id = ls_connection.settings.process_id;
    ls_connection.state = LS_RECORDING;
    ls_connection_next_generation();
}

bool ls_connection_is_ours(void)
{
    return ls_connection.state == LS_RECORDING && ls_connection.pid == ls_syscall(SYS_getpid);
}

bool ls_connection_is_wanted(void)
{
    if (ls_connection.state == LS_RECORDING && !ls_header_is_recording(ls_connection.header))
        ls_connection_give_up(LS_TROUBLE_NONE);
    return ls_connection.state == LS_RECORDING;
}

void ls_connection_next_generation(void)
{
    ls_connection.generation = ++last_generation;
}

/* The process may run for weeks yet, so it lets go of the memory file. A thread that is still in a hook
 * writes to private memory instead. */
static void leave(void)
{
    ls_connection.is_leaving = true;
    withdraw();
    for (uint32_t i = 0; i < ls_connection.n_file_parts; i++) {
        LsRange part = ls_connection.file_parts[i];
        ls_cover((void *)part.start, part.end - part.start);
    }
    ls_connection.is_leaving = false;
}

void ls_connection_give_up(LsTrouble trouble)
{
    if (ls_seccomp_has_refused() && (trouble == LS_TROUBLE_NO_MEMORY || trouble == LS_TROUBLE_NO_TIMER))
        trouble = LS_TROUBLE_SECCOMP;
    LsConnectionState before = atomic_exchange(&ls_connection.state, LS_INERT);
    if (before == LS_RECORDING && trouble != LS_TROUBLE_NONE) {
        ls_connection.header->trouble = trouble;
        is_cut_off = trouble == LS_TROUBLE_SECCOMP;
    }
    was_inert = true;
    ls_connection_next_generation();
    if (withdraw && before != LS_INERT)
        leave();
}

static bool map_slots(uint32_t count)
{
    size_t size = LS_PAGE_SIZE + count * sizeof(LsSlot);
    /* With an old size of 0, mremap maps the same file again from that page on, and needs no descriptor. */
    long address =
        ls_syscall(SYS_mremap, (char *)ls_connection.next_slot - LS_PAGE_SIZE, 0, size, MREMAP_MAYMOVE);
    if (ls_syscall_failed(address))
        return false;
    add_file_part(address, size);
    ls_connection.next_slot = (LsSlot *)(address + LS_PAGE_SIZE);
    ls_connection.n_spare_slots = count;
    return true;
}

LsSlot *ls_connection_take_slot(void)
{
    if (ls_connection.n_slots >= ls_connection.settings.max_slots) {
        ls_connection_give_up(LS_TROUBLE_NO_SLOT);
        return NULL;
    }
    if (!ls_connection.n_spare_slots && !map_slots(1 + ls_pool_growth(ls_connection.n_slots)) &&
        !map_slots(1))
        return NULL;
    ls_connection.n_spare_slots--;
    ls_connection.header->n_slots++;
    ls_connection.n_slots++;
    return ls_connection.next_slot++;
}

void ls_connection_ring_doorbell(LsHeader *header)
{
    header->doorbell++;
    if (header->app_asleep)
        ls_futex_wake(&header->doorbell);
}

static bool app_is_gone(void)
{
    const LsSettings *settings = &ls_connection.settings;
    return ls_connection.header->app_life & FUTEX_OWNER_DIED ||
           (settings->app_pid && ls_syscall(SYS_tgkill, settings->app_pid, settings->app_tid, 0) == -ESRCH);
}

static long monotonic_ms(void)
{
    struct timespec now = {0};
    ls_syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

bool ls_connection_wait(LsHeader *header, _Atomic uint32_t *word, uint32_t value)
{
    /* A child of fork, in a hook that it entered as its parent. */
    if (header != ls_connection.header)
        return false;
    uint32_t heartbeat = header->heartbeat;
    long silence_ms = 0;
    LsWait wait = {ls_connection.settings.app_pid};
    while (*word == value && ls_header_is_recording(header) && ls_connection.state == LS_RECORDING) {
        long before = monotonic_ms();
        long waited = ls_futex_wait(word, value, WAIT_SLICE_MS) ? monotonic_ms() - before : WAIT_SLICE_MS;
        /* Time that we spent stopped together with the app, as after Ctrl-Z, is not its silence. */
        silence_ms += waited < WAIT_SLICE_MS ? waited : WAIT_SLICE_MS;
        uint32_t n_slots = ls_connection.n_slots;
        if (header->n_slots < n_slots) {
            ls_connection_give_up(LS_TROUBLE_OVERWRITTEN);
        } else if (header->heartbeat != heartbeat) {
            heartbeat = header->heartbeat;
            silence_ms = 0;
            wait = (LsWait){wait.app_pid};
        } else if ((silence_ms >= WAIT_SLICE_MS && app_is_gone()) ||
                   (silence_ms / 1000 > wait.seconds && !ls_should_wait_longer(&wait))) {
            ls_connection_give_up(LS_TROUBLE_APP_SILENT);
        }
    }
    return ls_connection_is_wanted();
}
