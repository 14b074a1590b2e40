/* stalls BLOCKS fork|check: builds a heap, and then keeps replacing its blocks at random. Writes to the file
 * "stall" the seconds that a bare fork takes, or the longest gap in that work during one check. */
#include "../../preload/leakscope.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

typedef struct Node {
    struct Node *link;
    char payload[];
} Node;

static Node **nodes;
static atomic_bool is_checked;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static unsigned next_random(void)
{
    static unsigned long state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return state >> 32;
}

static Node *make_node(void)
{
    Node *node = calloc(1, 32 + next_random() % 128);
    node->link = node;
    return node;
}

static void *check(void *unused)
{
    usleep(100000);
    leakscope_check_now();
    is_checked = 1;
    return NULL;
}

static double time_fork(void)
{
    double start = now();
    if (fork() == 0)
        _exit(0);
    double seconds = now() - start;
    wait(NULL);
    return seconds;
}

static double work_through_check(size_t count)
{
    pthread_t checker;
    pthread_create(&checker, NULL, check, NULL);
    double longest = 0;
    for (double last = now(); !is_checked;) {
        size_t i = next_random() % count;
        free(nodes[i]);
        nodes[i] = make_node();
        double time = now();
        longest = time - last > longest ? time - last : longest;
        last = time;
    }
    pthread_join(checker, NULL);
    return longest;
}

int main(int argc, char **argv)
{
    size_t count = strtoul(argv[1], NULL, 10);
    nodes = malloc(count * sizeof *nodes);
    for (size_t i = 0; i < count; i++)
        nodes[i] = make_node();
    double seconds = strcmp(argv[2], "fork") == 0 ? time_fork() : work_through_check(count);
    FILE *file = fopen("stall", "w");
    fprintf(file, "%f\n", seconds);
    return fclose(file);
}
