/* Uses every operator delete once, and then loses one block from every operator new. */
#include "common.h"

#include <new>

static const auto wide = std::align_val_t(64);

static void pair_them()
{
    operator delete(operator new(8));
    operator delete(operator new(8), 8);
    operator delete(operator new(8, std::nothrow), std::nothrow);
    operator delete(operator new(8, wide), wide);
    operator delete(operator new(8, wide), 8, wide);
    operator delete(operator new(8, wide, std::nothrow), wide, std::nothrow);
    operator delete[](operator new[](8));
    operator delete[](operator new[](8), 8);
    operator delete[](operator new[](8, std::nothrow), std::nothrow);
    operator delete[](operator new[](8, wide), wide);
    operator delete[](operator new[](8, wide), 8, wide);
    operator delete[](operator new[](8, wide, std::nothrow), wide, std::nothrow);
}

int main()
{
    pair_them();
    use(operator new(1));
    use(operator new(2, std::nothrow));
    use(operator new(64, wide));
    use(operator new(128, wide, std::nothrow));
    use(operator new[](4));
    use(operator new[](8, std::nothrow));
    use(operator new[](256, wide));
    use(operator new[](512, wide, std::nothrow));
    return 0;
}
