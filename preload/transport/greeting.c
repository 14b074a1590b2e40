#include "transport/greeting.h"

#include "seccomp.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { LONGEST_NAME = 64, LONGEST_WAIT_SECONDS = 300 };

/* These outlive a fork. */
static char variable[sizeof LS_SOCKET_VARIABLE + LONGEST_NAME + LS_SECCOMP_TEXT_SIZE];
static char *const name = variable + sizeof LS_SOCKET_VARIABLE;
static size_t name_length;
static LsMissedList *missed;
LsSharedRule *ls_shared_rules;

void ls_greeting_prepare(void)
{
    /* Not getenv: bash replaces it with one that is not ready this early. */
    for (char **entry = environ; *entry && !variable[0]; entry++) {
        if (strncmp(*entry, LS_SOCKET_VARIABLE "=", sizeof LS_SOCKET_VARIABLE) != 0)
            continue;
        const char *value = *entry + sizeof LS_SOCKET_VARIABLE;
        name_length = strcspn(value, ",");
        if (name_length <= LONGEST_NAME) {
            memcpy(variable, *entry, sizeof LS_SOCKET_VARIABLE + name_length);
            ls_seccomp_read(value + name_length);
            ls_greeting_hand_on_filters();
        }
    }
}

const char *ls_greeting_variable(void)
{
    return variable[0] ? variable : NULL;
}

bool ls_greeting_names_our_app(const char *value)
{
    return strcspn(value, ",") == name_length && memcmp(value, name, name_length) == 0;
}

void ls_greeting_hand_on_filters(void)
{
    ls_seccomp_write(name + name_length);
}

/* Once the app is gone, anyone may take its socket's name. */
static bool is_trusted(int socket, int *app_pid)
{
    struct ucred peer = {.uid = -1};
    socklen_t size = sizeof peer;
    ls_syscall(SYS_getsockopt, socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    *app_pid = peer.pid;
    return peer.uid == 0 || peer.uid == ls_syscall(SYS_getuid) || peer.uid == ls_syscall(SYS_geteuid);
}

static int connect_to(int socket, bool is_abstract)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path + is_abstract, name, name_length);
    long result;
    do
        result = ls_syscall(SYS_connect, socket, &address,
                            offsetof(struct sockaddr_un, sun_path) + 1 + name_length);
    while (result == -EINTR);
    return (int)result;
}

/* Returns a socket, or minus an error number. */
static int connect_to_app(int *app_pid)
{
    int socket = (int)ls_syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC);
    if (socket < 0)
        return socket;
    struct timeval patience = {.tv_sec = LS_PATIENCE_SECONDS};
    ls_syscall(SYS_setsockopt, socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    int result = connect_to(socket, true);
    if (result == -ECONNREFUSED)
        result = connect_to(socket, false);
    if (result == 0 && is_trusted(socket, app_pid))
        return socket;
    ls_syscall(SYS_close, socket);
    return result ? result : -EPERM;
}

bool ls_should_wait_longer(LsWait *wait)
{
    struct timespec used = {0};
    if (wait->app_pid)
        ls_syscall(SYS_clock_gettime, ~wait->app_pid * 8 + 2, &used); /* as clock_getcpuclockid gives it */
    long cpu_ns = used.tv_sec * 1000000000 + used.tv_nsec;
    if (cpu_ns != wait->app_cpu_ns)
        wait->idle_seconds = 0;
    wait->app_cpu_ns = cpu_ns;
    int patience = ls_is_attached ? LS_ATTACHED_PATIENCE_SECONDS : LS_PATIENCE_SECONDS;
    return ++wait->idle_seconds < patience && ++wait->seconds < LONGEST_WAIT_SECONDS;
}

/* Returns false after a second without input. */
static bool await_input(int socket)
{
    /* The kernel leaves the remaining time here, so the program's timers cannot prolong the wait. */
    struct timespec left = {.tv_sec = 1};
    long result;
    do
        result = ls_syscall(SYS_ppoll, &((struct pollfd){socket, POLLIN}), 1, &left);
    while (result == -EINTR);
    return result != 0;
}

