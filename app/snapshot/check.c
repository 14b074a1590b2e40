#include "snapshot/check.h"

#include "base/shared.h"

static GArray *array_with_clear(guint element_size, GDestroyNotify clear)
{
    GArray *array = g_array_new(FALSE, TRUE, element_size);
    g_array_set_clear_func(array, clear);
    return array;
}

static void clear_leak(gpointer data)
{
    LsLeak *leak = data;
    g_free(leak->suppression);
    g_free(leak->unloaded_holder);
    g_clear_pointer(&leak->blocks, g_array_unref);
}

static void clear_holder(gpointer data)
{
    g_free(((LsHolder *)data)->name);
}

static void clear_chain(gpointer data)
{
    g_clear_pointer(&((LsChain *)data)->steps, g_array_unref);
}

static void clear_retained(gpointer data)
{
    clear_holder(&((LsRetained *)data)->holder);
}

GArray *ls_holder_array_new(void)
{
    return array_with_clear(sizeof(LsHolder), clear_holder);
}

LsCheck *ls_check_new(void)
{
    LsCheck *check = g_atomic_rc_box_new0(LsCheck);
    check->blind_spots = g_ptr_array_new_with_free_func(g_free);
    check->leaks = array_with_clear(sizeof(LsLeak), clear_leak);
    check->chains = array_with_clear(sizeof(LsChain), clear_chain);
    check->retained = array_with_clear(sizeof(LsRetained), clear_retained);
    return check;
}

static void clear_check(gpointer data)
{
    LsCheck *check = data;
    g_ptr_array_unref(check->blind_spots);
    g_array_unref(check->leaks);
    g_array_unref(check->chains);
    g_array_unref(check->retained);
}

LS_DEFINE_REF_AND_UNREF(LsCheck, ls_check, clear_check)

LsAmount ls_check_lost(const LsCheck *check)
{
    LsAmount lost = check->totals[LS_VERDICT_LOST];
    ls_amount_add(&lost, check->totals[LS_VERDICT_INDIRECT]);
    return lost;
}

const LsChain *ls_check_find_chain(const LsCheck *check, LsStackId stack)
{
    for (guint i = 0; i < check->chains->len; i++) {
        const LsChain *chain = &g_array_index(check->chains, LsChain, i);
        if (chain->stack == stack)
            return chain;
    }
    return NULL;
}

const char *ls_verdict_key(LsVerdict verdict)
{
    static const char *const keys[LS_N_VERDICTS] = {"lost", "indirect", "possible", "reachable",
                                                    "suppressed"};
    return keys[verdict];
}

const char *ls_call_symbol(LsCall call)
{
    static const char *const symbols[LS_N_CALLS] = {
        "malloc", "calloc", "realloc", "memalign", "_Znwm", "_Znam", "leakscope_pool_alloc", "mmap",
    };
    return symbols[call];
}
