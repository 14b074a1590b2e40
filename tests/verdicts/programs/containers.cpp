/* Holds or drops the structure that is named. All of them point into the middle of their blocks. */
#include "common.h"

#include <stdexcept>
#include <string>

struct Link {
    Link *next, *previous;
};
struct Job {
    char name[40];
    Link link;
};

static Link jobs = {&jobs, &jobs};
static std::exception_ptr *volatile error;

OWN_FRAME static void add_jobs(int count, bool both_ways)
{
    while (count--) {
        Link *link = &(new Job())->link;
        link->next = jobs.next;
        if (both_ways) {
            link->previous = &jobs;
            jobs.next->previous = link;
        }
        jobs.next = link;
    }
}

OWN_FRAME static void keep_exception(bool exits)
{
    try {
        throw std::runtime_error("a message that is kept on the heap");
    } catch (...) {
        if (exits)
            exit(0);
        error = new std::exception_ptr(std::current_exception());
    }
}

int main(int argc, char **argv)
{
    std::string kind = argv[2];
    if (kind == "exception" || kind == "caught")
        keep_exception(kind == "caught" && is_held(argv));
    else
        add_jobs(kind == "lone-node" ? 1 : 5, kind != "singly-linked");
    if (!is_held(argv)) {
        jobs = {};
        error = nullptr;
    }
    return 0;
}
