/* gcc sees that this allocator changes few registers, and keeps values in the others across its calls. */
#include <stdio.h>

static _Alignas(16) char arena[1 << 20];
static size_t used, n_freed;

__attribute__((noinline, noclone)) void *malloc(size_t size)
{
    void *block = arena + used;
    used += (size + 15) & ~(size_t)15;
    return block;
}

__attribute__((noinline, noclone)) void free(void *block)
{
    n_freed += block != NULL;
}

__attribute__((noinline)) static void lose(void)
{
    __asm__ volatile("" : : "r"(malloc(77)));
}

int main(int argc, char **argv)
{
    double a = argc, b = 2;
    unsigned long c = argc, d = 3, e = 5, f = 7;
    for (int i = 0; i < 100 * argc; i++) {
        free(malloc(24));
        a += b;
        b += 1;
        c += d;
        d ^= e + i;
        e += f;
        f += c & 7;
    }
    lose();
    printf("%g %g %lu %lu %lu %lu %zu\n", a, b, c, d, e, f, (size_t)0);
    return 0;
}
