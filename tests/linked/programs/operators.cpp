// Replaces operator new with an arena, with POOL by pieces of what malloc gives, or with COUNTING by malloc.
#include <cstdio>
#include <cstdlib>
#include <new>
#include <string>
#include <vector>

static size_t used;

void *operator new(size_t size)
{
    if (size > 1 << 19)
        throw std::bad_alloc();
    size_t start = used;
    used += (size + 15) & ~size_t(15);
#if defined(COUNTING)
    return malloc(size);
#elif defined(POOL)
    static char *pool = static_cast<char *>(malloc(1 << 20));
    return size > 4096 ? malloc(size) : pool + start;
#else
    alignas(16) static char arena[1 << 20];
    return arena + start;
#endif
}

void operator delete(void *block) noexcept
{
#if defined(COUNTING)
    free(block);
#elif defined(POOL)
    if (used > 1 << 20)
        free(block);
#endif
}

void operator delete(void *block, size_t) noexcept
{
    operator delete(block);
}

static std::vector<std::string> *names;

extern "C" __attribute__((noinline)) void lose()
{
    __asm__ volatile("" : : "r"(operator new(77)));
}

int main()
{
    names = new std::vector<std::string>;
    for (int i = 0; i < 20; i++) {
        try {
            names->emplace_back(i % 2 ? 1 << 20 : 100, 'x');
        } catch (const std::bad_alloc &) {
            names->pop_back();
        }
    }
    names->emplace_back(100, 'y');
    lose();
    puts("done");
}
