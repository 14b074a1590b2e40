#include "analysis/diagnosis.h"

#include "analysis/culprit.h"
#include "analysis/swelling.h"
#include "snapshot/wording.h"

#include <glib/gi18n.h>

/* A swelling this many times the size of a leak is mentioned beside it. */
enum { FAR_MORE = 16 };

typedef struct {
    const LsSnapshot *snapshot;
    const LsProcess *process;
    const LsBlame *blame;
    const LsCheck *check; /* the last, or NULL */
    GPtrArray *strings;
} Case;

/* Keeps a part of a sentence until the case is closed. */
static const char *keep(const Case *c, char *string)
{
    g_ptr_array_add(c->strings, string);
    return string;
}

static const char *size_text(const Case *c, guint64 bytes)
{
    return keep(c, ls_format_size(bytes));
}

/* "parse_header (http.c:118)" */
static const char *site_text(const Case *c, const LsCulprit *culprit)
{
    if (!culprit->site) {
        /* Translators: this stands in for a function's name after "from" and "led by". */
        return _("an unknown place");
    }
    const char *function = keep(c, ls_format_function(c->snapshot->symbols, culprit->site));
    const char *place = keep(c, ls_format_place(c->snapshot->symbols, culprit->site, FALSE));
    return *place && culprit->site->function ? keep(c, g_strdup_printf("%s (%s)", function, place))
                                             : function;
}

static LsCulprit find_culprit(const Case *c, LsCharge charge)
{
    return ls_find_culprit(c->snapshot->symbols, c->process, c->blame, charge);
}

/* Takes the sentence. `culprit` may be NULL. */
static LsDiagnosis *conclude(const Case *c, LsDiagnosisKind kind, const LsCulprit *culprit, guint64 bytes,
                             char *sentence)
{
    LsDiagnosis *diagnosis = g_new(LsDiagnosis, 1);
    *diagnosis = (LsDiagnosis){
        .kind = kind,
        .process_id = c->process->status.id,
        .culprit = culprit ? culprit->stack : LS_STACK_ROOT,
        .site = culprit ? culprit->site : NULL,
        .bytes = bytes,
    };
    diagnosis->sentence = sentence;
    return diagnosis;
}

static LsDiagnosis *conclude_plainly(const Case *c, LsDiagnosisKind kind, const char *sentence)
{
    return conclude(c, kind, NULL, 0, g_strdup(sentence));
}

static LsDiagnosis *diagnose_growth(const Case *c, const LsSwelling *swelling)
{
    LsCulprit culprit = find_culprit(c, LS_CHARGE_GROWTH);
    const GArray *held_by = NULL;
    double rate = 0;
    for (guint i = 0; i < c->process->growth->len; i++) {
        const LsGrowth *growth = &g_array_index(c->process->growth, LsGrowth, i);
        rate += growth->bytes_per_second;
        if (growth->stack == culprit.stack)
            held_by = growth->held_by;
    }

    const char *gain = size_text(c, swelling->bytes),
               *pace = size_text(c, (guint64)MIN(rate, (double)G_MAXINT64));
    const char *root = held_by && held_by->len ? g_array_index(held_by, LsHolder, 0).name : NULL;
    char *sentence =
        root ? g_strdup_printf(
                   _("Memory is held and growing: up %s at %s a second, led by %s and held by %s."), gain,
                   pace, site_text(c, &culprit), keep(c, ls_text_safe(root)))
             : g_strdup_printf(_("Memory is held and growing: up %s at %s a second, led by %s."), gain, pace,
                               site_text(c, &culprit));
    return conclude(c, LS_DIAGNOSIS_GROWING, &culprit, swelling->bytes, sentence);
}

