/* Makes a snapshot from a capture's description. GVariant turns malformed bytes into zeroes, and
 * capture-validate.c checks the values afterwards. */
#include "snapshot/capture-format.h"

static const char *find_string(LsStringSource *strings, guint32 number)
{
    strings->damaged |= number > strings->count;
    return number && !strings->damaged ? strings->list[number - 1] : NULL;
}

static gboolean charge(LsStringSource *strings, guint64 bytes)
{
    strings->damaged |= bytes > strings->budget;
    strings->budget -= MIN(bytes, strings->budget);
    return !strings->damaged;
}

char *ls_string_source_copy(LsStringSource *strings, guint32 number)
{
    const char *text = find_string(strings, number);
    return text && charge(strings, strlen(text)) ? g_strdup(text) : NULL;
}

const char *ls_string_source_keep(LsStringSource *strings, guint32 number, LsSymbols *symbols)
{
    const char *text = find_string(strings, number);
    if (text && !strings->kept[number - 1])
        strings->kept[number - 1] = ls_symbols_keep_string(symbols, text);
    return text ? strings->kept[number - 1] : NULL;
}

static void restore_strings(GVariant *numbers, GPtrArray *into, LsStringSource *strings)
{
    gsize count = 0;
    const guint32 *list = g_variant_get_fixed_array(numbers, &count, sizeof(guint32));
    for (gsize i = 0; i < count && !strings->damaged; i++) {
        strings->damaged = list[i] == 0;
        char *text = ls_string_source_copy(strings, list[i]);
        if (text)
            g_ptr_array_add(into, text);
    }
}

static char **restore_strv(GVariant *numbers, LsStringSource *strings)
{
    GPtrArray *strv = g_ptr_array_new();
    restore_strings(numbers, strv, strings);
    g_ptr_array_add(strv, NULL);
    return (char **)g_ptr_array_free(strv, FALSE);
}

static void restore_fixed(GVariant *array, gpointer into, gsize count, gsize element_size,
                          LsStringSource *strings)
{
    gsize found = 0;
    gconstpointer data = g_variant_get_fixed_array(array, &found, element_size);
    if (found == count)
        memcpy(into, data, count * element_size);
    else
        strings->damaged = TRUE;
}

typedef void (*RestoreFunc)(GVariant *value, gpointer element, LsStringSource *strings);

static GArray *restore_array(GVariant *values, GArray *array, RestoreFunc restore, LsStringSource *strings)
{
    gsize element_size = g_array_get_element_size(array);
    gsize count = g_variant_n_children(values);
    for (gsize i = 0; i < count && charge(strings, element_size); i++) {
        g_autoptr(GVariant) value = g_variant_get_child_value(values, i);
        g_array_set_size(array, i + 1);
        restore(value, array->data + i * element_size, strings);
    }
    return array;
}

static void restore_holder(GVariant *value, gpointer element, LsStringSource *strings)
{
    LsHolder *holder = element;
    guint32 name = 0;
    g_variant_get(value, LS_VARIANT_HOLDER, &holder->kind, &name, &holder->stack, &holder->count);
    holder->name = ls_string_source_copy(strings, name);
}

static void restore_chain(GVariant *value, gpointer element, LsStringSource *strings)
{
    LsChain *chain = element;
    g_autoptr(GVariant) steps = NULL;
    g_variant_get(value, "(ub@*)", &chain->stack, &chain->cycle, &steps);
    chain->steps = restore_array(steps, ls_holder_array_new(), restore_holder, strings);
}

static void restore_retained(GVariant *value, gpointer element, LsStringSource *strings)
{
    LsRetained *node = element;
    g_autoptr(GVariant) holder = NULL;
    g_variant_get(value, "(u@*(tt)(tt))", &node->parent, &holder, &node->own.bytes, &node->own.blocks,
                  &node->retained.bytes, &node->retained.blocks);
    restore_holder(holder, &node->holder, strings);
}

static LsCheck *restore_check(GVariant *value, LsStringSource *strings)
{
    LsCheck *check = ls_check_new();
    g_autoptr(GVariant) blind_spots = NULL, totals = NULL, chains = NULL, retained = NULL;
    g_variant_get(value, "((uuddddbutt)@*@*@*@*)", &check->number, &check->trigger, &check->time,
                  &check->pause_seconds, &check->seconds, &check->holders_seconds, &check->complete,
                  &check->threads_stopped, &check->bytes_scanned, &check->bytes_unreadable, &blind_spots,
                  &totals, &chains, &retained);
    restore_strings(blind_spots, check->blind_spots, strings);
    restore_fixed(totals, check->totals, LS_N_VERDICTS, sizeof(LsAmount), strings);
    restore_array(chains, check->chains, restore_chain, strings);
    restore_array(retained, check->retained, restore_retained, strings);
    return check;
}

