#include "transport/connection.h"

#include "hooks/real.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

enum { WAIT_SLICE_MS = 100 };

LsConnection ls_connection;

/* These outlive a fork. */
static char variable[sizeof LS_SOCKET_VARIABLE + 64];
static _Atomic uint32_t last_generation;
static uint32_t n_attachments;
static bool was_inert;
static LsHeader *last_header; /* in a new child, its parent's: the only way to say that it cannot connect */

typedef enum { ANSWER_NO, ANSWER_YES, ANSWER_UNREACHABLE } Answer;

static void remember_variable(void)
{
    /* Not getenv: bash replaces it with one that is not ready this early. */
    for (char **entry = environ; *entry; entry++) {
        size_t size = strlen(*entry) + 1;
        if (strncmp(*entry, LS_SOCKET_VARIABLE "=", sizeof LS_SOCKET_VARIABLE) == 0 &&
            size <= sizeof variable)
            memcpy(variable, *entry, size);
    }
}

const char *ls_connection_variable(void)
{
    return variable[0] ? variable : NULL;
}

/* Once the app is gone, anyone may take its socket's name. */
static bool is_trusted(int socket)
{
    struct ucred peer = {.uid = -1};
    socklen_t size = sizeof peer;
    ls_syscall(SYS_getsockopt, socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return peer.uid == 0 || peer.uid == ls_syscall(SYS_getuid) || peer.uid == ls_syscall(SYS_geteuid);
}

/* Returns a socket, or minus an error number. */
static int connect_to_app(void)
{
    const char *name = variable + sizeof LS_SOCKET_VARIABLE;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(name);
    memcpy(address.sun_path + 1, name, length);
    int socket = (int)ls_syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC);
    if (socket < 0)
        return socket;
    struct timeval patience = {.tv_sec = LS_PATIENCE_SECONDS};
    ls_syscall(SYS_setsockopt, socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    long result;
    do
        result =
            ls_syscall(SYS_connect, socket, &address, offsetof(struct sockaddr_un, sun_path) + 1 + length);
    while (result == -EINTR);
    if (result == 0 && is_trusted(socket))
        return socket;
    ls_syscall(SYS_close, socket);
    return result ? (int)result : -EPERM;
}

static struct iovec text_part(const char *text)
{
    return (struct iovec){(void *)text, strnlen(text, LS_PAGE_SIZE - 1)};
}

/* Otherwise each later child would wait as long again for a paused app. */
static Answer abandon_silent_app(void)
{
    if (last_header) {
        last_header->trouble = LS_TROUBLE_APP_SILENT;
        last_header->recording = false;
    }
    return ANSWER_NO;
}

/* `file`, if not NULL, gets the descriptor that came with the answer. */
static Answer greet(LsGreetingKind kind, const char *first_text, const char *second_text, int *file)
{
    int socket = variable[0] ? connect_to_app() : -ENOENT;
    if (socket < 0)
        return socket == -EAGAIN ? abandon_silent_app() : ANSWER_UNREACHABLE;
    /* In parts, as a whole LsGreeting is too much for a small stack. */
    uint32_t start[] = {LS_PROTOCOL_VERSION, kind, ls_syscall(SYS_getpid)};
    _Static_assert(sizeof start == offsetof(LsGreeting, text), "the text follows directly");
    struct iovec parts[] = {
        {start, sizeof start}, text_part(first_text), {(void *)"", 1}, text_part(second_text)};
    ls_syscall(SYS_sendmsg, socket, &((struct msghdr){.msg_iov = parts, .msg_iovlen = 4}), MSG_NOSIGNAL);

    char yes = 0;
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
    struct msghdr answer = {.msg_iov = &(struct iovec){&yes, 1},
                            .msg_iovlen = 1,
                            .msg_control = control,
                            .msg_controllen = file ? sizeof control : 0};
    /* The kernel leaves the remaining time in `patience`, so the program's timers cannot prolong the wait. */
    struct timespec patience = {.tv_sec = LS_PATIENCE_SECONDS};
    while (ls_syscall(SYS_ppoll, &((struct pollfd){socket, POLLIN}), 1, &patience) == -EINTR)
        continue;
    long size = ls_syscall(SYS_recvmsg, socket, &answer, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
    ls_syscall(SYS_close, socket);
    if (size == -EAGAIN)
        return abandon_silent_app();
    if (size <= 0 || (file && yes && ((struct cmsghdr *)control)->cmsg_type != SCM_RIGHTS))
        return ANSWER_UNREACHABLE;
    if (file && yes)
        memcpy(file, CMSG_DATA((struct cmsghdr *)control), sizeof *file);
    return yes ? ANSWER_YES : ANSWER_NO;
}

bool ls_connection_should_preload(LsGreetingKind kind, const char *file, const char *search_path)
{
    if (was_inert || (ls_connection.state == LS_RECORDING && !ls_connection_is_wanted()))
        return false;
    Answer answer = greet(kind, file, search_path, NULL);
    /* After chroot or a change of user, the loader would complain on the program's stderr. */
    if (answer == ANSWER_YES && ls_syscall(SYS_access, ls_real.helper.map->l_name, R_OK) != 0)
        answer = ANSWER_UNREACHABLE;
    if (answer == ANSWER_UNREACHABLE && last_header)
        strncpy(last_header->lost_program, file[0] ? file : search_path,
                sizeof last_header->lost_program - 1);
    return answer == ANSWER_YES;
}

static LsHeader *map_header(LsGreetingKind kind)
{
    int file = -1;
    Answer answer = greet(kind, "", "", &file);
    if (answer == ANSWER_NO)
        return NULL;
    long address = ls_syscall(SYS_mmap, 0, LS_PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    ls_syscall(SYS_close, file);
    if (ls_syscall_failed(address) && last_header)
        last_header->lost_fork = true;
    return ls_syscall_failed(address) ? NULL : (LsHeader *)address;
}

void ls_connection_attach(void)
{
    if (n_attachments == 0) {
        if (!environ)
            return;
        remember_variable();
        was_inert = ls_syscall(SYS_madvise, &ls_connection, sizeof ls_connection, MADV_WIPEONFORK) != 0;
    }
    LsHeader *header =
        was_inert ? NULL : map_header(n_attachments ? LS_GREETING_FORKED : LS_GREETING_STARTED);
    if (last_header)
        ls_cover(last_header, LS_PAGE_SIZE);
    last_header = header;
    ls_connection.number = ++n_attachments;
    if (!header) {
        ls_connection_give_up(LS_TROUBLE_NONE);
        return;
    }
    header->layout = ls_real_layout();
    ls_connection.pid = (int)ls_syscall(SYS_getpid);
    ls_connection.header = header;
    ls_connection.next_slot = (LsSlot *)((char *)header + LS_PAGE_SIZE);
    ls_connection.settings = header->settings;
    ls_connection.state = LS_RECORDING;
    ls_connection_next_generation();
}

bool ls_connection_is_ours(void)
{
    return ls_connection.state == LS_RECORDING && ls_connection.pid == ls_syscall(SYS_getpid);
}

bool ls_connection_is_wanted(void)
{
    if (ls_connection.state == LS_RECORDING && !ls_connection.header->recording)
        ls_connection_give_up(LS_TROUBLE_NONE);
    return ls_connection.state == LS_RECORDING;
}

void ls_connection_next_generation(void)
{
    ls_connection.generation = ++last_generation;
}

void ls_connection_give_up(LsTrouble trouble)
{
    if (atomic_exchange(&ls_connection.state, LS_INERT) == LS_RECORDING && trouble != LS_TROUBLE_NONE)
        ls_connection.header->trouble = trouble;
    was_inert = true;
    ls_connection_next_generation();
}

static bool map_slots(uint32_t count)
{
    size_t size = LS_PAGE_SIZE + count * sizeof(LsSlot);
    /* With an old size of 0, mremap maps the same file again from that page on, and needs no descriptor. */
    long address =
        ls_syscall(SYS_mremap, (char *)ls_connection.next_slot - LS_PAGE_SIZE, 0, size, MREMAP_MAYMOVE);
    if (ls_syscall_failed(address))
        return false;
    ls_syscall(SYS_madvise, address, size, MADV_DONTFORK);
    ls_connection.next_slot = (LsSlot *)(address + LS_PAGE_SIZE);
    ls_connection.n_spare_slots = count;
    return true;
}

LsSlot *ls_connection_take_slot(void)
{
    if (ls_connection.n_slots >= LS_MAX_SLOTS ||
        !(ls_connection.n_spare_slots || map_slots(1 + ls_pool_growth(ls_connection.n_slots)) ||
          map_slots(1)))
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
    return settings->app_pid && ls_syscall(SYS_tgkill, settings->app_pid, settings->app_tid, 0) == -ESRCH;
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
    while (*word == value && header->recording && ls_connection.state == LS_RECORDING) {
        long before = monotonic_ms();
        ls_futex_wait(word, value, WAIT_SLICE_MS);
        long waited = monotonic_ms() - before;
        /* Time that we spent stopped together with the app, as after Ctrl-Z, is not its silence. */
        silence_ms += waited < WAIT_SLICE_MS ? waited : WAIT_SLICE_MS;
        uint32_t n_slots = ls_connection.n_slots;
        if (header->n_slots < n_slots) {
            ls_connection_give_up(LS_TROUBLE_OVERWRITTEN);
        } else if (header->heartbeat != heartbeat) {
            heartbeat = header->heartbeat;
            silence_ms = 0;
        } else if (silence_ms >= LS_PATIENCE_SECONDS * 1000L ||
                   (silence_ms >= WAIT_SLICE_MS && app_is_gone())) {
            ls_connection_give_up(LS_TROUBLE_APP_SILENT);
        }
    }
    return ls_connection_is_wanted();
}
