/* Loses 11 and 22 bytes. Macros choose which of LeakSanitizer's functions it defines. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile sink;

#ifdef RULES
const char *__lsan_default_suppressions(void)
{
    return RULES;
}
#endif

#ifdef OPTIONS
const char *__lsan_default_options(void)
{
    return OPTIONS;
}
#endif

#ifdef TURNED_OFF
static int is_off;

int __lsan_is_turned_off(void)
{
    return is_off;
}
#endif

static void lose_known(void)
{
    sink = malloc(11);
}

static void lose_other(void)
{
    sink = malloc(22);
    sink = NULL;
}

/* With an argument, it is a child in another folder that loses them. */
int main(int argc, char **argv)
{
    if (argc > 1 && (chdir("/") != 0 || fork() != 0))
        return wait(NULL) < 0;
    lose_known();
    lose_other();
#ifdef TURNED_OFF
    is_off = TURNED_OFF;
#endif
    return 0;
}