static LsDiagnosis *diagnose_allocator(const Case *c, const LsSwelling *swelling)
{
    LsCulprit culprit = find_culprit(c, LS_CHARGE_FREED);
    const char *kept = size_text(c, swelling->bytes);
    const char *in_use = size_text(c, swelling->resident.parts[LS_RESIDENT_LIVE_HEAP]);
    char *sentence =
        culprit.site
            ? g_strdup_printf(_("Memory is kept by the allocator: %s beside the %s in use, led by freed "
                                "blocks from %s."),
                              kept, in_use, site_text(c, &culprit))
            : g_strdup_printf(_("Memory is kept by the allocator: %s beside the %s in use."), kept, in_use);
    return conclude(c, LS_DIAGNOSIS_ALLOCATOR, &culprit, swelling->bytes, sentence);
}

static LsDiagnosis *diagnose_mappings(const Case *c, const LsSwelling *swelling)
{
    LsCulprit culprit = find_culprit(c, LS_CHARGE_MAPPED);
    if (culprit.total < swelling->bytes / 2)
        culprit = find_culprit(c, LS_CHARGE_EVER_MAPPED);
    if (culprit.total < swelling->bytes / 2)
        culprit = (LsCulprit){0};

    const char *mapped = size_text(c, swelling->bytes),
               *resident = size_text(c, swelling->resident.rss_bytes);
    char *sentence =
        culprit.site
            ? g_strdup_printf(_("Memory is outside the heap: %s of the resident %s is in the program’s "
                                "own mappings, led by %s."),
                              mapped, resident, site_text(c, &culprit))
            : g_strdup_printf(_("Memory is outside the heap: %s of the resident %s is in the program’s "
                                "static data and own mappings."),
                              mapped, resident);
    return conclude(c, LS_DIAGNOSIS_OUTSIDE_HEAP, &culprit, swelling->bytes, sentence);
}

static LsDiagnosis *diagnose_stacks(const Case *c, const LsSwelling *swelling)
{
    guint32 threads = c->process->status.threads_total;
    char *sentence = g_strdup_printf(
        ngettext("Memory is outside the heap: %s of the resident %s is in the stack of %s thread.",
                 "Memory is outside the heap: %s of the resident %s is in stacks, after %s threads.",
                 threads),
        size_text(c, swelling->bytes), size_text(c, swelling->resident.rss_bytes),
        keep(c, ls_format_count(threads)));
    return conclude(c, LS_DIAGNOSIS_OUTSIDE_HEAP, NULL, swelling->bytes, sentence);
}

static LsDiagnosis *diagnose_swelling(const Case *c, const LsSwelling *swelling)
{
    switch (swelling->kind) {
    case LS_SWELLING_GROWTH:
        return diagnose_growth(c, swelling);
    case LS_SWELLING_ALLOCATOR:
        return diagnose_allocator(c, swelling);
    case LS_SWELLING_MAPPINGS:
        return diagnose_mappings(c, swelling);
    default:
        return diagnose_stacks(c, swelling);
    }
}

/* A small leak must not pass for the reason why the process is large. */
static char *describe_small_loss(const Case *c, const char *lost, const char *site,
                                 const LsSwelling *swelling)
{
    const char *more = size_text(c, swelling->bytes);
    if (swelling->kind == LS_SWELLING_GROWTH) {
        LsCulprit grower = find_culprit(c, LS_CHARGE_GROWTH);
        return g_strdup_printf(
            _("Memory was lost: %s, led by %s, but far more is held and growing: %s, led by %s."), lost, site,
            more, site_text(c, &grower));
    }
    if (swelling->kind == LS_SWELLING_ALLOCATOR)
        return g_strdup_printf(
            _("Memory was lost: %s, led by %s, but far more is kept by the allocator: %s."), lost, site,
            more);
    return g_strdup_printf(_("Memory was lost: %s, led by %s, but far more is outside the heap: %s."), lost,
                           site, more);
}

