/* A thread sleeps in recv again and again at the same place, each time with another block's only pointer in a
 * register that /proc does not show. No check may call that block lost. */
#include "common.h"

#include <sys/socket.h>
#include <sys/syscall.h>

enum { ROUNDS = 30 };

static int ends[2];
static volatile int n_begun;

static __attribute__((noinline)) uintptr_t new_hidden_block(void)
{
    return ~(uintptr_t)malloc(40);
}

static void *sleep_with_blocks(void *unused)
{
    static char byte;
    for (int round = 0; round < ROUNDS; round++) {
#ifdef __x86_64__
        register uintptr_t block __asm__("r13") = new_hidden_block();
        long call = SYS_read;
        __asm__ volatile("not %1\n"
                         "incl %2\n"
                         "syscall"
                         : "+a"(call), "+r"(block), "+m"(n_begun)
                         : "D"(ends[0]), "S"(&byte), "d"(1)
                         : "rcx", "r11", "memory");
#else
        register uintptr_t block __asm__("x23") = new_hidden_block();
        register long call __asm__("x0") = ends[0];
        __asm__ volatile("mvn %1, %1\n"
                         "str %w3, %2\n"
                         "mov x1, %4\n"
                         "mov x2, 1\n"
                         "mov x8, %5\n"
                         "svc 0"
                         : "+r"(call), "+r"(block), "=m"(n_begun)
                         : "r"(round + 1), "r"(&byte), "i"(SYS_read)
                         : "x1", "x2", "x8", "memory");
#endif
        assert(call == 1);
        free((void *)block);
    }
    return NULL;
}

int main(void)
{
    assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    pthread_t sleeper = start_thread(sleep_with_blocks, NULL);
    for (int round = 1; round <= ROUNDS; round++) {
        while (n_begun < round)
            usleep(1000);
        for (int i = 0; i < 3; i++)
            assert(leakscope_check_now() == 0);
        assert(write(ends[1], "", 1) == 1);
        while (round < ROUNDS && n_begun == round)
            usleep(1000);
    }
    end_thread(sleeper);
    lose(LOST_BYTES);
}
