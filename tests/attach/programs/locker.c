/* locker HOW: one thread has a lock that dlopen needs, until SIGUSR1 comes. The first thread answers each
 * line on its stdin. */
#include "../../harm/programs/common.h"

#include <link.h>
#include <malloc.h>
#include <ucontext.h>

static const char *how;
static sigset_t release;

static void await_release(void)
{
    assert(write(STDOUT_FILENO, "ready\n", 6) == 6);
    while (sigwaitinfo(&release, NULL) < 0)
        continue;
}

static int wait_in_loader(struct dl_phdr_info *module, size_t size, void *unused)
{
    await_release();
    return true;
}

/* On a fiber, no unwinder sees what the thread is in the middle of. */
static void wait_out_of_sight(void)
{
    static char stack[64 * 1024];
    static ucontext_t own, fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){stack, 0, sizeof stack};
    fiber.uc_link = &own;
    makecontext(&fiber, await_release, 0);
    swapcontext(&own, &fiber);
}

/* malloc_stats prints with the first thread's arena locked. */
static ssize_t wait_in_malloc(void *unused, const char *text, size_t size)
{
    static bool has_waited;
    if (!has_waited)
        (is(how, "hidden") ? wait_out_of_sight : await_release)();
    has_waited = true;
    return size;
}

static void wait_in_handler(int number)
{
    await_release();
}

static void *hold_lock(void *unused)
{
    if (is(how, "loader")) {
        dl_iterate_phdr(wait_in_loader, NULL);
    } else if (is(how, "handler")) {
        sigaction(SIGUSR2, &(struct sigaction){.sa_handler = wait_in_handler}, NULL);
        raise(SIGUSR2);
    } else {
        stderr = fopencookie(NULL, "w", (cookie_io_functions_t){.write = wait_in_malloc});
        setbuf(stderr, NULL);
        malloc_stats();
    }
    return NULL;
}

int main(int argc, char **argv)
{
    how = argv[1];
    sigaddset(&release, SIGUSR1);
    sigprocmask(SIG_BLOCK, &release, NULL);
    pthread_t holder = start_thread(hold_lock, NULL);
    for (char letter; read(STDIN_FILENO, &letter, 1) == 1;)
        assert(letter != '\n' || write(STDOUT_FILENO, "done\n", 5) == 5);
    assert(pthread_join(holder, NULL) == 0);
}
