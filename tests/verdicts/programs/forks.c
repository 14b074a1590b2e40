/* A parent loses a block, builds a table and forks. Takes what the child does with the table, and the story
 * around that: a way to fork, or what else goes on. */
#include "common.h"

#include <linux/sched.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { N_ENTRIES = 100, ENTRY_SIZE = 1000, OLD_LEAK_SIZE = 333 };

static const char *action, *story;
static void **volatile table;
static sem_t has_block, may_end;
static atomic_bool is_over;

static bool does(const char *name)
{
    return strcmp(action, name) == 0;
}

static bool tells(const char *name)
{
    return strcmp(story, name) == 0;
}

OWN_FRAME static void lose_in_parent(void)
{
    use(malloc(OLD_LEAK_SIZE));
}

OWN_FRAME static void lose_in_child(void)
{
    use(malloc(ENTRY_SIZE));
}

OWN_FRAME static void make_table(void)
{
    table = (void **)calloc(N_ENTRIES, sizeof *table);
}

OWN_FRAME static void fill_table(void)
{
    for (int i = 0; i < N_ENTRIES; i++)
        table[i] = calloc(1, ENTRY_SIZE);
}

OWN_FRAME static void work(void)
{
    if (!does("drop-empty"))
        fill_table();
    if (does("free"))
        free((void *)table);
    if (!does("keep"))
        table = NULL;
}

static int run_child(void *unused)
{
    work();
    wipe_stack();
    _exit(0);
}

/* Far more than the parent has blocks, at addresses that the child uses too. */
OWN_FRAME static void churn(int count)
{
    for (int i = 0; i < count; i++)
        free(realloc(malloc(ENTRY_SIZE), 2 * ENTRY_SIZE + i % 100));
}

/* Each of its blocks is held in another way that a child does not inherit. */
static void *hold_blocks(void *unused)
{
    static __thread void *volatile in_tls;
    pthread_key_t key;
    REQUIRE(pthread_key_create(&key, free) == 0 && pthread_setspecific(key, make_block()) == 0);
    in_tls = make_block();
    void *local = make_block();
    wipe_stack();
    sem_post(&has_block);
    while (tells("busy-thread") && !is_over)
        churn(10);
    while (sem_wait(&may_end) != 0)
        continue;
    free(local);
    free(in_tls);
    return NULL;
}

static pid_t split(void)
{
    static char stack[256 * 1024] __attribute__((aligned(16)));
    if (tells("_Fork"))
        return _Fork();
    if (tells("clone"))
        return clone(run_child, stack + sizeof stack, SIGCHLD, NULL);
    if (tells("clone-syscall"))
        return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    return fork();
}

static void wait_for_child(pid_t child)
{
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static void *fork_and_wait(void *unused)
{
    int gate[2];
    REQUIRE(pipe(gate) == 0);
    pid_t child = split();
    if (child == 0) {
        close(gate[1]);
        REQUIRE(read(gate[0], gate, 1) == 0);
        pid_t grandchild = tells("grandchild") ? fork() : 0;
        if (grandchild == 0)
            run_child(NULL);
        wait_for_child(grandchild);
        _exit(0);
    }
    if (tells("orphan"))
        exit(0);
    if (tells("parent-goes-on")) {
        free((void *)table);
        table = NULL;
        churn(100000);
    }
    close(gate[1]);
    wait_for_child(child);
    return NULL;
}

static void *return_block(void *tid)
{
    *(volatile pid_t *)tid = gettid();
    return make_block();
}

/* Nine pointers are more than the registers hold, and the child's numbers then take over their slots. */
OWN_FRAME static void fork_with_many_locals(void)
{
    void *a = make_block(), *b = make_block(), *c = make_block(), *d = make_block(), *e = make_block();
    void *f = make_block(), *g = make_block(), *h = make_block(), *i = make_block();
    pid_t child = fork();
    if (child == 0) {
        long n0 = random(), n1 = random(), n2 = random(), n3 = random(), n4 = random();
        long n5 = random(), n6 = random(), n7 = random(), n8 = random(), n9 = random();
        REQUIRE(snprintf(NULL, 0, "%ld%ld%ld%ld%ld%ld%ld%ld%ld%ld", n0, n1, n2, n3, n4, n5, n6, n7, n8, n9));
        run_child(NULL);
    }
    wait_for_child(child);
    free(a), free(b), free(c), free(d), free(e), free(f), free(g), free(h), free(i);
}

OWN_FRAME static void overwrite_local_in_child(void)
{
    void *volatile local = make_block();
    pid_t child = fork();
    if (child == 0) {
        local = NULL;
        run_child(NULL);
    }
    wait_for_child(child);
    free(local);
}

/* The child lacks the page that points to one inherited block. */
OWN_FRAME static void take_page_from_child(int advice_before, int advice_after)
{
    size_t size = getpagesize();
    void **page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *page = make_block();
    wipe_stack();
    REQUIRE(madvise(page, size, advice_before) == 0);
    pid_t child = fork();
    if (child == 0) {
        madvise(page, size, advice_after);
        lose_in_child();
        run_child(NULL);
    }
    wait_for_child(child);
}

int main(int argc, char **argv)
{
    action = argv[1];
    story = argv[2];
    lose_in_parent();
    make_table();
    wipe_stack();
    if (tells("daemon")) {
        REQUIRE(daemon(1, 1) == 0);
        run_child(NULL);
    } else if (tells("daemon-after-thread") || tells("unjoined-thread")) {
        static volatile pid_t tid;
        void *result;
        pthread_t thread = start_thread(return_block, (void *)&tid);
        wait_for_end(&tid);
        if (tells("unjoined-thread"))
            fork_and_wait(NULL);
        pthread_join(thread, &result);
        free(result);
        if (tells("daemon-after-thread") && daemon(1, 1) == 0)
            run_child(NULL);
    } else if (tells("many-locals")) {
        fork_with_many_locals();
    } else if (tells("overwritten-local")) {
        overwrite_local_in_child();
    } else if (tells("discarded-page")) {
        take_page_from_child(MADV_NORMAL, MADV_DONTNEED);
    } else if (tells("wiped-page") || tells("unforked-page")) {
        take_page_from_child(tells("wiped-page") ? MADV_WIPEONFORK : MADV_DONTFORK, MADV_NORMAL);
    } else if (tells("in-thread")) {
        void *volatile local = make_block();
        pthread_join(start_thread(fork_and_wait, NULL), NULL);
        free(local);
    } else if (tells("idle-thread") || tells("busy-thread")) {
        pthread_t thread = start_thread(hold_blocks, NULL);
        while (sem_wait(&has_block) != 0)
            continue;
        fork_and_wait(NULL);
        is_over = true;
        sem_post(&may_end);
        pthread_join(thread, NULL);
    } else if (tells("unused-local")) {
        void *local = make_block();
        pid_t child = fork();
        if (child == 0 && does("return"))
            return 0;
        if (child == 0) {
#if defined(__x86_64__) && defined(__OPTIMIZE__)
            /* As a compiler may, on a path that has no more use for them. */
            __asm__ volatile("xor %%ebx, %%ebx; xor %%ebp, %%ebp; xor %%r12d, %%r12d" ::: "memory");
#endif
            run_child(NULL);
        }
        wait_for_child(child);
        free(local);
    } else {
        fork_and_wait(NULL);
    }
    return 0;
}
