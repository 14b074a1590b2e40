/* A thread has ended and returned the block. It is dropped by a join that ignores the result. */
#include "common.h"

static volatile pid_t worker;

static void *produce(void *unused)
{
    worker = gettid();
    return make_block();
}

int main(int argc, char **argv)
{
    pthread_t thread = start_thread(produce, NULL);
    wait_for_end(&worker);
    return is_held(argv) ? 0 : pthread_join(thread, NULL);
}
