/* An mremap after which the old range is mapped again at once, as another thread might do. */
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((noinline)) static void map_again(void *start, size_t size)
{
    if (mmap(start, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != start)
        abort();
}

void *mremap(void *old_start, size_t old_size, size_t size, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    void *start = (void *)syscall(SYS_mremap, old_start, old_size, size, flags, va_arg(arguments, void *));
    va_end(arguments);
    if (start != MAP_FAILED && start != old_start)
        map_again(old_start, old_size);
    return start;
}
