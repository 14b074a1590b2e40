/* A library that is built without frame pointers, and calls back. */
int relay(int (*callback)(int), int depth)
{
    volatile int room[16] = {depth};
    return callback(room[0]) + room[1];
}
