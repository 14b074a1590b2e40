/* Makes a known number of accesses to the blocks of each function. An argument says how it ends. */
#include "program.h"

#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SITE(name, call)                                                                                     \
    SEPARATE void *name(void *old, size_t size)                                                              \
    {                                                                                                        \
        return shown(call);                                                                                  \
    }
#define MALLOC_SITE(name) SITE(name, malloc(size))

MALLOC_SITE(busy_neighbour)
MALLOC_SITE(idle_neighbour)
MALLOC_SITE(first_owner)
MALLOC_SITE(second_owner)
MALLOC_SITE(source)
MALLOC_SITE(copy)
MALLOC_SITE(shifted)
MALLOC_SITE(checked)
MALLOC_SITE(before_resize)
MALLOC_SITE(still_live)
MALLOC_SITE(huge_live)
MALLOC_SITE(huge_freed)
MALLOC_SITE(swept)
MALLOC_SITE(in_child)
MALLOC_SITE(slept_on)
MALLOC_SITE(lost)
SITE(after_resize, realloc(old, size))
SITE(zeroed, calloc(1, size))

// NOLINTBEGIN(bugprone-reserved-identifier)
void *__memcpy_chk(void *, const void *, size_t, size_t);
void *__memset_chk(void *, int, size_t, size_t);
// NOLINTEND(bugprone-reserved-identifier)

static char *volatile kept[2];

/* So that the compiler makes real calls. */
static size_t opaque(size_t size)
{
    return (size_t)shown((void *)size);
}

static void *touch(void *block, int times)
{
    for (int i = 0; i < times; i++)
        *(volatile char *)block = 1;
    return block;
}

static void before_any_constructor(void)
{
    char text[] = "abcdef";
    memmove(text + 1, text, opaque(4));
    CHECK(strcmp(text, "aabcdf") == 0);
    CHECK(strcmp(memset(text, 'x', opaque(2)), "xxbcdf") == 0);
    touch(shown(text), 1);
}

__attribute__((used,
               section(".preinit_array"))) static void (*const run_first)(void) = before_any_constructor;

static void use_small_blocks(void)
{
    void *blocks[200];
    for (size_t i = 0; i < 200; i += 2) {
        blocks[i] = touch(busy_neighbour(NULL, 8), 5);
        blocks[i + 1] = idle_neighbour(NULL, 8);
    }
    for (size_t i = 0; i < 200; i++)
        free(blocks[i]);
    for (int i = 0; i < 1000; i++) {
        free(touch(first_owner(NULL, 40), 3));
        free(second_owner(NULL, 40));
    }
    free(zeroed(NULL, 4000));
}

static void use_libc(void)
{
    char *from = source(NULL, 800), *to = copy(NULL, 800), *both = shifted(NULL, 800);
    memset(from, 1, opaque(800));
    memcpy(to, from, opaque(797));
    memmove(both + 8, both, opaque(400));
    memcpy(both, shown(both), opaque(80));
    memset(both, 0, opaque(0));
    char *fortified = checked(NULL, 800);
    __memset_chk(fortified, 1, opaque(800), opaque(800));
    __memcpy_chk(fortified, fortified + 400, opaque(400), opaque(800));
    void *blocks[] = {from, to, both, fortified};
    for (size_t i = 0; i < 4; i++)
        free(shown(blocks[i]));
}

static void resize(void)
{
    void *block = touch(before_resize(NULL, 100), 4);
    CHECK(after_resize(block, opaque(SIZE_MAX / 2)) == NULL);
    free(touch(after_resize(touch(block, 2), 5000), 9));
}

static char *touch_ends(char *block, size_t size)
{
    touch(block + size - 1, 1);
    return touch(block, 1);
}

static void use_large_blocks(void)
{
    const size_t huge = 1UL << 30, words = 1 << 18;
    kept[0] = touch_ends(huge_live(NULL, huge), huge);
    for (int i = 0; i < 2; i++)
        free(touch_ends(huge_freed(NULL, huge), huge));
    volatile uint64_t *table = swept(NULL, words * sizeof *table);
    memset((void *)table, 0, opaque(words * sizeof *table));
    for (size_t i = 0; i < words; i++)
        table[i] += i;
    free((void *)table);
}

static void use_in_child(void)
{
    int status;
    if (fork() == 0) {
        free(touch(in_child(NULL, 40), 6));
        touch(kept[1], 100);
        _exit(0);
    }
    CHECK(wait(&status) > 0 && status == 0);
}

static void sleep_on_blocks(void)
{
    for (int i = 1; i <= 2; i++) {
        void *block = slept_on(NULL, 16);
        usleep(10000 * i);
        free(block);
    }
}

SEPARATE void lose_a_block(void)
{
    touch(lost(NULL, 48), 1);
}

int main(int count, char **arguments)
{
    const char *ending = count > 1 ? arguments[1] : "";
    kept[1] = touch(still_live(NULL, 1000), 7);
    use_small_blocks();
    use_libc();
    resize();
    use_large_blocks();
    use_in_child();
    sleep_on_blocks();
    puts("This goes through a buffer of libc's.");
    if (strcmp(ending, "leak") == 0)
        lose_a_block();
    else if (strcmp(ending, "exec") == 0)
        execl("/bin/true", "true", NULL);
    else if (*ending)
        raise(strcmp(ending, "kill") == 0 ? SIGKILL : SIGTERM);
    return 0;
}
