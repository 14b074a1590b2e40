/* glibc keeps the stack of an ended thread for the next one, with its variables, argument and result. The
 * thread is "joined", "detached", or started and joined as in "C11". */
#include "common.h"

#include <threads.h>

static __thread void *volatile local_to_thread;
static volatile pid_t worker;

static void *work(void *argument)
{
    void *volatile local = argument;
    local_to_thread = local;
    worker = gettid();
    return local;
}

static int work_as_in_c11(void *argument)
{
    return work(argument) != argument;
}

int main(int argc, char **argv)
{
    thrd_t thread;
    if (strcmp(argv[1], "C11") == 0)
        return thrd_create(&thread, work_as_in_c11, make_block()) || thrd_join(thread, NULL);
    if (strcmp(argv[1], "joined") == 0)
        return pthread_join(start_thread(work, make_block()), NULL);
    pthread_detach(start_thread(work, make_block()));
    wait_for_end(&worker);
    return 0;
}
