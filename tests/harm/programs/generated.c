/* Calls malloc from code that has no unwind tables, with junk in the frame pointer. */
#include "common.h"

int main(void)
{
#ifdef __x86_64__
    /* push %rbp; mov %rdx, %rbp; call *%rsi; pop %rbp; ret */
    static const char code[] = "\x55\x48\x89\xd5\xff\xd6\x5d\xc3";
#else
    /* stp x29, x30, [sp, -16]!; mov x29, x2; blr x1; ldp x29, x30, [sp], 16; ret */
    static const uint32_t code[] = {0xa9bf7bfd, 0xaa0203fd, 0xd63f0020, 0xa8c17bfd, 0xd65f03c0};
#endif
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void *(*call)(size_t, void *(*)(size_t), long) = memcpy(page, code, sizeof code);
    __builtin___clear_cache(page, (char *)page + sizeof code);
    const long junk[] = {0, 8, -8, 0x4141414141414141, (long)page + 4088, (long)&page};
    for (int i = 0; i < 6; i++)
        free(call(10, malloc, junk[i]));
    call(LOST_BYTES, malloc, 0x4141414141414140);
}
