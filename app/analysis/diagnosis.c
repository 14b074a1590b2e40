#include "analysis/diagnosis.h"

#include "analysis/leak-groups.h"
#include "analysis/outcome.h"
#include "analysis/rss-cause.h"
#include "analysis/top-site.h"
#include "snapshot/wording.h"

#include <glib/gi18n.h>

/* Another cause of RSS is mentioned beside a leak if it is this many times larger. */
enum { FAR_MORE = 16 };

/* After so long without a rise, the heap is no longer said to be growing. */
enum { FLAT_SECONDS = 30 };

typedef struct {
    const LsSnapshot *snapshot;
    const LsProcess *process;
    const LsBlame *blame;
    const LsCheck *check; /* the last, or NULL */
    GPtrArray *strings;
} Context;

/* Frees the string once the diagnosis is made. */
static const char *keep(const Context *c, char *string)
{
    g_ptr_array_add(c->strings, string);
    return string;
}

static const char *size_text(const Context *c, guint64 bytes)
{
    return keep(c, ls_format_size(bytes));
}

/* Blocks without a stack are known by their type, or else by their size. */
static const char *unrecorded_text(const Context *c, LsStackId stack, guint64 size)
{
    for (guint i = 0; c->check && i < c->check->leaks->len; i++) {
        const LsLeak *leak = &g_array_index(c->check->leaks, LsLeak, i);
        if (leak->stack == stack && ls_type_is_worth_a_title(leak->type.name))
            return keep(c, ls_format_objects(leak->amount.blocks, leak->type.name));
    }
    /* Translators: this stands in for a function's name after "from" and "led by". */
    return keep(c, g_strdup_printf(_("blocks of up to %s"), size_text(c, size)));
}

/* "parse_header (http.c:118)" */
static const char *site_text(const Context *c, const LsTopSite *top)
{
    if (!top->site) {
        /* Translators: this stands in for a function's name after "from" and "led by". */
        return _("an unknown place");
    }
    guint64 size = ls_frame_unrecorded_size(c->snapshot->symbols, top->site);
    if (size)
        return unrecorded_text(c, top->stack, size);
    const char *function = keep(c, ls_format_function(c->snapshot->symbols, top->site));
    const char *place = keep(c, ls_format_place(c->snapshot->symbols, top->site, FALSE));
    return *place && top->site->function ? keep(c, g_strdup_printf("%s (%s)", function, place)) : function;
}

static LsTopSite find_top_site(const Context *c, LsCostKind kind)
{
    return ls_find_top_site(c->snapshot->symbols, c->process, c->blame, kind);
}

/* Takes the sentence. `top` may be NULL. */
static LsDiagnosis *new_diagnosis(const Context *c, LsDiagnosisKind kind, const LsTopSite *top, guint64 bytes,
                                  char *sentence)
{
    LsDiagnosis *diagnosis = g_new(LsDiagnosis, 1);
    *diagnosis = (LsDiagnosis){
        .kind = kind,
        .process_id = c->process->status.id,
        .stack = top ? top->stack : LS_STACK_ROOT,
        .site = top ? top->site : NULL,
        .bytes = bytes,
    };
    diagnosis->sentence = sentence;
    return diagnosis;
}

static LsDiagnosis *new_plain_diagnosis(const Context *c, LsDiagnosisKind kind, const char *sentence)
{
    return new_diagnosis(c, kind, NULL, 0, g_strdup(sentence));
}

/* The first finding of growth, with those that rank as it does. */
typedef struct {
    LsTopSite top;
    const char *name; /* "10 × GtkDialog allocated in on_prefs (notes.c:57)", or only the site */
    const char *root; /* or NULL */
    guint64 bytes;
    double bytes_per_second, last_gain;
} LeadingGrowth;

