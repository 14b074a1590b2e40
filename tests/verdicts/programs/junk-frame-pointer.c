/* Allocates with each kind of junk in the frame pointer, as code without frame pointers may. A walk that left
 * the stack would crash, or find the frame that is laid out in the heap. */
#include "../../support/processor.h"
#include "common.h"

#include <sys/mman.h>

#ifdef __x86_64__
#define BODY "push %rbp\nmov %rsi, %rbp\ncall malloc@PLT\npop %rbp\nret\n"
#else
#define BODY "stp x29, x30, [sp, -16]!\nmov x29, x1\nbl malloc\nldp x29, x30, [sp], 16\nret\n"
#endif

void *allocate_with_frame_pointer(size_t size, uintptr_t junk);
__asm__(".text\n.type allocate_with_frame_pointer, %function\nallocate_with_frame_pointer:\n" BODY
        ".size allocate_with_frame_pointer, . - allocate_with_frame_pointer\n");

OWN_FRAME static void never_called(void)
{
    abort();
}

static void *allocate_with_junk(void *elsewhere)
{
    uintptr_t *outside = elsewhere, loop[2] = {(uintptr_t)loop, 1};
    outside[1] = (uintptr_t)never_called + 1;
    const uintptr_t junk[] = {0,
                              1,
                              8,
                              -8UL,
                              -16UL,
                              1UL << 47,
                              (uintptr_t)outside,
                              (uintptr_t)outside + LARGEST_PAGE,
                              (uintptr_t)loop,
                              (uintptr_t)loop + 1,
                              (uintptr_t)loop - (1 << 20),
                              (uintptr_t)loop + (16 << 20)};
    for (size_t i = 0; i < sizeof junk / sizeof *junk; i++)
        free(allocate_with_frame_pointer(BLOCK_SIZE, junk[i]));
    return NULL;
}

int main(void)
{
    char *pages = mmap(NULL, 2UL * LARGEST_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mprotect(pages + LARGEST_PAGE, LARGEST_PAGE, PROT_NONE) == 0);
    allocate_with_junk(pages);
    return pthread_join(start_thread(allocate_with_junk, pages), NULL);
}
