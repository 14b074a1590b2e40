/* glibc keeps the stack of a joined thread for the next one, with its variables and its argument. */
#include "common.h"

static __thread void *volatile thread_local;

static void *work(void *argument)
{
    void *volatile local = argument;
    thread_local = local;
    return local;
}

int main(void)
{
    return pthread_join(start_thread(work, make_block()), NULL);
}