static LeadingGrowth find_leading_growth(const Context *c)
{
    const LsGrowth *all = (const LsGrowth *)c->process->growth->data;
    LeadingGrowth lead = {ls_site_of_stack(c->snapshot->symbols, c->process, c->blame, all->stack)};
    lead.name = site_text(c, &lead.top);
    if (all->type.name && all->owners)
        /* Translators: as in "10 × GtkDialog allocated in on_prefs", after "led by". */
        lead.name =
            keep(c, g_strdup_printf(_("%s allocated in %s"),
                                    keep(c, ls_format_objects(all->owners, all->type.name)), lead.name));
    lead.root = keep(c, ls_format_growth_holder(all));
    for (guint i = 0; i < c->process->growth->len; i++) {
        if (all[i].pace == LS_PACE_ONCE || ls_growth_repeats(&all[i]) != ls_growth_repeats(all))
            continue;
        lead.bytes += all[i].gain.bytes;
        lead.bytes_per_second += all[i].bytes_per_second;
        lead.last_gain = MAX(lead.last_gain, all[i].last_gain);
    }
    return lead;
}

/* Growth is as old as the last check, but the timeline goes on. */
static gboolean has_gone_flat(const LsProcess *process, const LeadingGrowth *lead)
{
    double since = process->status.end_time - FLAT_SECONDS, before = -1;
    for (guint i = process->timeline->len; i-- > 0;) {
        const LsTimelinePoint *point = &g_array_index(process->timeline, LsTimelinePoint, i);
        if (point->time <= since && (before < 0 || point->time > since - FLAT_SECONDS))
            before = MAX(before, (double)point->live_bytes);
    }
    double rise = (double)process->status.heap.live_bytes - before;
    return before >= 0 && lead->last_gain < since && rise <= lead->bytes_per_second * FLAT_SECONDS / 4;
}

static LsDiagnosis *diagnose_growth(const Context *c)
{
    LeadingGrowth lead = find_leading_growth(c);
    const char *gain = size_text(c, lead.bytes),
               *pace = size_text(c, (guint64)MIN(lead.bytes_per_second, (double)G_MAXINT64));
    gboolean is_flat = has_gone_flat(c->process, &lead);
    char *sentence;
    if (is_flat && lead.root)
        sentence = g_strdup_printf(_("Memory grew by %s and is now flat, led by %s and still held by %s."),
                                   gain, lead.name, lead.root);
    else if (is_flat)
        sentence = g_strdup_printf(_("Memory grew by %s and is now flat, led by %s."), gain, lead.name);
    else if (lead.root)
        sentence =
            g_strdup_printf(_("Memory is held and growing: up %s at %s a second, led by %s and held by %s."),
                            gain, pace, lead.name, lead.root);
    else
        sentence = g_strdup_printf(_("Memory is held and growing: up %s at %s a second, led by %s."), gain,
                                   pace, lead.name);
    return new_diagnosis(c, LS_DIAGNOSIS_GROWING, &lead.top, lead.bytes, sentence);
}

static LsDiagnosis *diagnose_allocator(const Context *c, const LsRssCause *cause)
{
    LsTopSite top = find_top_site(c, LS_COST_FREED);
    const char *kept = size_text(c, cause->bytes);
    const char *in_use = size_text(c, cause->resident.parts[LS_RESIDENT_LIVE_HEAP]);
    char *sentence =
        top.site
            ? g_strdup_printf(_("Memory is kept by the allocator: %s beside the %s in use, led by freed "
                                "blocks from %s."),
                              kept, in_use, site_text(c, &top))
            : g_strdup_printf(_("Memory is kept by the allocator: %s beside the %s in use."), kept, in_use);
    return new_diagnosis(c, LS_DIAGNOSIS_ALLOCATOR, &top, cause->bytes, sentence);
}

static LsDiagnosis *diagnose_mappings(const Context *c, const LsRssCause *cause)
{
    LsTopSite top = find_top_site(c, LS_COST_MAPPED);
    if (top.total < cause->bytes / 2)
        top = find_top_site(c, LS_COST_EVER_MAPPED);
    if (top.total < cause->bytes / 2)
        top = (LsTopSite){0};

    const char *mapped = size_text(c, cause->bytes), *resident = size_text(c, cause->resident.rss_bytes);
    char *sentence =
        top.site ? g_strdup_printf(_("Memory is outside the heap: %s of the resident %s is in the program’s "
                                     "own mappings, led by %s."),
                                   mapped, resident, site_text(c, &top))
                 : g_strdup_printf(_("Memory is outside the heap: %s of the resident %s is in the program’s "
                                     "static data and own mappings."),
                                   mapped, resident);
    return new_diagnosis(c, LS_DIAGNOSIS_OUTSIDE_HEAP, &top, cause->bytes, sentence);
}

