/* Hides a block, asks for the last check, and then frees the block. A thread sleeps in a call that a
 * check does not interrupt at first, so the process is read twice. */
#include "common.h"
#include "weak-lsan.h"

#include <semaphore.h>
#include <sys/socket.h>

static volatile uintptr_t disguised;
static sem_t has_started;

static void *receive(void *unused)
{
    int ends[2];
    char byte;
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    sem_post(&has_started);
    recv(ends[0], &byte, 1, 0);
    return NULL;
}

OWN_FRAME static void hide(void)
{
    disguised = ~(uintptr_t)make_block();
}

int main(void)
{
    sem_init(&has_started, 0, 0);
    start_thread(receive, NULL);
    sem_wait(&has_started);
    usleep(50000);
    hide();
    IF_PRESENT(__lsan_do_leak_check);
    free((void *)~disguised);
    return 0;
}
