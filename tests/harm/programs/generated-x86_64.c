/* Calls malloc from code that has no unwind tables, with junk in rbp. */
#include "common.h"

int main(void)
{
    /* push %rbp; mov %rdx, %rbp; call *%rsi; pop %rbp; ret */
    static const char code[] = "\x55\x48\x89\xd5\xff\xd6\x5d\xc3";
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void *(*call)(size_t, void *(*)(size_t), long) = memcpy(page, code, sizeof code);
    const long junk[] = {0, 8, -8, 0x4141414141414141, (long)page + 4088, (long)&page};
    for (int i = 0; i < 6; i++)
        free(call(10, malloc, junk[i]));
    call(LOST_BYTES, malloc, 0x4141414141414140);
}
