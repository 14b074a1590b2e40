/* Has much memory freed, sets a limit that leaves room only if that memory is really free, and then makes the
 * call that the argument names. With "mlockall", the limit is on locked memory and comes first. */
#include "common.h"

#include <linux/capability.h>
#include <malloc.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum { MEGABYTE = 1 << 20, WANTED = 4 * MEGABYTE };

static size_t mapped_bytes(void)
{
    char text[100] = "";
    int file = open("/proc/self/statm", O_RDONLY);
    assert(read(file, text, sizeof text - 1) > 0 && close(file) == 0);
    return strtoul(text, NULL, 10) * getpagesize();
}

static sem_t may_free, has_freed;

/* The blocks are in another thread's hands than the one that needs the room. */
static void *free_much(void *unused)
{
    free(malloc(1));
    sem_post(&has_freed);
    sem_wait(&may_free);
    void *blocks[14];
    for (int i = 0; i < 14; i++)
        blocks[i] = malloc(1000000);
    for (int i = 0; i < 14; i++)
        free(blocks[i]);
    sem_post(&has_freed);
    pause();
    return NULL;
}

static void *do_nothing(void *unused)
{
    return NULL;
}

static bool succeeds(const char *call)
{
    static void *volatile kept;
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    if (is(call, "malloc"))
        return (kept = malloc(WANTED));
    if (is(call, "calloc"))
        return (kept = calloc(1, WANTED));
    if (is(call, "realloc"))
        return (kept = realloc(kept, WANTED));
    if (is(call, "posix_memalign"))
        return posix_memalign((void **)&kept, 64, WANTED) == 0;
    if (is(call, "mmap"))
        return mmap(NULL, WANTED, PROT_READ | PROT_WRITE, flags, -1, 0) != MAP_FAILED;
    if (is(call, "sbrk"))
        return sbrk(WANTED) != (void *)-1;
    if (is(call, "brk"))
        return brk((char *)sbrk(0) + WANTED) == 0;
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WANTED);
    return pthread_create(&thread, &attributes, do_nothing, NULL) == 0 && pthread_join(thread, NULL) == 0;
}

static void churn_while_locked(void)
{
    /* Root would be exempt from the limit. */
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct capabilities[2];
    assert(syscall(SYS_capget, &header, capabilities) == 0);
    capabilities[0].effective &= ~CAP_TO_MASK(CAP_IPC_LOCK);
    assert(syscall(SYS_capset, &header, capabilities) == 0);
    struct rlimit limit;
    getrlimit(RLIMIT_MEMLOCK, &limit);
    limit.rlim_cur = limit.rlim_max < MEGABYTE ? limit.rlim_max : MEGABYTE;
    assert(setrlimit(RLIMIT_MEMLOCK, &limit) == 0 && mlockall(MCL_FUTURE) == 0);

    /* Small blocks that stay would keep the heap from ever shrinking again. */
    static void *volatile kept[300];
    for (int i = 0; i < 300000; i++) {
        void *block = malloc(i % 1000 ? 100 : 20000);
        assert(block);
        if (i % 1000 == 0) {
            kept[i / 1000] = malloc(24);
            assert(kept[i / 1000]);
        }
        free(block);
    }
    assert(mmap(NULL, limit.rlim_cur / 2, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    munlockall();
}

int main(int argc, char **argv)
{
    if (is(argv[1], "mlockall")) {
        churn_while_locked();
    } else {
        mallopt(M_MMAP_THRESHOLD, 128 << 10);
        mallopt(M_ARENA_MAX, 1);
        start_thread(free_much, NULL);
        sem_wait(&has_freed);
        struct rlimit limit = {mapped_bytes() + 3 * WANTED, RLIM_INFINITY};
        sem_post(&may_free);
        sem_wait(&has_freed);
        assert(setrlimit(RLIMIT_AS, &limit) == 0 && succeeds(argv[1]));
    }
    lose(LOST_BYTES);
}
