// Loses a vector, whose own allocation lies under many frames of the standard library.
#include <map>
#include <string>
#include <vector>

namespace shop
{
void *volatile sink;

template <typename Item> struct Basket {
    __attribute__((noinline)) static void fill(int count)
    {
        auto add = [count] {
            auto *items = new std::vector<Item>; // @new
            items->reserve(count);               // @reserve
            sink = items;
        };
        add(); // @fill
        sink = nullptr;
    }
};
} // namespace shop

int main(int argc, char **argv)
{
    std::map<std::string, int> words;
    words[argv[0]] = argc;
    shop::Basket<int>::fill(25 * argc); // @main
    return words.size() != 1;
}
