/* Loses ten blocks, and then waits in the call that is named until its input ends. The dead frames under that
 * call are full of the last block's address. Another block is held by a local alone. */
#include "common.h"

#include <poll.h>

static char line[100];

OWN_FRAME static void lose(void)
{
    void *volatile copies[512];
    copies[0] = make_block();
    for (size_t i = 1; i < sizeof copies / sizeof *copies; i++)
        copies[i] = copies[0];
}

static void *end_with_input(void *unused)
{
    _exit((int)read(STDIN_FILENO, line, 1));
}

int main(int argc, char **argv)
{
    enum { FGETS, GETCHAR, GETLINE, SCANF, READ, POLL, SLEEP, USLEEP, CONDITION };
    static const char *const names[] = {"fgets", "getchar", "getline", "scanf",    "read",
                                        "poll",  "sleep",   "usleep",  "condition"};
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static char *text;
    static size_t call, size;
    while (call < CONDITION && strcmp(names[call], argv[1]) != 0)
        call++;
    if (call >= SLEEP)
        start_thread(end_with_input, NULL);
    pthread_mutex_lock(&lock);
    setvbuf(stdin, NULL, _IOFBF, 0);
    void *held = malloc(1000);
    REQUIRE(write(STDOUT_FILENO, "ready\n", 6) == 6);
    for (int i = 0; i < 10; i++)
        lose();
    long result = call == FGETS     ? fgets(line, sizeof line, stdin) != NULL
                  : call == GETCHAR ? getchar()
                  : call == GETLINE ? getline(&text, &size, stdin)
                  : call == SCANF   ? scanf("%zu", &size)
                  : call == READ    ? read(STDIN_FILENO, line, 1)
                  : call == POLL    ? poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, -1)
                  : call == SLEEP   ? (long)sleep(1000)
                  : call == USLEEP  ? usleep(1000000000)
                                    : pthread_cond_wait(&never, &lock);
    use(result);
    free(held);
    return 0;
}
