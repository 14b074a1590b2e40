#include "common.h"

#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace zoo
{
struct Animal {
    virtual ~Animal() = default;
    long legs = 4;
};

struct Cat : Animal {
    long lives = 9;
};
} // namespace zoo

struct Point {
    OWN_FRAME Point() : x(1), y(2)
    {
    }
    long x, y;
};

struct Cage {
    zoo::Cat cat;
    long number;
};

struct Room;

struct Session : std::enable_shared_from_this<Session> {
    std::shared_ptr<Room> room;
};

struct Room {
    std::map<int, int> seats{{1, 2}};
    std::vector<std::shared_ptr<Session>> members;
};

struct Server {
    long port;
    std::list<std::string> history;
};

Server &server = *new Server;

OWN_FRAME static void lose_cat()
{
    zoo::Animal *animal = new zoo::Cat;
    use(animal);
}

OWN_FRAME static void lose_point()
{
    use(new Point);
}

OWN_FRAME static void lose_cage()
{
    Cage *cage = new Cage;
    use(cage);
}

OWN_FRAME static void lose_cats()
{
    std::allocator<zoo::Cat> allocator;
    zoo::Cat *cats = allocator.allocate(3);
    std::uninitialized_value_construct_n(cats, 3);
    use(cats);
}

OWN_FRAME static void lose_cycle()
{
    auto room = std::make_shared<Room>();
    auto session = std::make_shared<Session>();
    room->members.push_back(session);
    session->room = room;
}

template <typename T> __attribute__((always_inline)) static inline void abandon(std::shared_ptr<T> pointer)
{
    alignas(std::shared_ptr<T>) char room[sizeof pointer];
    use(new (room) std::shared_ptr<T>(std::move(pointer)));
}

/* Both point back at themselves, the one weakly and the other from the root of its map. */
OWN_FRAME static void lose_session()
{
    abandon(std::make_shared<Session>());
}

OWN_FRAME static void lose_room()
{
    Room *room = new Room;
    use(room);
}

/* Its vtable pointer is moved to each word around the right one, and to places that are no vtable at all. */
OWN_FRAME static void lose_damaged()
{
    static const char *const table[] = {"N3zoo3CatE", "N3zoo3CatE", "N3zoo3CatE"};
    static int round;
    zoo::Cat cat;
    char *vtable;
    memcpy(&vtable, (void *)&cat, sizeof vtable);
    const void *wrong[REPEATS] = {vtable - 16, vtable - 8, vtable + 8, vtable + 16,   vtable + 1,
                                  table + 2,   table[0],   &round,     (void *)abort, (void *)-8L};
    void *block = operator new(sizeof cat);
    memcpy(block, &wrong[round++], sizeof vtable);
    use(block);
}

OWN_FRAME static void keep_line()
{
    server.history.emplace_back(300, 'h');
}

int main()
{
    for (auto function : {lose_cat, lose_point, lose_cage, lose_cats, lose_cycle, lose_session, lose_room,
                          lose_damaged, keep_line})
        repeat(function);
}
