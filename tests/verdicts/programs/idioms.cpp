/* Holds one block by the kind of pointer that is named. */
#include "common.h"

#include <string>

struct Element {
    long value;
    ~Element()
    {
        use(this);
    }
};
struct alignas(64) WideElement : Element {
};

struct First {
    virtual ~First() = default;
    long value;
};
struct Second {
    virtual ~Second() = default;
};
struct Both : First, Second {
};

template <typename Length> static void *after_length(Length length)
{
    auto *header = static_cast<Length *>(malloc(sizeof length + length + 1));
    *header = length;
    return header + 1;
}

static void *after_counts(size_t length)
{
    auto *header = static_cast<size_t *>(calloc(1, 32 + (length + 15) / 16 * 16));
    header[1] = length;
    return header + 4;
}

static void *volatile global;

static void *pointer_of(const std::string &kind)
{
    return kind == "cookie"        ? new Element[5]
           : kind == "no-elements" ? new Element[0]
           : kind == "wide-cookie" ? static_cast<void *>(new WideElement[2])
           : kind == "second-base" ? static_cast<Second *>(new Both)
           : kind == "length"      ? after_length<size_t>(100)
           : kind == "padded"      ? after_counts(104)
           : kind == "empty"       ? malloc(0)
           : kind == "tagged"      ? static_cast<char *>(make_block()) + 3
                                   : static_cast<char *>(make_block()) + 40;
}

int main(int argc, char **argv)
{
    global = pointer_of(argv[2]);
    if (!is_held(argv))
        global = nullptr;
    return 0;
}