static LsDiagnosis *diagnose_loss(const Case *c, const LsSwelling *swelling)
{
    LsAmount amount = ls_check_lost(c->check);
    LsCulprit culprit = find_culprit(c, LS_CHARGE_LOST);
    const char *lost = keep(c, ls_format_amount(amount)), *site = site_text(c, &culprit);

    char *sentence;
    if (!c->check->complete)
        sentence = g_strdup_printf(_("Memory seems lost, though the check was incomplete: %s, led by %s."),
                                   lost, site);
    else if (swelling->bytes / FAR_MORE > amount.bytes)
        sentence = describe_small_loss(c, lost, site, swelling);
    else if (culprit.cost == amount.bytes)
        sentence = g_strdup_printf(_("Memory was lost: %s, from %s."), lost, site);
    else
        sentence = g_strdup_printf(_("Memory was lost: %s, led by %s with %s."), lost, site,
                                   size_text(c, culprit.cost));
    return conclude(c, LS_DIAGNOSIS_LOST, &culprit, amount.bytes, sentence);
}

static LsDiagnosis *diagnose_possible(const Case *c)
{
    LsAmount amount = c->check->totals[LS_VERDICT_POSSIBLE];
    LsCulprit culprit = find_culprit(c, LS_CHARGE_POSSIBLE);
    return conclude(c, LS_DIAGNOSIS_POSSIBLE, &culprit, amount.bytes,
                    g_strdup_printf(_("Nothing is lost for certain, but possibly %s, led by %s."),
                                    keep(c, ls_format_amount(amount)), site_text(c, &culprit)));
}

static LsDiagnosis *diagnose_unchecked(const Case *c)
{
    const LsProcessStatus *status = &c->process->status;
    const char *sentence = _("Not checked: the program ended before a check could be made.");
    if (!c->snapshot->leak_check)
        sentence = _("Not checked: leak checks were turned off for this run.");
    else if (status->state == LS_PROCESS_RUNNING)
        sentence = c->snapshot->finished
                       ? _("Not checked: the program was still running when recording ended.")
                       : _("Not checked yet: the program is still running.");
    else if (status->state == LS_PROCESS_DETACHED)
        sentence = _("Not checked: the program runs on, unrecorded.");
    else if (status->state == LS_PROCESS_KILLED)
        sentence = keep(c, g_strdup_printf(_("Not checked: the program’s end (%s) left no time for a check."),
                                           keep(c, ls_format_process_state(status))));
    return conclude_plainly(c, LS_DIAGNOSIS_NOT_CHECKED, sentence);
}

static LsDiagnosis *diagnose_unchecked_end(const Case *c)
{
    return conclude(
        c, LS_DIAGNOSIS_NOT_CHECKED, NULL, 0,
        g_strdup_printf(_("Not checked at the end (%s); the last check, after %s, found nothing lost."),
                        keep(c, ls_format_process_state(&c->process->status)),
                        keep(c, ls_format_duration(c->check->time))));
}

static char *describe_no_leaks(const LsAmount *totals)
{
    guint64 examined = totals[LS_VERDICT_REACHABLE].blocks + totals[LS_VERDICT_SUPPRESSED].blocks;
    g_autofree char *count = ls_format_count(examined);
    g_autofree char *suppressed = ls_format_amount(totals[LS_VERDICT_SUPPRESSED]);
    if (examined == 0)
        return g_strdup(_("No leaks: no block is left on the heap."));
    if (totals[LS_VERDICT_SUPPRESSED].blocks > 0)
        return g_strdup_printf(ngettext("No leaks: %s block was examined, with %s suppressed.",
                                        "No leaks: %s blocks were examined, with %s suppressed.", examined),
                               count, suppressed);
    return g_strdup_printf(ngettext("No leaks: %s block was examined, and it is reachable.",
                                    "No leaks: %s blocks were examined, and all are reachable.", examined),
                           count);
}

