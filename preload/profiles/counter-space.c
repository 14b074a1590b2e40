#include "profiles/counter-space.h"

#include "transport/connection.h"

uint64_t *ls_counters;
static bool is_instrumented;

void ls_counters_introduce(void)
{
    if (ls_connection.state == LS_RECORDING) {
        ls_connection.header->counters = (uintptr_t)ls_counters;
        ls_connection.header->is_instrumented = is_instrumented;
    }
}

LS_EXPORT uint64_t *leakscope_counters_v1(void)
{
    if (!ls_counters)
        ls_counters = ls_counter_space_map();
    is_instrumented = true;
    ls_counters_introduce();
    return ls_counters;
}
