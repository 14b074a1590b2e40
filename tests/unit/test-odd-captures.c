/* Whatever the validator accepts, every report and analysis survives. The changes are made through the
 * capture's schema, so a new field is covered as soon as it is saved. `-m thorough` runs for minutes. */
#include "snapshot/capture-format.h"
#include "support/capture-bytes.h"
#include "support/made-up.h"

typedef struct {
    const LsField *field;
    gpointer row;
} Slot;

/* Chooses a field first, so that long tables do not take all the changes. */
static gboolean choose_slot(GRand *random, const LsSchema *table, gpointer row, Slot *slot)
{
    *slot = (Slot){&table->fields[g_rand_int_range(random, 0, (gint32)table->n_fields)], row};
    if (!slot->field->table || g_rand_int_range(random, 0, 6) == 0)
        return TRUE;
    LsRows rows = ls_field_rows(slot->field, row);
    guint index = g_rand_boolean(random) ? 0 : g_rand_int(random);
    index = slot->field->member == LS_MEMBER_OBJECTS && !index && table != &ls_run_schema ? rows.count - 1
                                                                                          : index;
    return rows.count && choose_slot(random, slot->field->table, ls_rows_at(rows, index % rows.count), slot);
}

static guint64 choose_number(GRand *random, const LsField *field)
{
    static const guint64 integers[] = {
        0,          0,          0,           1,          1,          2,          3,
        4,          G_MAXINT32, G_MAXUINT32, 1ULL << 40, G_MAXINT64, 1ULL << 63, G_MAXUINT64 - 40000,
        G_MAXUINT64};
    static const double reals[] = {0, -1, 1e-300, 1e10, -1e10, 9e18};
    guint64 number = integers[g_rand_int(random) % G_N_ELEMENTS(integers)];
    if (field->coding == LS_CODING_REAL)
        memcpy(&number, &reals[g_rand_int(random) % G_N_ELEMENTS(reals)], sizeof number);
    return field->limit ? g_rand_int(random) % field->limit : number;
}

static void change(GRand *random, Slot slot)
{
    const LsField *field = slot.field;
    gpointer *pointer = &LS_FIELD_VALUE(gpointer, field, slot.row);
    const char *text = g_rand_boolean(random) ? NULL : g_rand_boolean(random) ? "" : MADE_UP_HOSTILE_NAME;
    guint length = g_rand_int_range(random, 0, 3);
    if (field->member == LS_MEMBER_NUMBER) {
        memcpy((char *)slot.row + field->offset, &(guint64){choose_number(random, field)}, field->size);
    } else if (field->member == LS_MEMBER_STRING) {
        g_free(*pointer);
        *pointer = g_strdup(text);
    } else if (field->member == LS_MEMBER_NAME) {
        *pointer = (gpointer)text;
    } else if (field->member == LS_MEMBER_STRV) {
        g_strfreev(*pointer);
        *pointer = g_strdupv((char *[]){(char *)text, NULL});
    } else if (field->member == LS_MEMBER_ARRAY && *pointer) {
        g_array_set_size(*pointer, MIN(length, ((GArray *)*pointer)->len));
    } else if (field->member == LS_MEMBER_OBJECTS) {
        g_ptr_array_set_size(*pointer, (int)MIN(length, ((GPtrArray *)*pointer)->len));
    }
}

static LsSnapshot *reload(const LsSnapshot *snapshot)
{
    g_autoptr(GByteArray) bytes = capture_to_bytes(snapshot);
    return capture_from_bytes(bytes->data, bytes->len, NULL);
}

/* Changes pile up, as long as the validator accepts them. Takes the snapshot. */
static LsSnapshot *change_a_little(GRand *random, LsSnapshot *snapshot, guint *n_accepted)
{
    g_autoptr(LsSnapshot) changed = reload(snapshot);
    for (int left = g_rand_int_range(random, 1, 4); left > 0;) {
        Slot slot;
        guint where = g_rand_int_range(random, 0, 10);
        const LsSchema *processes = ls_schema_find_field(&ls_run_schema, "processes")->table;
        guint index = g_rand_boolean(random) ? 0 : g_rand_int(random) % MAX(changed->processes->len, 1);
        if (where == 0 ? choose_slot(random, &ls_symbols_schema, changed->symbols, &slot)
            : where == 1 || !changed->processes->len
                ? choose_slot(random, &ls_run_schema, changed, &slot)
                : choose_slot(random, processes, changed->processes->pdata[index], &slot)) {
            change(random, slot);
            left--;
        }
    }
    if (ls_snapshot_find_fault(changed))
        return snapshot;
    ++*n_accepted;
    ls_snapshot_unref(snapshot);
    return g_steal_pointer(&changed);
}

static void test_random_changes(void)
{
    guint n_accepted = 0, n_seeds = g_test_thorough() ? 600 : 12;
    for (guint seed = 0; seed < n_seeds; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(LsSnapshot) sample =
            made_up_sample(seed % 2 ? LS_PROFILE_MEMORY : seed / 2 % LS_N_PROFILES);
        g_autoptr(LsSnapshot) snapshot = reload(sample);
        for (guint round = 1; round <= 120; round++) {
            snapshot = change_a_little(random, snapshot, &n_accepted);
            if (round % 15)
                continue;
            exercise_snapshot(snapshot);
            exercise_diff(sample, snapshot);
            exercise_diff(snapshot, sample);
        }
    }
    g_assert_cmpuint(n_accepted, >, 50UL * n_seeds);
}

/* No recording makes one, as a profile of time has no checks. */
static void test_time_profile_with_one_checked_process(void)
{
    g_autoptr(LsSnapshot) saved = made_up_sample(LS_PROFILE_TIME);
    made_up_check(made_up_process(saved, "checked"));
    g_autoptr(LsSnapshot) snapshot = reload(saved);
    exercise_snapshot(snapshot);
    g_autofree char *text = report_to_text(snapshot, LS_FORMAT_TEXT);
    g_assert_true(g_str_has_prefix(text, "checked (pid 4002) — No leaks"));
}

static void test_rates_that_overflow_together(void)
{
    g_autoptr(LsSnapshot) saved = made_up_snapshot();
    LsProcess *process = made_up_process(saved, "fast");
    made_up_check(process);
    LsGrowth growth = {made_up_stack(saved, process, "main"), {1000000, 1}, 9e18};
    for (guint i = 0; i < 3; i++)
        g_array_append_val(process->growth, growth);
    g_autoptr(LsSnapshot) snapshot = reload(saved);
    g_autofree char *text = report_to_text(snapshot, LS_FORMAT_TEXT);
    g_assert_true(g_str_has_prefix(text, "Memory is held and growing: up 3.0 MB at 9.2 EB a second"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/odd-captures/time-profile-with-one-checked-process",
                    test_time_profile_with_one_checked_process);
    g_test_add_func("/odd-captures/rates-that-overflow-together", test_rates_that_overflow_together);
    g_test_add_func("/odd-captures/random-changes", test_random_changes);
    return g_test_run();
}
