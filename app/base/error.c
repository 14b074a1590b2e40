#include "base/error.h"

GQuark ls_error_quark(void)
{
    return g_quark_from_static_string("leakscope-error");
}