static LsDiagnosis *diagnose_stacks(const Context *c, const LsRssCause *cause)
{
    guint32 threads = c->process->status.threads_total;
    char *sentence = g_strdup_printf(
        ngettext("Memory is outside the heap: %s of the resident %s is in the stack of %s thread.",
                 "Memory is outside the heap: %s of the resident %s is in stacks, after %s threads.",
                 threads),
        size_text(c, cause->bytes), size_text(c, cause->resident.rss_bytes),
        keep(c, ls_format_count(threads)));
    return new_diagnosis(c, LS_DIAGNOSIS_OUTSIDE_HEAP, NULL, cause->bytes, sentence);
}

static LsDiagnosis *diagnose_rss(const Context *c, const LsRssCause *cause)
{
    switch (cause->kind) {
    case LS_RSS_CAUSE_GROWTH:
        return diagnose_growth(c);
    case LS_RSS_CAUSE_ALLOCATOR:
        return diagnose_allocator(c, cause);
    case LS_RSS_CAUSE_MAPPINGS:
        return diagnose_mappings(c, cause);
    default:
        return diagnose_stacks(c, cause);
    }
}

/* A small leak must not pass for the reason why the process is large. */
static char *describe_small_loss(const Context *c, const char *lost, const char *site,
                                 const LsRssCause *cause)
{
    const char *more = size_text(c, cause->bytes);
    if (cause->kind == LS_RSS_CAUSE_GROWTH) {
        LeadingGrowth lead = find_leading_growth(c);
        return g_strdup_printf(
            has_gone_flat(c->process, &lead)
                ? _("Memory was lost: %s, led by %s, but far more has piled up and is held: %s, led by %s.")
                : _("Memory was lost: %s, led by %s, but far more is held and growing: %s, led by %s."),
            lost, site, more, lead.name);
    }
    if (cause->kind == LS_RSS_CAUSE_ALLOCATOR)
        return g_strdup_printf(
            _("Memory was lost: %s, led by %s, but far more is kept by the allocator: %s."), lost, site,
            more);
    return g_strdup_printf(_("Memory was lost: %s, led by %s, but far more is outside the heap: %s."), lost,
                           site, more);
}

static LsDiagnosis *diagnose_loss(const Context *c, const LsRssCause *cause)
{
    LsAmount amount = ls_check_lost(c->check);
    LsTopSite top = find_top_site(c, LS_COST_LOST);
    const char *lost = keep(c, ls_format_amount(amount)), *site = site_text(c, &top);

    char *sentence;
    if (!c->check->complete)
        sentence = g_strdup_printf(_("Memory seems lost, though the check was incomplete: %s, led by %s."),
                                   lost, site);
    else if (cause->bytes / FAR_MORE > amount.bytes)
        sentence = describe_small_loss(c, lost, site, cause);
    else if (top.cost == amount.bytes)
        sentence = g_strdup_printf(_("Memory was lost: %s, from %s."), lost, site);
    else
        sentence =
            g_strdup_printf(_("Memory was lost: %s, led by %s with %s."), lost, site, size_text(c, top.cost));
    return new_diagnosis(c, LS_DIAGNOSIS_LOST, &top, amount.bytes, sentence);
}

static LsDiagnosis *diagnose_possible(const Context *c)
{
    LsAmount amount = c->check->totals[LS_VERDICT_POSSIBLE];
    LsTopSite top = find_top_site(c, LS_COST_POSSIBLE);
    return new_diagnosis(c, LS_DIAGNOSIS_POSSIBLE, &top, amount.bytes,
                         g_strdup_printf(_("Nothing is lost for certain, but possibly %s, led by %s."),
                                         keep(c, ls_format_amount(amount)), site_text(c, &top)));
}

