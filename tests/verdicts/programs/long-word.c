/* Waits in scanf, in the middle of a number so long that libc has moved it to the heap. */
#include "common.h"

static void *scan(void *stream)
{
    double number;
    return fscanf(stream, "%lf", &number) == 1 ? stream : NULL;
}

int main(void)
{
    static char digits[3000];
    int ends[2];
    memset(digits, '1', sizeof digits);
    REQUIRE(pipe(ends) == 0 && write(ends[1], digits, sizeof digits) == sizeof digits);
    start_thread(scan, fdopen(ends[0], "r"));
    wait_for_test();
    _exit(0);
}
