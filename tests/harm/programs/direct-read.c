/* A large program is checked while a thread waits in a read that goes straight into its pages, and again
 * once the file is closed. The main thread is its FUSE server, and the mount is in no folder.
 *
 * With "hidden", the file is only in the descriptors of the thread that is copied, so the copy hangs. */
#include "common.h"

#include <linux/fuse.h>
#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum { HEAP_BYTES = 20 << 20 };

static int device, file;
static void *volatile heap;

static int mount_file(void)
{
    int system = fsopen("fuse", 0);
    const struct {
        const char *name, *format;
        int value;
    } options[] = {{"fd", "%d", device},
                   {"rootmode", "%o", S_IFREG},
                   {"user_id", "%d", getuid()},
                   {"group_id", "%d", getgid()}};
    for (int i = 0; i < 4; i++) {
        char value[20];
        snprintf(value, sizeof value, options[i].format, options[i].value);
        fsconfig(system, FSCONFIG_SET_STRING, options[i].name, value, 0);
    }
    return fsconfig(system, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0 ? fsmount(system, 0, 0) : -1;
}

static void *read_file(void *mount)
{
    char path[40], text[4];
    snprintf(path, sizeof path, "/proc/self/fd/%d", *(int *)mount);
    file = open(path, O_RDONLY);
    assert(read(file, text, sizeof text) == sizeof text && is(text, "abc"));
    return NULL;
}

static uint64_t await_request(uint32_t opcode)
{
    static struct fuse_in_header request[FUSE_MIN_READ_BUFFER];
    assert(read(device, request, sizeof request) > 0 && request->opcode == opcode);
    return request->unique;
}

static void reply(uint64_t request, void *answer, size_t size)
{
    struct fuse_out_header header = {sizeof header + size, 0, request};
    assert(writev(device, (struct iovec[]){{&header, sizeof header}, {answer, size}}, 2) > 0);
}

static int signals[2];

static int is_main_waiting(void)
{
    char call[16] = "";
    int descriptor = open("/proc/self/syscall", O_RDONLY);
    assert(read(descriptor, call, sizeof call - 1) > 0 && close(descriptor) == 0);
    return atoi(call) == SYS_epoll_pwait;
}

static void *check_with_own_files(void *mount)
{
    char path[40];
    snprintf(path, sizeof path, "/proc/thread-self/fd/%d", *(int *)mount);
    assert(unshare(CLONE_FILES) == 0);
    int own = open(path, O_RDONLY);
    while (!is_main_waiting())
        usleep(1000);
    assert(own >= 0 && leakscope_check_now() == 0 && write(signals[1], "", 1) == 1);
    close(own);
    return NULL;
}

static void hang_copy(int mount)
{
    assert(pipe(signals) == 0);
    pthread_t checker = start_thread(check_with_own_files, &mount);
    reply(await_request(FUSE_OPEN), &(struct fuse_open_out){0}, sizeof(struct fuse_open_out));
    close(mount);
    /* This thread is left asleep, so the other makes the copy. */
    int epoll = epoll_create1(0);
    struct epoll_event event = {EPOLLIN};
    epoll_ctl(epoll, EPOLL_CTL_ADD, signals[0], &event);
    assert(epoll_pwait(epoll, &event, 1, 1000000, NULL) == 1);
    /* The copy's and the checker's. */
    for (int n_flushes = 0; n_flushes < 2;) {
        static struct fuse_in_header request[FUSE_MIN_READ_BUFFER];
        assert(read(device, request, sizeof request) > 0);
        if (request->opcode == FUSE_FLUSH) {
            reply(request->unique, NULL, 0);
            n_flushes++;
        }
    }
    end_thread(checker);
}

int main(int argc, char **argv)
{
    device = open("/dev/fuse", O_RDWR);
    int mount = mount_file();
    if (mount < 0) {
        say("unmountable");
        return 0;
    }
    heap = memset(malloc(HEAP_BYTES), 1, HEAP_BYTES);
    struct fuse_init_out version = {FUSE_KERNEL_VERSION, FUSE_KERNEL_MINOR_VERSION};
    reply(await_request(FUSE_INIT), &version, sizeof version);
    if (argc > 1) {
        hang_copy(mount);
        lose(LOST_BYTES);
        return 0;
    }
    pthread_t reader = start_thread(read_file, &mount);
    struct fuse_open_out opened = {.open_flags = FOPEN_DIRECT_IO};
    reply(await_request(FUSE_OPEN), &opened, sizeof opened);
    /* Once its request is taken, the reader cannot even be killed until it has the answer. */
    assert(poll(&(struct pollfd){device, POLLIN}, 1, -1) == 1 && leakscope_check_now() == 0);
    reply(await_request(FUSE_READ), "abc", 4);
    end_thread(reader);
    close(device);
    close(file);
    close(mount);
    assert(leakscope_check_now() == 0);
    lose(LOST_BYTES);
}
