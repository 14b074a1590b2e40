/* A list of sessions grows between checks, beside a full cache that churns. With "tidy" it frees both at its
 * end. */
#include <leakscope.h>
#include <stdlib.h>

struct session {
    struct session *next;
    char data[992];
};

struct session *sessions;
char *cache[1000];

static void open_session(void)
{
    struct session *session = calloc(1, sizeof *session);
    session->next = sessions;
    sessions = session;
}

static void refresh_cache(int round)
{
    for (int i = 0; i < 1000; i++) {
        free(cache[i]);
        cache[i] = malloc(2000 + (i * 31 + round * round * 17) % 97);
    }
}

static void free_all(void)
{
    for (int i = 0; i < 1000; i++)
        free(cache[i]);
    for (struct session *next; sessions; sessions = next) {
        next = sessions->next;
        free(sessions);
    }
}

int main(int argc, char **argv)
{
    for (int round = 0; round < 8; round++) {
        leakscope_check_now();
        refresh_cache(round);
        for (int i = 0; i < 100; i++)
            open_session();
    }
    if (argc > 1)
        free_all();
    return 0;
}
