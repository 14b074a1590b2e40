/* A running thread has the only pointer in the register that is named, or in its red zone. */
#include "common.h"

static volatile uintptr_t disguised;
static volatile int is_spinning;

/* Only the disguised form is ever in memory, or in another register. */
#ifdef __x86_64__
#define SPIN(name, move)                                                                                     \
    static void *name(void *unused)                                                                          \
    {                                                                                                        \
        __asm__ volatile("mov %1, %%rax\nnot %%rax\n" move "\nmovl $1, %0\n1: pause\njmp 1b"                 \
                         : "=m"(is_spinning)                                                                 \
                         : "m"(disguised));                                                                  \
        return NULL;                                                                                         \
    }
#define CLEAR "\nxor %%eax, %%eax"

SPIN(in_rax, "")
SPIN(in_r11, "mov %%rax, %%r11" CLEAR)
SPIN(in_r15, "mov %%rax, %%r15" CLEAR)
SPIN(in_xmm, "movq %%rax, %%xmm15" CLEAR)
SPIN(in_ymm,
     "vmovq %%rax, %%xmm1\nvinsertf128 $1, %%xmm1, %%ymm9, %%ymm9\nvpxor %%xmm1, %%xmm1, %%xmm1" CLEAR)
SPIN(in_red_zone, "mov %%rax, -128(%%rsp)" CLEAR)
SPIN(below_red_zone, "mov %%rax, -136(%%rsp)" CLEAR)

#define PLACES                                                                                               \
    {"rax", in_rax}, {"r11", in_r11}, {"r15", in_r15}, {"xmm", in_xmm}, {"ymm", in_ymm},                     \
        {"red-zone", in_red_zone},                                                                           \
    {                                                                                                        \
        "dead", below_red_zone                                                                               \
    }
#else
#define SPIN(name, move)                                                                                     \
    static void *name(void *unused)                                                                          \
    {                                                                                                        \
        __asm__ volatile(".arch_extension sve\nldr x0, %1\nmvn x0, x0\n" move                                \
                         "\nmov w1, 1\nstr w1, %0\n1: yield\nb 1b"                                           \
                         : "=m"(is_spinning)                                                                 \
                         : "m"(disguised)                                                                    \
                         : "x0", "x1");                                                                      \
        return NULL;                                                                                         \
    }
#define CLEAR "\nmov x0, 0"

SPIN(in_x0, "")
SPIN(in_x18, "mov x18, x0" CLEAR)
SPIN(in_x30, "mov x30, x0" CLEAR)
SPIN(in_v31, "mov v31.d[1], x0" CLEAR)
SPIN(in_z31, "insr z31.d, x0\nrev z31.d, z31.d" CLEAR)
SPIN(with_tag, "orr x0, x0, 0x3c00000000000000")
SPIN(below_stack, "stur x0, [sp, -8]" CLEAR)

#define PLACES                                                                                               \
    {"x0", in_x0}, {"x18", in_x18}, {"x30", in_x30}, {"v31", in_v31}, {"z31", in_z31}, {"tagged", with_tag}, \
    {                                                                                                        \
        "dead", below_stack                                                                                  \
    }
#endif

static void *allocate(void *unused)
{
    disguised = ~(uintptr_t)make_block();
    return NULL;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void *(*spin)(void *);
    } places[] = {PLACES};
    pthread_t allocator = start_thread(allocate, NULL);
    while (!disguised)
        usleep(1000);
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        if (strcmp(argv[1], places[i].name) == 0)
            start_thread(places[i].spin, NULL);
    }
    pthread_join(allocator, NULL);
    while (!is_spinning)
        usleep(1000);
    wait_for_test();
    return 0;
}
