/* Sets a mark, repeats a request ten times, and checks. Its arguments say what the requests leave behind. */
#include <leakscope.h>
#include <stdlib.h>
#include <string.h>

typedef struct Session {
    struct Session *next;
    char *name, *buffer;
} Session;

Session *sessions;
void *cache[500];
char *cursor;

/* The parts come before their owner. */
__attribute__((noinline)) static void open_session(void)
{
    char *name = strdup("guest"), *buffer = malloc(200);
    Session *session = malloc(sizeof *session);
    *session = (Session){sessions, name, buffer};
    sessions = session;
}

__attribute__((noinline)) static void fill_cache(void)
{
    for (size_t i = 0; i < sizeof cache / sizeof *cache && !cache[i]; i++)
        cache[i] = malloc(1000);
}

static int has(char **arguments, const char *word)
{
    do
        arguments++;
    while (*arguments && strcmp(*arguments, word) != 0);
    return *arguments != NULL;
}

int main(int argc, char **argv)
{
    if (has(argv, "possible") && (cursor = calloc(1, 100)))
        cursor += 41;
    leakscope_mark();
    for (volatile int i = 0; i < (has(argv, "more") ? 20 : 10); i++) {
        free(malloc(64));
        if (has(argv, "cache"))
            fill_cache();
        if (has(argv, "sessions"))
            open_session();
        if (has(argv, "check-each"))
            leakscope_check_now();
    }
    return 0;
}
