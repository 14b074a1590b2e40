/* Echoes the lines of its terminal. At "suspend" it stops only itself, as a full-screen program does. */
#include "common.h"

int main(void)
{
    char line[100];
    lose(LOST_BYTES);
    say("ready");
    while (fgets(line, sizeof line, stdin)) {
        if (is(line, "suspend\n"))
            raise(SIGTSTP);
        dprintf(STDOUT_FILENO, "%s %s", tcgetpgrp(STDIN_FILENO) == getpgrp() ? "foreground" : "background",
                line);
    }
}
