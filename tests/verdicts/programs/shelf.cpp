/* Loses an object with the containers that it owns, and an array. test-basics.c knows the lines. */
#include "common.h"

#include <memory>
#include <string>
#include <vector>

namespace shop
{
struct Shelf {
    std::vector<int> counts;
    std::string label;
};

OWN_FRAME void stock()
{
    auto shelf = std::make_unique<Shelf>();
    shelf->counts.resize(25);
    shelf->label.assign(99, 'x');
    use(shelf.release());
    use(new double[9]);
}
} // namespace shop

int main()
{
    shop::stock();
    return 0;
}