static LsDiagnosis *diagnose_samples(const Case *c)
{
    LsCulprit culprit = find_culprit(c, LS_CHARGE_SAMPLES);
    if (!culprit.site)
        return conclude_plainly(c, LS_DIAGNOSIS_SAMPLES, _("No samples were taken."));
    return conclude(
        c, LS_DIAGNOSIS_SAMPLES, &culprit, 0,
        g_strdup_printf(ngettext("The busiest function is %s, with %.0f%% of %s sample.",
                                 "The busiest function is %s, with %.0f%% of %s samples.", culprit.total),
                        keep(c, ls_format_function(c->snapshot->symbols, culprit.site)),
                        100.0 * (double)culprit.cost / (double)culprit.total,
                        keep(c, ls_format_count(culprit.total))));
}

static LsDiagnosis *diagnose_accesses(const Case *c)
{
    LsCulprit culprit = find_culprit(c, LS_CHARGE_ACCESSES);
    if (!culprit.site)
        return conclude_plainly(c, LS_DIAGNOSIS_ACCESSES, _("No accesses to the heap were counted."));
    return conclude(c, LS_DIAGNOSIS_ACCESSES, &culprit, 0,
                    g_strdup_printf(ngettext("The busiest blocks are from %s, with %.0f%% of %s access.",
                                             "The busiest blocks are from %s, with %.0f%% of %s accesses.",
                                             culprit.total),
                                    site_text(c, &culprit),
                                    100.0 * (double)culprit.cost / (double)culprit.total,
                                    keep(c, ls_format_count(culprit.total))));
}

static LsDiagnosis *diagnose_check(const Case *c)
{
    LsSwelling swelling = ls_find_swelling(c->process);
    if (c->check->totals[LS_VERDICT_LOST].blocks > 0)
        return diagnose_loss(c, &swelling);
    if (!c->check->complete)
        return conclude_plainly(c, LS_DIAGNOSIS_INCOMPLETE,
                                _("The check was incomplete, so it cannot tell whether memory was lost."));
    if (swelling.kind != LS_SWELLING_NONE)
        return diagnose_swelling(c, &swelling);
    if (c->process->problem)
        return conclude_plainly(c, LS_DIAGNOSIS_NOT_RECORDED,
                                _("Not recorded to its end, so memory may have been lost unseen."));
    if (c->process->status.state != LS_PROCESS_RUNNING && !ls_trigger_is_final(c->check->trigger))
        return diagnose_unchecked_end(c);
    if (c->snapshot->profile == LS_PROFILE_ACCESS)
        return diagnose_accesses(c);
    if (c->check->totals[LS_VERDICT_POSSIBLE].blocks > 0)
        return diagnose_possible(c);
    return conclude(c, LS_DIAGNOSIS_NO_LEAKS, NULL, 0, describe_no_leaks(c->check->totals));
}

LsDiagnosis *ls_diagnose_process(const LsSnapshot *snapshot, const LsProcess *process, const LsBlame *blame)
{
    g_autoptr(GPtrArray) strings = g_ptr_array_new_with_free_func(g_free);
    Case c = {snapshot, process, blame, ls_process_last_check(process), strings};
    if (c.check)
        return diagnose_check(&c);
    if (process->problem && process->sites->len == 0)
        return conclude_plainly(&c, LS_DIAGNOSIS_NOT_RECORDED, _("Not recorded, so nothing is known of it."));
    if (ls_profile_is_sampled(snapshot->profile))
        return diagnose_samples(&c);
    if (process->problem)
        return conclude_plainly(&c, LS_DIAGNOSIS_NOT_RECORDED,
                                _("Not recorded to its end, and so not checked."));
    if (snapshot->profile == LS_PROFILE_ACCESS && !snapshot->leak_check)
        return diagnose_accesses(&c);
    return diagnose_unchecked(&c);
}

/* An image that only went on to run another, as after fork, has nothing to say. */
static gboolean speaks_for_run(const LsProcess *process)
{
    gboolean passed_on = process->status.state == LS_PROCESS_REPLACED && process->checks->len == 0;
    return !process->status.bystander && !passed_on;
}

