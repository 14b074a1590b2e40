/* Starts the program, reaps its descendants, and serves the app's orders. See protocol.h. */
#include "process/supervisor/launch.h"
#include "process/supervisor/orders.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Whoever reads the program's output must see its end when the program closes it. */
static void close_all_but(int first, int second)
{
    int low = first < second ? first : second, high = first < second ? second : first;
    close_range(0, low - 1, 0);
    close_range(low + 1, high - 1, 0);
    close_range(high + 1, ~0U, 0);
}

int main(int argc, char **argv)
{
    bool launches = argc >= 2 + LS_N_LAUNCH_ARGUMENTS;
    if (argc != 2 && !launches) {
        fputs("This is a part of Leakscope. Run leakscope or leakscope-cli instead.\n", stderr);
        return 2;
    }
    pid_t app = getppid();
    int orders_socket = (int)strtol(argv[1], NULL, 10);
    fcntl(orders_socket, F_SETFD, FD_CLOEXEC);
    sigset_t all;
    sigfillset(&all);
    LsInherited inherited;
    sigprocmask(SIG_SETMASK, &all, &inherited.mask);
    inherited.child_action = signal(SIGCHLD, SIG_DFL);
    close_all_but(launches ? ls_launch(argv + 2, &inherited) : orders_socket, orders_socket);
    /* It may outlive the program's need for its folder, which could be about to be unmounted. */
    if (chdir("/") == 0)
        ls_serve_orders(app, orders_socket, launches);
    return 0;
}
