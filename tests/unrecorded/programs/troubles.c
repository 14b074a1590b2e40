/* Gets into the state that argv[1] names. It loses nothing, unless it says so. */
#include "verdicts/programs/common.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum { N_SLOTS = 2000, N_THREADS = 3, TRANSFER_BYTES = 1 << 20 };

static void *volatile kept[N_THREADS + 1][N_SLOTS];
static int pipe_ends[2];

/* Small blocks pile up in the fast bins, and a large one then has malloc merge them. */
static void *churn(void *slots)
{
    void *volatile *slot = slots;
    for (unsigned seed = 1;;) {
        for (int i = 0; i < N_SLOTS; i++) {
            int choice = rand_r(&seed) % 64;
            slot[i] = realloc(slot[i], choice == 0  ? 200000
                                       : choice < 8 ? 1 + rand_r(&seed) % 3000
                                                    : 1 + choice);
        }
        for (int i = 0; i < N_SLOTS; i += 1 + rand_r(&seed) % 2) {
            free(slot[i]);
            slot[i] = NULL;
        }
    }
    return NULL;
}

static void end(int signal)
{
    _exit(0);
}

/* Without a second thread, malloc takes no locks. */
static void churn_alone(void)
{
    signal(SIGTERM, end);
    REQUIRE(write(STDOUT_FILENO, "ready\n", 6) == 6);
    churn((void *)kept[0]);
}

static void *send_all(void *unused)
{
    static char bytes[TRANSFER_BYTES];
    REQUIRE(write(pipe_ends[1], bytes, sizeof bytes) == sizeof bytes);
    return NULL;
}

/* It loses 20 blocks. */
static void block_in_transfer(void)
{
    char bytes[4096];
    REQUIRE(pipe(pipe_ends) == 0);
    pthread_t sender = start_thread(send_all, NULL);
    for (int i = 0; i < 20; i++)
        make_block();
    ssize_t done = read(pipe_ends[0], bytes, 1);
    wait_for_test();
    while (done < TRANSFER_BYTES)
        done += read(pipe_ends[0], bytes, sizeof bytes);
    pthread_join(sender, NULL);
}

static void damage(const char *way)
{
    size_t size = strcmp(way, "freed-large") == 0 ? 2000 : 40;
    void *volatile *slot = kept[0];
    for (int i = 0; i < 6; i++)
        slot[i] = malloc(size + i % 2 * 16);
    char *victim = slot[2];
    if (strcmp(way, "overflow") == 0) {
        memset(victim, 'x', size + 16);
        return;
    }
    free(slot[0]);
    free(slot[2]);
    if (size == 40)
        free(slot[1]);
    memset(victim, 'x', 8);
}

/* It has the header of a mapped chunk. */
static void forge_chunk(void)
{
    kept[0][0] = malloc(1 << 20);
    size_t *page =
        mmap(NULL, 2UL * getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    page[1] = 2UL * getpagesize() | 2;
}

/* A collector's heap has such words by chance, and is reserved far beyond what is in use. It loses 1 block.
 */
static void resemble_chunk(void)
{
    kept[0][0] = malloc(1 << 20);
    kept[0][1] = malloc(1 << 20);
    kept[0][1] = NULL;
    size_t *heap = mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mprotect(heap, 8192, PROT_READ | PROT_WRITE) == 0);
    heap[1] = 0x10000 | 2;
}

/* The false header covers the true one, so the number of chunks is right. */
static void hide_chunk(void)
{
    char *block = kept[0][0] = malloc(1 << 20);
    size_t *page = (size_t *)(block - 16 - getpagesize());
    REQUIRE(mmap(page, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1,
                 0) == page);
    page[1] = 2UL * getpagesize() | 2;
}

static void wait_in_handler(int signal)
{
    wait_for_test();
    _exit(0);
}

/* As malloc has it. Only a signal can make a thread wait in the midst of that. */
static void wait_with_header(const char *way)
{
    char *volatile header = (char *)make_block() - 16;
    wipe_stack();
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = wait_in_handler}, NULL);
    if (strcmp(way, "header-interrupted") == 0)
        raise(SIGUSR1);
    wait_for_test();
    _exit(!header);
}

int main(int argc, char **argv)
{
    const char *way = argv[1];
    if (strcmp(way, "busy-alone") == 0) {
        churn_alone();
    } else if (strcmp(way, "busy") == 0) {
        for (int i = 0; i < N_THREADS; i++)
            start_thread(churn, (void *)kept[i]);
    } else if (strcmp(way, "transfer") == 0) {
        block_in_transfer();
        return 0;
    } else if (strcmp(way, "forged") == 0) {
        forge_chunk();
    } else if (strcmp(way, "resembling") == 0) {
        resemble_chunk();
    } else if (strcmp(way, "hiding") == 0) {
        hide_chunk();
    } else if (strncmp(way, "header", 6) == 0) {
        wait_with_header(way);
    } else if (strcmp(way, "undumpable") == 0) {
        prctl(PR_SET_DUMPABLE, 0);
    } else if (strcmp(way, "idle") != 0) {
        damage(way);
    }
    wipe_stack();
    wait_for_test();
    _exit(0);
}