static GPtrArray *list_speakers(const LsSnapshot *snapshot)
{
    GPtrArray *speakers = g_ptr_array_new();
    for (guint i = 0; i < snapshot->processes->len; i++)
        if (speaks_for_run(g_ptr_array_index(snapshot->processes, i)))
            g_ptr_array_add(speakers, g_ptr_array_index(snapshot->processes, i));
    if (speakers->len == 0)
        g_ptr_array_extend(speakers, snapshot->processes, NULL, NULL);
    return speakers;
}

/* Among diagnoses of one kind. */
static guint64 weight_of(const LsSnapshot *snapshot, const LsDiagnosis *diagnosis)
{
    const LsProcessStatus *status = &ls_snapshot_find_process(snapshot, diagnosis->process_id)->status;
    if (diagnosis->kind == LS_DIAGNOSIS_SAMPLES)
        return status->samples;
    return diagnosis->kind == LS_DIAGNOSIS_ACCESSES ? status->heap.bytes : diagnosis->bytes;
}

/* With several processes, a sentence must say which it means, or else hold for all. */
static char *widen(const LsSnapshot *snapshot, const GPtrArray *speakers, const LsDiagnosis *diagnosis)
{
    LsAmount totals[LS_N_VERDICTS] = {{0}};
    gboolean holds_for_all = diagnosis->kind == LS_DIAGNOSIS_NO_LEAKS;
    for (guint i = 0; i < speakers->len && holds_for_all; i++) {
        const LsCheck *check = ls_process_last_check(g_ptr_array_index(speakers, i));
        holds_for_all = check != NULL;
        for (guint verdict = 0; check && verdict < LS_N_VERDICTS; verdict++)
            ls_amount_add(&totals[verdict], check->totals[verdict]);
    }
    if (holds_for_all)
        return describe_no_leaks(totals);
    const LsProcess *process = ls_snapshot_find_process(snapshot, diagnosis->process_id);
    g_autofree char *raw =
        g_path_get_basename(process->command && *process->command ? *process->command : "?");
    g_autofree char *name = ls_text_safe(raw);
    /* Translators: a program's name and process id, and then a whole sentence about it. */
    return g_strdup_printf(_("%s (pid %d) — %s"), name, process->status.pid, diagnosis->sentence);
}

LsDiagnosis *ls_diagnose_snapshot(const LsSnapshot *snapshot, const LsBlame *blame)
{
    g_autoptr(GPtrArray) speakers = list_speakers(snapshot);
    LsDiagnosis *gravest = ls_diagnose_process(snapshot, g_ptr_array_index(speakers, 0), blame);
    for (guint i = 1; i < speakers->len; i++) {
        LsDiagnosis *other = ls_diagnose_process(snapshot, g_ptr_array_index(speakers, i), blame);
        gboolean graver = other->kind == gravest->kind
                              ? weight_of(snapshot, other) > weight_of(snapshot, gravest)
                              : other->kind < gravest->kind;
        ls_diagnosis_free(graver ? gravest : other);
        gravest = graver ? other : gravest;
    }
    if (speakers->len > 1) {
        char *sentence = widen(snapshot, speakers, gravest);
        g_free(gravest->sentence);
        gravest->sentence = sentence;
    }
    return gravest;
}

void ls_diagnosis_free(LsDiagnosis *diagnosis)
{
    if (diagnosis)
        g_free(diagnosis->sentence);
    g_free(diagnosis);
}

const char *ls_diagnosis_key(LsDiagnosisKind kind)
{
    static const char *const keys[LS_N_DIAGNOSIS_KINDS] = {
        "lost",        "incomplete", "growing",  "outside-heap", "allocator", "not-recorded",
        "not-checked", "possible",   "no-leaks", "samples",      "accesses",
    };
    return keys[kind];
}
