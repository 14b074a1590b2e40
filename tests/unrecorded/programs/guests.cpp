// Holds 100 rooms, each with a guest and its name. Ten more guests are lost, and three blocks of a thread's.
#include "verdicts/programs/common.h"

struct Guest {
    virtual ~Guest() = default;
    char *name = strdup("a guest whose name is quite long");
    long nights[4] = {};
};

struct Room {
    Room *next;
    Guest *guest;
};

Room *rooms;
static pthread_barrier_t done;

OWN_FRAME static void fill(void)
{
    for (int i = 0; i < 100; i++)
        rooms = new Room{rooms, new Guest};
    for (int i = 0; i < 10; i++)
        use(new Guest);
}

OWN_FRAME static void lose_three(void)
{
    for (int i = 0; i < 3; i++)
        use(calloc(1, 60));
    free(calloc(1, 200));
}

// It waits in a call that a stop would change.
static void *work(void *)
{
    lose_three();
    wipe_stack();
    pthread_barrier_wait(&done);
    sleep(1000);
    _exit(1);
}

int main()
{
    pthread_barrier_init(&done, NULL, 2);
    start_thread(work, NULL);
    fill();
    free(calloc(1, 200));
    wipe_stack();
    pthread_barrier_wait(&done);
    wait_for_test();
    _exit(0);
}
