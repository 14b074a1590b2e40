/* Replaces new and delete, which new[] and delete[] must then use. It is linked without a GNU hash table. */
#include "common.h"

enum { HEADER = 32 };

void *operator new(size_t size)
{
    char *header = static_cast<char *>(malloc(HEADER + size));
    return header + HEADER;
}

void operator delete(void *block) noexcept
{
    if (block)
        free(static_cast<char *>(block) - HEADER);
}

int main()
{
    char *volatile array = new char[100];
    delete[] array;
    lose(LOST_BYTES);
}
