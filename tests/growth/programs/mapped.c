/* Maps 64 MiB in arenas of its own, half of it through mremap, and maps and unmaps more than that elsewhere.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define MIB ((size_t)1 << 20)

void *arenas[16], *buffer;

static void *add_arena(void)
{
    void *arena = mmap(NULL, 2 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memset(mremap(arena, 2 * MIB, 4 * MIB, MREMAP_MAYMOVE), 'x', 4 * MIB);
}

static void use_scratch(void)
{
    munmap(mmap(NULL, 100 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 100 * MIB);
}

int main(void)
{
    buffer = memset(malloc(8 * MIB), 'x', 8 * MIB);
    for (int i = 0; i < 16; i++)
        arenas[i] = add_arena();
    use_scratch();
    return 0;
}
