#include "common.h"

#include <sys/resource.h>
#include <sys/syscall.h>

static volatile size_t too_much = (size_t)1 << 62;

int main(void)
{
    char *block = strdup("kept");
    void *aligned = NULL;
    errno = 0;
    assert(!malloc(too_much) && errno == ENOMEM);
    errno = 0;
    assert(!calloc(too_much, 8) && errno == ENOMEM);
    errno = 0;
    assert(!realloc(block, too_much) && errno == ENOMEM && is(block, "kept"));
    assert(posix_memalign(&aligned, 3, 8) == EINVAL && !aligned);
    assert(syscall(SYS_execve, NULL, NULL, NULL) == -1 && errno == EFAULT);
    assert(syscall(SYS_execveat, -1, NULL, NULL, NULL, 0) == -1 && errno == EFAULT);

    errno = EDOM;
    churn(100000);
    assert(!realloc(block, 0) && errno == EDOM);

    /* A small machine may refuse it. */
    void *volatile vast = malloc(5UL << 30);
    assert(leakscope_check_now() == 0);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    assert(usage.ru_maxrss < 200 * 1024);
    free(vast);
    lose(LOST_BYTES);
}
