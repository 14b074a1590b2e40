/* What code compiled with -fmemory-profile and callbacks needs from a runtime, doing nothing. */
void __memprof_init(void)
{
}

void __memprof_version_mismatch_check_v1(void)
{
}

void __memprof_load(void *address)
{
}

void __memprof_store(void *address)
{
}

unsigned long __memprof_shadow_memory_dynamic_address;
