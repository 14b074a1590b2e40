/* Destructors allocate while an exception, pthread_exit or a cancellation unwinds the stack. */
#include "common.h"

#include <stdexcept>

static int n_destroyed;

struct Guard {
    ~Guard()
    {
        churn(3);
        n_destroyed++;
    }
};

static void *leave(void *by_exit)
{
    Guard guard;
    if (by_exit)
        pthread_exit(nullptr);
    for (;; pthread_testcancel())
        churn(10);
}

int main()
{
    try {
        Guard guard;
        throw std::runtime_error("a message too long to fit inside the string");
    } catch (const std::exception &) {
        churn(3);
    }
    end_thread(start_thread(leave, &n_destroyed));
    pthread_t cancelled = start_thread(leave, nullptr);
    pthread_cancel(cancelled);
    end_thread(cancelled);
    assert(n_destroyed == 3);
    lose(LOST_BYTES);
}
