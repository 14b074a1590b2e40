/* The ways in which C++ code drops a pointer. */
#include "common.h"

#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

struct Shape {
    int sides = 3;
};

static volatile int yes = 1;

static NOINLINE void validate(const Shape *shape)
{
    std::string reason = "a reason that is too long for the string itself";
    if (shape->sides < 4 * yes)
        throw std::runtime_error(reason); // @thrown
}

static NOINLINE void draw()
{
    Shape *shape = new Shape;
    std::vector<int> points(10);
    validate(shape);
    USE(points.data());
    delete shape;
}

static void thrown()
{
    try {
        draw();
    } catch (const std::exception &error) {
        puts(error.what());
    }
}

static NOINLINE int draw_and_recover()
{
    Shape *shape = new Shape;
    try {
        validate(shape);
    } catch (const std::exception &error) {
        puts(error.what());
    }
    printf("%d\n", shape->sides);
    return yes; // @caught
}

static void caught()
{
    USE(draw_and_recover());
}

static NOINLINE void fill(std::vector<Shape *> &shapes)
{
    for (int i = 0; i < 5 * yes; i++)
        shapes.push_back(new Shape);
}

static void vector()
{
    std::vector<Shape *> shapes;
    fill(shapes);
    printf("%zu\n", shapes.size());
    USE(0);
} // @vector

std::map<int, Shape *> by_number;

static void map()
{
    by_number[1] = new Shape;
    USE(0);
    by_number.erase(1); // @map
    USE(0);
}

std::unique_ptr<Shape> current;

static void released()
{
    current = std::make_unique<Shape>();
    USE(current.get());
    current.release(); // @released NOLINT(bugprone-unused-return-value)
    USE(0);
}

class Canvas
{
  public:
    Canvas() : background(new Shape)
    {
    }
    NOINLINE virtual ~Canvas();
    Shape *background;
};

Canvas::~Canvas()
{
    USE(background);
} // @owner

static void owner()
{
    Canvas *volatile canvas = new Canvas;
    delete canvas;
    USE(0);
}

struct Picture {
    Shape *frame = new Shape, *motif = new Shape;
    NOINLINE ~Picture();
};

Picture::~Picture()
{
    delete motif; // @destructor
    USE(this);
}

static void destructor()
{
    Picture *volatile picture = new Picture;
    delete picture;
    USE(0);
}

struct Room;
struct Guest {
    std::shared_ptr<Room> room;
};
struct Room {
    std::shared_ptr<Guest> guest;
};

static NOINLINE void look_at(std::shared_ptr<Room> room) // NOLINT(performance-unnecessary-value-param)
{
    USE(room.get());
}

static NOINLINE void check_in(Guest &guest, const std::shared_ptr<Room> &room)
{
    guest.room = room; // @shared-room
    USE(0);
}

static void shared()
{
    auto room = std::make_shared<Room>();
    auto guest = std::make_shared<Guest>();
    look_at(room);
    check_in(*guest, room);
    look_at(room);
    room->guest = guest; // @shared-guest
    USE(0);
}

int main(int, char **argv)
{
    static const Case cases[] = {{"thrown", thrown}, {"caught", caught},        {"vector", vector},
                                 {"map", map},       {"released", released},    {"owner", owner},
                                 {"shared", shared}, {"destructor", destructor}};
    return RUN_CASE(cases, argv[1]);
}
