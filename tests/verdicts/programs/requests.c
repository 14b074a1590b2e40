/* Makes the call of leakscope.h that is named. It is built as C and as C++; with USE_LSAN, it makes the same
 * calls through weak symbols of LeakSanitizer's. */
#include "common.h"
#include "preload/leakscope.h"

#ifdef USE_LSAN
#include "weak-lsan.h"
#endif

#include <sys/mman.h>

static void *volatile global;

static void check_now(void)
{
    place_block(&global, true);
    int before = leakscope_check_now();
    global = NULL;
    printf("%d %d\n", before, leakscope_check_now());
}

/* The ignored block is named by its middle, and holds another. */
static void ignore_block(void)
{
    void **ignored = (void **)malloc(100);
    *ignored = malloc(20);
    leakscope_ignore_block(ignored + 5);
    make_block();
}

/* Both regions lie in a block that is lost. One is removed again. */
static void roots(void)
{
    void **regions = (void **)malloc(2 * sizeof *regions);
    regions[0] = malloc(20);
    regions[1] = make_block();
    leakscope_add_root(regions, sizeof *regions);
    leakscope_add_root(regions + 1, sizeof *regions);
    leakscope_remove_root(regions + 1, sizeof *regions);
}

static void *lose_block(void *unused)
{
    make_block();
    return NULL;
}

/* Pauses nest, and are the calling thread's alone. */
static void pause_reporting(void)
{
    leakscope_pause_reporting();
    leakscope_pause_reporting();
    use(malloc(100));
    leakscope_resume_reporting();
    use(malloc(20));
    pthread_join(start_thread(lose_block, NULL), NULL);
    leakscope_resume_reporting();
    make_block();
}

OWN_FRAME static void print_stack(void)
{
    leakscope_print_stack();
}

/* Of three blocks, one is kept, one freed, and one lost with what it holds. */
OWN_FRAME static void use_pool(char *pool)
{
    for (size_t i = 1; i <= 3; i++)
        leakscope_pool_alloc(pool + 64 * i, 40);
    global = pool + 64;
    leakscope_pool_free(pool + 128);
    place_block((void **)(pool + 192), true);
}

static void allocated_pool(void)
{
    static char *volatile pool;
    use_pool(pool = (char *)malloc(4096));
}

static void mapped_pool(void)
{
    use_pool((char *)mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } calls[] = {{"check", check_now},        {"ignore", ignore_block}, {"roots", roots},
                 {"pause", pause_reporting},  {"print", print_stack},   {"allocated-pool", allocated_pool},
                 {"mapped-pool", mapped_pool}};
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        if (strcmp(argv[1], calls[i].name) == 0)
            calls[i].run();
    }
    REQUIRE(dlerror() == NULL);
    return 0;
}