static LsDiagnosis *diagnose_unchecked(const Context *c)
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
    return new_plain_diagnosis(c, LS_DIAGNOSIS_NOT_CHECKED, sentence);
}

static LsDiagnosis *diagnose_unchecked_end(const Context *c)
{
    return new_diagnosis(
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

static LsDiagnosis *diagnose_samples(const Context *c)
{
    LsTopSite top = find_top_site(c, LS_COST_SAMPLES);
    if (!top.site)
        return new_plain_diagnosis(c, LS_DIAGNOSIS_SAMPLES, _("No samples were taken."));
    return new_diagnosis(
        c, LS_DIAGNOSIS_SAMPLES, &top, 0,
        g_strdup_printf(ngettext("The busiest function is %s, with %.0f%% of %s sample.",
                                 "The busiest function is %s, with %.0f%% of %s samples.", top.total),
                        keep(c, ls_format_function(c->snapshot->symbols, top.site)),
                        100.0 * (double)top.cost / (double)top.total, keep(c, ls_format_count(top.total))));
}

static LsDiagnosis *diagnose_accesses(const Context *c)
{
    LsTopSite top = find_top_site(c, LS_COST_ACCESSES);
    if (!top.site)
        return new_plain_diagnosis(c, LS_DIAGNOSIS_ACCESSES, _("No accesses to the heap were counted."));
    return new_diagnosis(
        c, LS_DIAGNOSIS_ACCESSES, &top, 0,
        g_strdup_printf(ngettext("The busiest blocks are from %s, with %.0f%% of %s access.",
                                 "The busiest blocks are from %s, with %.0f%% of %s accesses.", top.total),
                        site_text(c, &top), 100.0 * (double)top.cost / (double)top.total,
                        keep(c, ls_format_count(top.total))));
}

static LsDiagnosis *diagnose_check(const Context *c)
{
    LsRssCause cause = ls_find_rss_cause(c->process);
    if (c->check->totals[LS_VERDICT_LOST].blocks > 0)
        return diagnose_loss(c, &cause);
    if (!c->check->complete)
        return new_plain_diagnosis(c, LS_DIAGNOSIS_INCOMPLETE,
                                   _("The check was incomplete, so it cannot tell whether memory was lost."));
    if (cause.kind != LS_RSS_CAUSE_NONE)
        return diagnose_rss(c, &cause);
    if (c->process->problem)
        return new_plain_diagnosis(c, LS_DIAGNOSIS_NOT_RECORDED,
                                   _("Not recorded to its end, so memory may have been lost unseen."));
    if (c->process->status.state != LS_PROCESS_RUNNING && !ls_trigger_is_final(c->check->trigger))
        return diagnose_unchecked_end(c);
    if (c->snapshot->profile == LS_PROFILE_ACCESS)
        return diagnose_accesses(c);
    if (c->check->totals[LS_VERDICT_POSSIBLE].blocks > 0)
        return diagnose_possible(c);
    if (c->process->older_blocks == LS_OLDER_UNKNOWN)
        return new_plain_diagnosis(
            c, LS_DIAGNOSIS_NO_LEAKS,
            _("No leaks since Leakscope attached. The older blocks of this allocator cannot be checked."));
    return new_diagnosis(c, LS_DIAGNOSIS_NO_LEAKS, NULL, 0, describe_no_leaks(c->check->totals));
}

LsDiagnosis *ls_diagnose_process(const LsSnapshot *snapshot, const LsProcess *process, const LsBlame *blame)
{
    g_autoptr(GPtrArray) strings = g_ptr_array_new_with_free_func(g_free);
    Context c = {snapshot, process, blame, ls_process_last_check(process), strings};
    if (c.check)
        return diagnose_check(&c);
    if (process->problem && process->buckets->len == 0)
        return new_plain_diagnosis(&c, LS_DIAGNOSIS_NOT_RECORDED,
                                   _("Not recorded, so nothing is known of it."));
    if (ls_profile_is_sampled(snapshot->profile))
        return diagnose_samples(&c);
    if (process->problem)
        return new_plain_diagnosis(&c, LS_DIAGNOSIS_NOT_RECORDED,
                                   _("Not recorded to its end, and so not checked."));
    if (snapshot->profile == LS_PROFILE_ACCESS && !snapshot->leak_check)
        return diagnose_accesses(&c);
    return diagnose_unchecked(&c);
}

/* A process that did nothing but call exec, as after fork, does not count. */
static gboolean counts_for_run(const LsProcess *process)
{
    gboolean only_exec = process->status.state == LS_PROCESS_REPLACED && process->checks->len == 0;
    return !process->status.bystander && !only_exec;
}

static GPtrArray *list_counted(const LsSnapshot *snapshot)
{
    GPtrArray *counted = g_ptr_array_new();
    for (guint i = 0; i < snapshot->processes->len; i++)
        if (counts_for_run(g_ptr_array_index(snapshot->processes, i)))
            g_ptr_array_add(counted, g_ptr_array_index(snapshot->processes, i));
    if (counted->len == 0)
        g_ptr_array_extend(counted, snapshot->processes, NULL, NULL);
    return counted;
}

/* Ranks diagnoses of one kind. */
static guint64 weight_of(const LsSnapshot *snapshot, const LsDiagnosis *diagnosis)
{
    const LsProcessStatus *status = &ls_snapshot_find_process(snapshot, diagnosis->process_id)->status;
    if (diagnosis->kind == LS_DIAGNOSIS_SAMPLES)
        return status->samples;
    return diagnosis->kind == LS_DIAGNOSIS_ACCESSES ? status->heap.bytes : diagnosis->bytes;
}

static void set_sentence(LsDiagnosis *diagnosis, char *sentence)
{
    g_free(diagnosis->sentence);
    diagnosis->sentence = sentence;
}

/* Returns FALSE unless several processes have lost memory for certain. */
static gboolean speak_of_all_losses(const Context *c, const GPtrArray *counted, LsDiagnosis *diagnosis)
{
    LsAmount lost = {0};
    guint n_losing = 0;
    for (guint i = 0; i < counted->len; i++) {
        LsAmount amount = ls_process_lost(counted->pdata[i]);
        if (amount.blocks && !ls_process_last_check(counted->pdata[i])->complete)
            return FALSE;
        ls_amount_add(&lost, amount);
        n_losing += amount.blocks > 0;
    }
    g_autoptr(GArray) groups = n_losing > 1 ? ls_group_leaks(c->snapshot, c->blame) : NULL;
    if (!groups || !groups->len)
        return FALSE;
    const LsLeakGroup *top = &g_array_index(groups, LsLeakGroup, 0);
    const char *amount = keep(c, ls_format_amount(lost)), *site = site_text(c, &(LsTopSite){top->site});
    guint64 top_bytes = ls_leak_total(&top->sum).bytes;
    *diagnosis = (LsDiagnosis){LS_DIAGNOSIS_LOST, diagnosis->sentence, top->process->status.id,
                               top->sum.stack,    top->site,           lost.bytes};
    set_sentence(
        diagnosis,
        top_bytes == lost.bytes
            ? g_strdup_printf(ngettext("Memory was lost in %u process: %s, from %s.",
                                       "Memory was lost in %u processes: %s, from %s.", n_losing),
                              n_losing, amount, site)
            : g_strdup_printf(ngettext("Memory was lost in %u process: %s, led by %s with %s.",
                                       "Memory was lost in %u processes: %s, led by %s with %s.", n_losing),
                              n_losing, amount, site, size_text(c, top_bytes)));
    return TRUE;
}

/* Returns FALSE if one of them was not checked. */
static gboolean speak_of_all_clean(const Context *c, const GPtrArray *counted, LsDiagnosis *diagnosis)
{
    LsAmount suppressed = {0};
    for (guint i = 0; i < counted->len; i++) {
        const LsCheck *check = ls_process_last_check(counted->pdata[i]);
        if (!check)
            return FALSE;
        ls_amount_add(&suppressed, check->totals[LS_VERDICT_SUPPRESSED]);
    }
    set_sentence(diagnosis,
                 suppressed.blocks
                     ? g_strdup_printf(ngettext("No leaks: %u process was checked, with %s suppressed.",
                                                "No leaks: %u processes were checked, with %s suppressed.",
                                                counted->len),
                                       counted->len, keep(c, ls_format_amount(suppressed)))
                     : g_strdup_printf(ngettext("No leaks: %u process was checked.",
                                                "No leaks: %u processes were checked.", counted->len),
                                       counted->len));
    return TRUE;
}

/* With several processes, a sentence must hold for all, or else say which it means. */
static void speak_of_run(const LsSnapshot *snapshot, const LsBlame *blame, const GPtrArray *counted,
                         LsDiagnosis *diagnosis)
{
    g_autoptr(GPtrArray) strings = g_ptr_array_new_with_free_func(g_free);
    Context c = {snapshot, ls_snapshot_find_process(snapshot, diagnosis->process_id), blame, NULL, strings};
    if ((diagnosis->kind == LS_DIAGNOSIS_LOST && speak_of_all_losses(&c, counted, diagnosis)) ||
        (diagnosis->kind == LS_DIAGNOSIS_NO_LEAKS && speak_of_all_clean(&c, counted, diagnosis)))
        return;
    const char *name = keep(&c, ls_format_program(c.process));
    int pid = c.process->status.pid;
    /* Translators: a program's name and process id, and then a whole sentence about it. */
    set_sentence(diagnosis, pid ? g_strdup_printf(_("%s (pid %d) — %s"), name, pid, diagnosis->sentence)
                                : g_strdup_printf("%s — %s", name, diagnosis->sentence));
}

/* Such as a make that found nothing to do. One that was attached to is what the user asked about. */
static gboolean is_clean_bystander(const LsProcess *process)
{
    return process->status.bystander && !process->older_blocks && ls_process_is_fully_checked(process) &&
           !ls_process_fails(process, LS_FAIL_ON_POSSIBLE);
}

/* The leaks of system tools are no news, but that nothing else ran is. */
static LsDiagnosis *diagnose_system_tools(const LsSnapshot *snapshot)
{
    for (guint i = 0; i < snapshot->processes->len; i++) {
        const LsProcess *process = snapshot->processes->pdata[i];
        gboolean is_tool = ls_process_is_system_tool(snapshot, process) || is_clean_bystander(process);
        if (!is_tool || process->status.state == LS_PROCESS_RUNNING || ls_process_is_growing(process))
            return NULL;
    }
    return new_plain_diagnosis(&(Context){snapshot, snapshot->processes->pdata[0]}, LS_DIAGNOSIS_NO_LEAKS,
                               _("No leaks of yours were found, but only system tools ran."));
}

LsDiagnosis *ls_diagnose_snapshot(const LsSnapshot *snapshot, const LsBlame *blame)
{
    gboolean is_about_leaks = snapshot->leak_check && snapshot->profile == LS_PROFILE_MEMORY;
    LsDiagnosis *worst = is_about_leaks ? diagnose_system_tools(snapshot) : NULL;
    if (worst)
        return worst;
    g_autoptr(GPtrArray) counted = list_counted(snapshot);
    worst = ls_diagnose_process(snapshot, g_ptr_array_index(counted, 0), blame);
    for (guint i = 1; i < counted->len; i++) {
        LsDiagnosis *other = ls_diagnose_process(snapshot, g_ptr_array_index(counted, i), blame);
        gboolean is_worse = other->kind == worst->kind
                                ? weight_of(snapshot, other) > weight_of(snapshot, worst)
                                : other->kind < worst->kind;
        ls_diagnosis_free(is_worse ? worst : other);
        worst = is_worse ? other : worst;
    }
    if (counted->len > 1)
        speak_of_run(snapshot, blame, counted, worst);
    return worst;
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