static struct iovec text_part(const char *text)
{
    return (struct iovec){(void *)text, strnlen(text, LS_SMALLEST_PAGE - 1)};
}

/* `files`, if not NULL, gets the descriptors that came with the answer. */
static LsAnswer greet(LsGreetingKind kind, uint32_t sender, const char *first_text, const char *second_text,
                      void (*meanwhile)(void), int files[LS_ANSWER_FILES])
{
    bool is_permitted =
        ls_seccomp_permits(kind == LS_GREETING_FORKED ? LS_NEEDS_GREETING : LS_NEEDS_START_UP);
    LsWait wait = {0};
    int socket = variable[0] && is_permitted ? connect_to_app(&wait.app_pid) : -ENOENT;
    if (socket < 0)
        return socket == -EAGAIN ? LS_ANSWER_SILENCE : LS_ANSWER_UNREACHABLE;
    /* In parts, as a whole LsGreeting is too much for a small stack. */
    uint32_t start[] = {LS_PROTOCOL_VERSION, kind, ls_syscall(SYS_getpid), sender};
    _Static_assert(sizeof start == offsetof(LsGreeting, text), "the text follows directly");
    struct iovec parts[] = {
        {start, sizeof start}, text_part(first_text), {(void *)"", 1}, text_part(second_text)};
    ls_syscall(SYS_sendmsg, socket, &((struct msghdr){.msg_iov = parts, .msg_iovlen = 4}), MSG_NOSIGNAL);
    if (meanwhile)
        meanwhile();

    char yes = 0;
    alignas(struct cmsghdr) char control[CMSG_SPACE(LS_ANSWER_FILES * sizeof(int))] = {0};
    struct msghdr answer = {.msg_iov = &(struct iovec){&yes, 1},
                            .msg_iovlen = 1,
                            .msg_control = control,
                            .msg_controllen = files ? sizeof control : 0};
    while (!await_input(socket) && ls_should_wait_longer(&wait))
        continue;
    long size = ls_syscall(SYS_recvmsg, socket, &answer, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
    ls_syscall(SYS_close, socket);
    if (size <= 0)
        return size == -EAGAIN ? LS_ANSWER_SILENCE : LS_ANSWER_UNREACHABLE;
    const struct cmsghdr *enclosure = (const struct cmsghdr *)control;
    if (files && enclosure->cmsg_type == SCM_RIGHTS)
        memcpy(files, CMSG_DATA(enclosure), enclosure->cmsg_len - CMSG_LEN(0));
    return yes ? LS_ANSWER_YES : LS_ANSWER_NO;
}

/* Closes the file. */
static void *map_shared(int file, size_t size)
{
    if (file < 0)
        return NULL;
    long address = ls_syscall(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    ls_syscall(SYS_close, file);
    return ls_syscall_failed(address) ? NULL : (void *)address;
}

/* NULL if the list is full. */
static LsMissedGreeting *claim_entry(LsGreetingKind kind, uint32_t sender, int pid)
{
    for (LsMissedGreeting *entry = missed->entries; entry < missed->entries + LS_MOST_MISSED; entry++) {
        uint32_t state = LS_MISSED_FREE;
        if (atomic_compare_exchange_strong(&entry->state, &state, LS_MISSED_CLAIMED)) {
            entry->kind = kind;
            entry->sender = sender;
            entry->pid = pid;
            return entry;
        }
    }
    return NULL;
}

static void publish(LsMissedGreeting *entry)
{
    entry->state = LS_MISSED_READY;
    missed->has_news = true;
}

/* The name is tested, since in another pid namespace that pid may be a stranger's. */
static int open_apps_file(int app_pid, int file)
{
    static const char wanted[] = "/memfd:" LS_MEMORY_FILE_NAME;
    char path[48], target[sizeof wanted] = "";
    snprintf(path, sizeof path, "/proc/%d/fd/%d", app_pid, file);
    ls_syscall(SYS_readlinkat, AT_FDCWD, path, target, sizeof target - 1);
    return strcmp(target, wanted) == 0 ? (int)ls_syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC) : -1;
}

/* For a forked child that can open files but not use sockets, as under some seccomp filters. */
static LsAnswer greet_through_list(uint32_t sender, int *file)
{
    char pid[16] = ""; /* not from getpid, which may count in another namespace */
    int app_pid = missed->app_pid, trial = open_apps_file(app_pid, missed->app_file);
    if (trial < 0)
        return LS_ANSWER_UNREACHABLE;
    ls_syscall(SYS_close, trial);
    LsMissedGreeting *entry = ls_syscall(SYS_readlinkat, AT_FDCWD, "/proc/self", pid, sizeof pid - 1) > 0
                                  ? claim_entry(LS_GREETING_FORKED, sender, (int)strtol(pid, NULL, 10))
                                  : NULL;
    if (!entry)
        return LS_ANSWER_UNREACHABLE;
    publish(entry);
    LsWait wait = {app_pid};
    while (entry->state == LS_MISSED_READY && missed->app_pid &&
           (ls_futex_wait(&entry->state, LS_MISSED_READY, 1000) || ls_should_wait_longer(&wait)))
        continue;
    if (entry->state != LS_MISSED_ANSWERED)
        return LS_ANSWER_SILENCE;
    int apps_file = entry->file;
    *file = apps_file < 0 ? -1 : open_apps_file(app_pid, apps_file);
    entry->state = LS_MISSED_FREE;
    missed->has_news = true;
    return apps_file < 0 ? LS_ANSWER_NO : LS_ANSWER_YES;
}

LsAnswer ls_greet_for_header(LsGreetingKind kind, uint32_t sender, void (*meanwhile)(void), LsHeader **header)
{
    int files[LS_ANSWER_FILES] = {-1, -1};
    LsAnswer answer = greet(kind, sender, "", "", meanwhile, files);
    if (answer == LS_ANSWER_UNREACHABLE && missed && ls_seccomp_permits(LS_NEEDS_RECORDING))
        answer = greet_through_list(sender, &files[0]);
    *header = map_shared(files[0], LS_PAGE_SIZE);
    LsRunFile *run = map_shared(files[1], sizeof *run);
    if (run) {
        missed = &run->missed;
        ls_shared_rules = run->rules;
    }
    return answer == LS_ANSWER_YES && !*header ? LS_ANSWER_UNREACHABLE : answer;
}

LsAnswer ls_greet_for_program(LsGreetingKind kind, const char *file, const char *search_path)
{
    return greet(kind, 0, file, search_path, NULL, NULL);
}

/* As execvp does, for the app cannot see this process's files. Gives the bare name if that fails. */
static void find_program(char path[LS_MISSED_PATH_SIZE], const char *file, const char *search_path)
{
    size_t file_size = strlen(file) + 1;
    const char *folder = strchr(file, '/') ? "" : search_path[0] ? search_path : "/bin:/usr/bin";
    for (size_t length; *folder; folder += length + (folder[length] != '\0')) {
        length = strcspn(folder, ":");
        if (length + 1 + file_size > LS_MISSED_PATH_SIZE)
            break;
        memcpy(stpcpy(mempcpy(path, folder, length), length ? "/" : ""), file, file_size);
        if (ls_syscall(SYS_faccessat, AT_FDCWD, path, X_OK) == 0)
            return;
    }
    strncpy(path, file[0] ? file : search_path, LS_MISSED_PATH_SIZE - 1);
}

void ls_greeting_note_missed(LsGreetingKind kind, uint32_t sender, const char *file, const char *search_path)
{
    if (!missed)
        return;
    LsMissedGreeting *entry = claim_entry(kind, sender, 0);
    if (!entry) {
        missed->has_overflowed = true;
        missed->has_news = true;
        return;
    }
    entry->is_filtered = !ls_seccomp_permits(LS_NEEDS_START_UP);
    if (kind != LS_GREETING_FORKED)
        find_program(entry->path, file, search_path);
    publish(entry);
}
