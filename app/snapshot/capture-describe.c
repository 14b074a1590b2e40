/* Puts all of a snapshot but its tables into a GVariant. capture-restore.c does the reverse. */
#include "snapshot/capture-format.h"

guint32 ls_string_table_number(LsStringTable *strings, const char *text)
{
    if (!text)
        return 0;
    guint32 number = GPOINTER_TO_UINT(g_hash_table_lookup(strings->numbers, text));
    if (!number) {
        g_ptr_array_add(strings->list, (gpointer)text);
        number = strings->list->len;
        g_hash_table_insert(strings->numbers, (gpointer)text, GUINT_TO_POINTER(number));
    }
    return number;
}

typedef GVariant *(*DescribeFunc)(gconstpointer element, LsStringTable *strings);

static GVariant *describe_array(const char *type, GArray *array, DescribeFunc describe,
                                LsStringTable *strings)
{
    GVariantBuilder builder;
    g_variant_builder_init(&builder, G_VARIANT_TYPE(type));
    for (gsize i = 0; array && i < array->len; i++)
        g_variant_builder_add_value(&builder,
                                    describe(array->data + i * g_array_get_element_size(array), strings));
    return g_variant_builder_end(&builder);
}

static GVariant *describe_pointers(const char *type, gpointer *pointers, guint count, DescribeFunc describe,
                                   LsStringTable *strings)
{
    GVariantBuilder builder;
    g_variant_builder_init(&builder, G_VARIANT_TYPE(type));
    for (guint i = 0; i < count; i++) {
        /* Serialising each at once frees its tree of small values. */
        GVariant *element = describe(pointers[i], strings);
        g_variant_get_data(element);
        g_variant_builder_add_value(&builder, element);
    }
    return g_variant_builder_end(&builder);
}

static GVariant *describe_string(gconstpointer text, LsStringTable *strings)
{
    return g_variant_new_uint32(ls_string_table_number(strings, text));
}

static GVariant *describe_strv(char **strv, LsStringTable *strings)
{
    return describe_pointers("au", (gpointer *)strv, strv ? g_strv_length(strv) : 0, describe_string,
                             strings);
}

static GVariant *describe_holder(gconstpointer element, LsStringTable *strings)
{
    const LsHolder *holder = element;
    return g_variant_new(LS_VARIANT_HOLDER, holder->kind, ls_string_table_number(strings, holder->name),
                         holder->stack, holder->count);
}

static GVariant *describe_holders(GArray *holders, LsStringTable *strings)
{
    return describe_array("a" LS_VARIANT_HOLDER, holders, describe_holder, strings);
}

static GVariant *describe_chain(gconstpointer element, LsStringTable *strings)
{
    const LsChain *chain = element;
    return g_variant_new("(ub@*)", chain->stack, chain->cycle, describe_holders(chain->steps, strings));
}

static GVariant *describe_retained(gconstpointer element, LsStringTable *strings)
{
    const LsRetained *node = element;
    return g_variant_new("(u@*(tt)(tt))", node->parent, describe_holder(&node->holder, strings),
                         node->own.bytes, node->own.blocks, node->retained.bytes, node->retained.blocks);
}

static GVariant *describe_check(gconstpointer element, LsStringTable *strings)
{
    const LsCheck *check = element;
    return g_variant_new(
        "((uuddddbutt)@*@*@*@*)", check->number, check->trigger, check->time, check->pause_seconds,
        check->seconds, check->holders_seconds, check->complete, check->threads_stopped, check->bytes_scanned,
        check->bytes_unreadable,
        describe_pointers("au", check->blind_spots->pdata, check->blind_spots->len, describe_string, strings),
        g_variant_new_fixed_array(G_VARIANT_TYPE("(tt)"), check->totals, LS_N_VERDICTS, sizeof(LsAmount)),
        describe_array("a" LS_VARIANT_CHAIN, check->chains, describe_chain, strings),
        describe_array("a" LS_VARIANT_RETAINED, check->retained, describe_retained, strings));
}

static GVariant *describe_growth_point(gconstpointer element, LsStringTable *strings)
{
    const LsGrowthPoint *point = element;
    return g_variant_new("(dt)", point->time, point->bytes);
}

static GVariant *describe_growth(gconstpointer element, LsStringTable *strings)
{
    const LsGrowth *growth = element;
    return g_variant_new("(u(tt)d@*@*)", growth->stack, growth->gain.bytes, growth->gain.blocks,
                         growth->bytes_per_second,
                         describe_array("a(dt)", growth->history, describe_growth_point, strings),
                         describe_holders(growth->held_by, strings));
}

static GVariant *describe_status(const LsProcessStatus *status)
{
    const LsHeapTotals *heap = &status->heap;
    GVariant *parts[] = {
        g_variant_new("(uiiuibbbdd)", status->id, status->pid, status->parent_pid, status->state,
                      status->status, status->forked, status->bystander, status->paused, status->start_time,
                      status->end_time),
        g_variant_new("(tttttttd)", heap->allocations, heap->frees, heap->unknown_frees, heap->bytes,
                      heap->live_blocks, heap->live_bytes, heap->peak_bytes, heap->peak_time),
        g_variant_new("(tutuu)", status->samples, status->n_checks, status->lost_bytes, status->threads_live,
                      status->threads_total),
        g_variant_new_fixed_array(G_VARIANT_TYPE_UINT64, &status->resident, 1 + LS_N_RESIDENT_PARTS,
                                  sizeof(guint64)),
    };
    return g_variant_new_tuple(parts, G_N_ELEMENTS(parts));
}

static GVariant *describe_process(gconstpointer element, LsStringTable *strings)
{
    const LsProcess *process = element;
    return g_variant_new(
        "(@*@*(uubt)@*@*)", describe_status(&process->status), describe_strv(process->command, strings),
        ls_string_table_number(strings, process->executable),
        ls_string_table_number(strings, process->problem), process->instrumented, process->stack_table_bytes,
        describe_pointers("a" LS_VARIANT_CHECK, process->checks->pdata, process->checks->len, describe_check,
                          strings),
        describe_array("a" LS_VARIANT_GROWTH, process->growth, describe_growth, strings));
}

static GVariant *describe_module(gconstpointer element, LsStringTable *strings)
{
    const LsModule *module = element;
    return g_variant_new(LS_VARIANT_MODULE, ls_string_table_number(strings, module->path),
                         ls_string_table_number(strings, module->build_id), module->modified, module->names,
                         module->system);
}

GVariant *ls_capture_describe(const LsSnapshot *snapshot, LsStringTable *strings)
{
    return g_variant_new(
        "((uubxubi)@*@*@*)", snapshot->profile, snapshot->rate, snapshot->leak_check, snapshot->started,
        ls_string_table_number(strings, snapshot->directory), snapshot->finished, snapshot->exit_status,
        describe_strv(snapshot->skip, strings),
        describe_array("a" LS_VARIANT_MODULE, snapshot->symbols->modules, describe_module, strings),
        describe_pointers("a" LS_VARIANT_PROCESS, snapshot->processes->pdata, snapshot->processes->len,
                          describe_process, strings));
}
