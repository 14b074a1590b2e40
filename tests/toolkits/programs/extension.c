/* A native extension for Node, Java and Python's ctypes. */
#include "plant.h"

DEFINE_PLANT(strdup(getenv("PLANT")))

void *napi_register_module_v1(void *environment, void *exports)
{
    plant();
    return exports;
}

int JNI_OnLoad(void *machine, void *reserved)
{
    enum { JNI_VERSION_1_8 = 0x10008 };
    plant();
    return JNI_VERSION_1_8;
}

void run(void)
{
    plant();
}
