// Answers each line on its stdin after it has made and deleted many objects, and lost one array of them.
#include <iostream>
#include <string>

struct Item {
    ~Item()
    {
        number = 0;
    }
    volatile long number;
};

static Item *volatile kept;

extern "C" __attribute__((noinline)) void lose_items()
{
    for (int i = 0; i < 10; i++)
        new Item[100];
}

int main()
{
    std::cout << "ready" << std::endl;
    for (std::string line; std::getline(std::cin, line); std::cout << "done" << std::endl) {
        for (int i = 0; i < 100; i++) {
            delete new Item;
            delete[] kept;
            kept = new Item[3];
        }
        try {
            ::operator delete(::operator new(-1UL / 4));
            return 1;
        } catch (const std::bad_alloc &) {
            lose_items();
        }
    }
}
