/* A thread ends, and is never joined. The block is its "argument", the "C11-argument" of such a thread, the
 * result of a "detached" one, or both its argument and its result: "returned". Only the last can be had back.
 */
#include "common.h"

#include <threads.h>

static volatile pid_t worker;
static const char *role;

static void *work(void *argument)
{
    worker = gettid();
    return strcmp(role, "detached") == 0 ? make_block() : strcmp(role, "returned") == 0 ? argument : NULL;
}

static int work_in_c11(void *argument)
{
    worker = gettid();
    return 0;
}

int main(int argc, char **argv)
{
    role = argv[1];
    if (strcmp(role, "detached") == 0)
        pthread_detach(start_thread(work, NULL));
    else if (strcmp(role, "C11-argument") == 0)
        REQUIRE(thrd_create(&(thrd_t){0}, work_in_c11, make_block()) == thrd_success);
    else
        start_thread(work, make_block());
    wait_for_end(&worker);
    return 0;
}
