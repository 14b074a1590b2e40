#include "common.h"

#include <sys/stat.h>

int main(void)
{
    for (int descriptor = 3; descriptor < 1024; descriptor++)
        assert(fcntl(descriptor, F_GETFD) < 0);
    for (int descriptor = 3; descriptor < 64; descriptor++)
        dup2(STDIN_FILENO, descriptor);
    churn(50000);
    closefrom(3);
    for (int descriptor = 3; descriptor < 23; descriptor++)
        assert(memfd_create("file", 0) == descriptor && pwrite(descriptor, "text", 4, 0) == 4);
    churn(50000);
    assert(leakscope_check_now() == 0);
    for (int descriptor = 3; descriptor < 23; descriptor++) {
        char text[8];
        assert(read(descriptor, text, sizeof text) == 4 && memcmp(text, "text", 4) == 0);
    }
    lose(LOST_BYTES);
}
