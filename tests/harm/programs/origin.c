#include "common.h"

int open_plugin(void);

int main(void)
{
    assert(!dlopen("libinner.so", RTLD_NOW));
    assert(open_plugin());
    lose(LOST_BYTES);
}
