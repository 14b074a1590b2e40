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
    g_free(leak->contents);
    g_free(leak->type.name);
    g_clear_pointer(&leak->cycle, g_array_unref);
    g_clear_pointer(&leak->blocks, g_array_unref);
}

LsHolder ls_holder_copy(const LsHolder *holder)
{
    LsHolder copy = *holder;
    copy.name = g_strdup(holder->name);
    copy.type = g_strdup(holder->type);
    copy.field = g_strdup(holder->field);
    return copy;
}

void ls_holder_clear(LsHolder *holder)
{
    g_free(holder->name);
    g_free(holder->type);
    g_free(holder->field);
}

static void clear_type_total(gpointer data)
{
    g_free(((LsTypeTotal *)data)->name);
}

static void clear_chain(gpointer data)
{
    g_clear_pointer(&((LsChain *)data)->steps, g_array_unref);
}

static void clear_retained(gpointer data)
{
    ls_holder_clear(&((LsRetained *)data)->holder);
}

GArray *ls_holder_array_new(void)
{
    return array_with_clear(sizeof(LsHolder), (GDestroyNotify)ls_holder_clear);
}

LsCheck *ls_check_new(void)
{
    LsCheck *check = g_atomic_rc_box_new0(LsCheck);
    check->blind_spots = g_ptr_array_new_with_free_func(g_free);
    check->leaks = array_with_clear(sizeof(LsLeak), clear_leak);
    check->types = array_with_clear(sizeof(LsTypeTotal), clear_type_total);
    check->chains = array_with_clear(sizeof(LsChain), clear_chain);
    check->retained = array_with_clear(sizeof(LsRetained), clear_retained);
    return check;
}

static void clear_check(gpointer data)
{
    LsCheck *check = data;
    g_ptr_array_unref(check->blind_spots);
    g_array_unref(check->leaks);
    g_array_unref(check->types);
    g_array_unref(check->chains);
    g_array_unref(check->retained);
}

LS_DEFINE_REF_AND_UNREF(LsCheck, ls_check, clear_check)

static LsLeak copy_leak(LsLeak leak)
{
    leak.suppression = g_strdup(leak.suppression);
    leak.unloaded_holder = g_strdup(leak.unloaded_holder);
    leak.contents = g_strdup(leak.contents);
    leak.type.name = g_strdup(leak.type.name);
    leak.cycle = leak.cycle ? g_array_ref(leak.cycle) : NULL;
    leak.blocks = leak.blocks ? g_array_ref(leak.blocks) : NULL;
    return leak;
}

LsCheck *ls_check_copy(const LsCheck *check)
{
    LsCheck *copy = g_atomic_rc_box_dup(sizeof *check, (LsCheck *)check);
    g_ptr_array_ref(copy->blind_spots);
    g_array_ref(copy->types);
    g_array_ref(copy->chains);
    g_array_ref(copy->retained);
    copy->leaks = array_with_clear(sizeof(LsLeak), clear_leak);
    for (guint i = 0; i < check->leaks->len; i++) {
        LsLeak leak = copy_leak(g_array_index(check->leaks, LsLeak, i));
        g_array_append_val(copy->leaks, leak);
    }
    return copy;
}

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

/* A chain takes any pointer back for a cycle. That is all that a capture without types has. */
const GArray *ls_check_find_cycle(const LsCheck *check, const LsLeak *leak)
{
    if (leak->cycle && leak->cycle->len)
        return leak->cycle;
    const LsChain *chain = check && !leak->type.name ? ls_check_find_chain(check, leak->stack) : NULL;
    return chain && chain->cycle ? chain->steps : NULL;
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