static void restore_growth_point(GVariant *value, gpointer element, LsStringSource *strings)
{
    LsGrowthPoint *point = element;
    g_variant_get(value, "(dt)", &point->time, &point->bytes);
}

static void restore_growth(GVariant *value, gpointer element, LsStringSource *strings)
{
    LsGrowth *growth = element;
    g_autoptr(GVariant) history = NULL, held_by = NULL;
    g_variant_get(value, "(u(tt)d@*@*)", &growth->stack, &growth->gain.bytes, &growth->gain.blocks,
                  &growth->bytes_per_second, &history, &held_by);
    growth->history = restore_array(history, g_array_new(FALSE, TRUE, sizeof(LsGrowthPoint)),
                                    restore_growth_point, strings);
    growth->held_by = restore_array(held_by, ls_holder_array_new(), restore_holder, strings);
}

static void restore_status(GVariant *value, LsProcessStatus *status, LsStringSource *strings)
{
    LsHeapTotals *heap = &status->heap;
    g_variant_get_child(value, 0, "(uiiuibbbdd)", &status->id, &status->pid, &status->parent_pid,
                        &status->state, &status->status, &status->forked, &status->bystander, &status->paused,
                        &status->start_time, &status->end_time);
    g_variant_get_child(value, 1, "(tttttttd)", &heap->allocations, &heap->frees, &heap->unknown_frees,
                        &heap->bytes, &heap->live_blocks, &heap->live_bytes, &heap->peak_bytes,
                        &heap->peak_time);
    g_variant_get_child(value, 2, "(tutuu)", &status->samples, &status->n_checks, &status->lost_bytes,
                        &status->threads_live, &status->threads_total);
    g_autoptr(GVariant) resident = g_variant_get_child_value(value, 3);
    restore_fixed(resident, &status->resident, 1 + LS_N_RESIDENT_PARTS, sizeof(guint64), strings);
}

LsProcess *ls_capture_restore_process(GVariant *description, LsStringSource *strings)
{
    LsProcess *process = ls_process_new();
    g_autoptr(GVariant) status = NULL, command = NULL, checks = NULL, growth = NULL;
    guint32 executable = 0, problem = 0;
    g_variant_get(description, "(@*@*(uubt)@*@*)", &status, &command, &executable, &problem,
                  &process->instrumented, &process->stack_table_bytes, &checks, &growth);
    restore_status(status, &process->status, strings);
    process->command = restore_strv(command, strings);
    process->executable = ls_string_source_copy(strings, executable);
    process->problem = ls_string_source_copy(strings, problem);
    strings->damaged |= g_variant_n_children(checks) > LS_KEPT_CHECKS;
    for (gsize i = 0; i < g_variant_n_children(checks) && !strings->damaged; i++) {
        g_autoptr(GVariant) check = g_variant_get_child_value(checks, i);
        g_ptr_array_add(process->checks, restore_check(check, strings));
    }
    restore_array(growth, process->growth, restore_growth, strings);
    return process;
}

static void restore_modules(GVariant *modules, LsSymbols *symbols, LsStringSource *strings)
{
    for (gsize i = 0; i < g_variant_n_children(modules); i++) {
        LsModule module = {0};
        guint32 path = 0, build_id = 0;
        g_variant_get_child(modules, i, LS_VARIANT_MODULE, &path, &build_id, &module.modified, &module.names,
                            &module.system);
        module.path = ls_string_source_keep(strings, path, symbols);
        module.build_id = ls_string_source_keep(strings, build_id, symbols);
        g_array_append_val(symbols->modules, module);
    }
}

LsSnapshot *ls_capture_restore_run(GVariant *run, LsStringSource *strings)
{
    LsSnapshot *snapshot = ls_snapshot_new(ls_symbols_new());
    g_autoptr(GVariant) skip = NULL, modules = NULL;
    guint32 directory = 0;
    g_variant_get(run, "((uubxubi)@*@*@*)", &snapshot->profile, &snapshot->rate, &snapshot->leak_check,
                  &snapshot->started, &directory, &snapshot->finished, &snapshot->exit_status, &skip,
                  &modules, NULL);
    snapshot->directory = ls_string_source_copy(strings, directory);
    g_strfreev(snapshot->skip);
    snapshot->skip = restore_strv(skip, strings);
    restore_modules(modules, snapshot->symbols, strings);
    return snapshot;
}
