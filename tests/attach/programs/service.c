/* service [LOAD]: obeys the words on its stdin, and answers each with a line. It has lost one block from the
 * start. Meanwhile, other threads keep doing LOAD. */
#include "../../harm/programs/common.h"

#include <dirent.h>
#include <dlfcn.h>
#include <malloc.h>
#include <sys/prctl.h>

enum { OLDER_BYTES = 1000, N_KEPT = 100 };

/* As a library with allocation hooks has it. */
static struct {
    void *(*allocate)(size_t);
    void (*release)(void *);
} *volatile table;

static void *volatile kept[N_KEPT], *volatile *volatile older_holder;
static char code_of_free[8];

static void *load_plugins(void *unused)
{
    for (; !is_over; usleep(50))
        assert(dlclose(dlopen(PLUGIN, RTLD_NOW)) == 0);
    return NULL;
}

static void fork_and_load(void)
{
    pid_t child = fork();
    if (child == 0) {
        churn(10);
        _exit(!dlopen(PLUGIN, RTLD_NOW));
    }
    expect_success(child);
}

static void *fork_children(void *unused)
{
    /* Since glibc 2.41, a child can inherit the lock that this takes. */
    for (; !is_over; signal(SIGABRT, SIG_DFL))
        fork_and_load();
    return NULL;
}

static void *do_nothing(void *argument)
{
    churn(10);
    return argument;
}

static void *start_threads(void *unused)
{
    while (!is_over)
        assert(pthread_join(start_thread(do_nothing, NULL), NULL) == 0);
    return NULL;
}

static void *free_for_others(void *unused)
{
    static void *shared;
    for (size_t i = 0; !is_over; i++)
        free(__atomic_exchange_n(&shared, calloc(1, 16 + i % 5000), __ATOMIC_ACQ_REL));
    return NULL;
}

static void *code_of(const char *name)
{
    return dlsym(RTLD_DEFAULT, name);
}

static void swap_code_of_free(void)
{
    char *code = code_of("free"), present[sizeof code_of_free];
    void *page = (void *)((uintptr_t)code & -getpagesize());
    assert(mprotect(page, getpagesize(), PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    memcpy(present, code, sizeof present);
    memcpy(code, code_of_free, sizeof present);
    memcpy(code_of_free, present, sizeof present);
    __builtin___clear_cache(code, code + sizeof present);
    assert(mprotect(page, getpagesize(), PROT_READ | PROT_EXEC) == 0);
}

/* Of all that attaching must leave as it was, the code last. */
static void print_state(void)
{
    DIR *files = opendir("/proc/self/fd");
    for (const struct dirent *file; (file = readdir(files));)
        printf("%s ", file->d_name);
    closedir(files);
    char line[200];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status)) {
        if (!strncmp(line, "SigCgt", 6) || !strncmp(line, "SigBlk", 6) || !strncmp(line, "SigIgn", 6))
            printf("%.24s ", line);
    }
    fclose(status);
    printf("code %lx %lx ", *(long *)code_of("malloc"), *(long *)code_of("free"));
}

static void use_each_function(void)
{
    void *aligned;
    assert(posix_memalign(&aligned, 16, 30) == 0);
    void *blocks[] = {aligned,    malloc(100000), memalign(8, 30),   aligned_alloc(64, 64),
                      valloc(30), strdup("text"), realloc(NULL, 30), reallocarray(calloc(1, 30), 1000, 1000)};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        assert(malloc_usable_size(blocks[i]) > 0);
        free(blocks[i]);
    }
}

SHARED void drop_each_time(void)
{
    kept[0] = malloc(LOST_BYTES);
    kept[0] = NULL; /* the drop */
}

SHARED void obey(const char *word)
{
    if (is(word, "lose")) {
        for (int i = 0; i < 10; i++)
            lose(LOST_BYTES);
    } else if (is(word, "drop")) {
        drop_each_time();
    } else if (is(word, "plugin")) {
        ((void *(*)(size_t))dlsym(dlopen(getenv("PLUGIN") ?: PLUGIN, RTLD_LAZY | RTLD_DEEPBIND),
                                  "plugin_allocate"))(LOST_BYTES + 1);
    } else if (is(word, "table")) {
        assert(table->allocate == malloc && table->release == free);
        table->release(malloc(50));
        table->allocate(LOST_BYTES + 2);
    } else if (is(word, "functions")) {
        use_each_function();
    } else if (is(word, "keep")) {
        for (int i = 0; i < N_KEPT; i++)
            kept[i] = realloc(kept[i], 500);
        older_holder[5] = malloc(LOST_BYTES + 3);
    } else if (is(word, "free-unseen")) {
        swap_code_of_free();
        for (int i = 0; i < N_KEPT; i++) {
            free(kept[i]);
            kept[i] = NULL;
        }
        swap_code_of_free();
    } else if (is(word, "churn")) {
        churn(100000);
    } else if (is(word, "fork")) {
        fork_and_load();
        assert(system("exit 3") == 3 << 8); // NOLINT(cert-env33-c)
    } else if (is(word, "state")) {
        print_state();
    } else if (is(word, "exec")) {
        execlp("sh", "sh", "-c", "echo done; read line; true", NULL);
    } else {
        assert(is(word, "ping"));
    }
}

SHARED void wipe_stack(void)
{
    volatile char bytes[20000];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = 0;
}

int main(int argc, char **argv)
{
    const char *load = argv[1] ?: "";
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    table = malloc(sizeof *table);
    table->allocate = malloc;
    table->release = free;
    older_holder = calloc(10, sizeof(void *));
    for (int i = 0; i < N_KEPT; i++)
        kept[i] = malloc(40);
    memcpy(code_of_free, code_of("free"), sizeof code_of_free);
    lose(OLDER_BYTES);

    void *(*work)(void *) = is(load, "malloc")    ? free_for_others
                            : is(load, "dlopen")  ? load_plugins
                            : is(load, "fork")    ? fork_children
                            : is(load, "threads") ? start_threads
                                                  : NULL;
    pthread_t threads[2];
    for (int i = 0; work && i < 2; i++)
        threads[i] = start_thread(work, NULL);
    char word[20] = "ready";
    do {
        if (!is(word, "ready"))
            obey(word);
        puts(is(word, "ready") ? word : "done");
        fflush(stdout);
        wipe_stack();
    } while (scanf("%19s", word) == 1);
    for (int i = 0; work && i < 2; i++)
        end_thread(threads[i]);
}
