/* Compiled twice: with -DOTHER_UNIT it is the unit that defines what the first only declares. */
#include <stdlib.h>

struct secret;
void release(void *block, int really);

#ifdef OTHER_UNIT
struct secret {
    long id;
    char *text;
} known_secret;

__attribute__((noinline)) static void discard(void *block)
{
    free(block); /* @free */
}

void release(void *block, int really)
{
    if (really)
        discard(block); /* @discard */
}
#else
typedef struct {
    char *start;
    long length;
} Span;

struct item {
    char flag;
    struct item *next;
    Span spans[2][3];
    union {
        char *name;
        struct item *alias;
    } either;
    struct {
        struct secret *secret;
    };
    char *rest[];
};

struct item first;
void *volatile sink;

__attribute__((noinline)) void probe(void)
{
    sink = __builtin_return_address(0);
}

static inline __attribute__((always_inline)) void inner(void)
{
    char *text = sink;
    probe();
    sink = text;
}

__attribute__((noinline)) void outer(Span span)
{
    static Span remembered;
    inner();
    remembered.start = span.start;
    remembered.length += span.length;
    sink = &remembered;
}

int main(int argc, char **argv)
{
    outer((Span){argv[0], argc});
    release(malloc(1), argc);
    return 0;
}
#endif
