/* Calls an allocator's own functions, where it has them. Prints how many blocks of SIZE bytes it lost.
 *
 *   own-calls ALLOCATE FREE NAME:ARGUMENTS…
 *
 * A function that returns a block is called twice, and one of the blocks is lost. One that frees has a "-"
 * after its arguments. */
#include "common.h"

#include <dlfcn.h>

enum { SIZE = 48 };

typedef void *(*Function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

static void *(*allocate)(size_t), (*release)(void *);
static void *stored;

static uintptr_t ask(const char *name)
{
    uintptr_t (*function)(void) = dlsym(RTLD_DEFAULT, name);
    return function();
}

static uintptr_t argument_for(char letter)
{
    static const char text[SIZE] = "This text and its terminator have 48 bytes, too";
    static size_t ignored;
    switch (letter) {
    case 's':
        return SIZE;
    case 'n': /* elements, */
        return 3;
    case 'e': /* of this size; also an alignment */
        return SIZE / 3;
    case 'p':
        return (uintptr_t)allocate(SIZE);
    case 'q': /* where the old block is, and the new one goes */
        stored = allocate(SIZE / 2);
        return (uintptr_t)&stored;
    case 'o':
        return (uintptr_t)&stored;
    case 'i':
        return (uintptr_t)&ignored;
    case 't':
        return (uintptr_t)text;
    case 'v':
        return setenv("TEXT", text, true) == 0 ? (uintptr_t) "TEXT" : 0;
    case 'h':
        return ask("mi_heap_new");
    case 'H':
        return ask("mi_theap_get_default");
    default:
        return 0;
    }
}

OWN_FRAME static void *call(Function function, const char *letters)
{
    uintptr_t a[6] = {0};
    for (size_t i = 0; letters[i]; i++)
        a[i] = argument_for(letters[i]);
    void *result = function(a[0], a[1], a[2], a[3], a[4], a[5]);
    if (strpbrk(letters, "oq"))
        result = stored;
    stored = NULL;
    return result;
}

int main(int argc, char **argv)
{
    allocate = dlsym(RTLD_DEFAULT, argv[1]);
    release = dlsym(RTLD_DEFAULT, argv[2]);
    int n_lost = 0;
    for (char **word = argv + 3; *word; word++) {
        Function function = dlsym(RTLD_DEFAULT, strsep(word, ":"));
        if (function && strchr(*word, '-')) {
            call(function, *word);
        } else if (function) {
            release(call(function, *word));
            REQUIRE(call(function, *word));
            n_lost++;
        }
    }
    printf("%d\n", n_lost);
    return 0;
}
