#include "snapshot/wording.h"

#include <glib/gi18n.h>

char *ls_format_amount(LsAmount amount)
{
    g_autofree char *size = ls_format_size(amount.bytes);
    g_autofree char *count = ls_format_count(amount.blocks);
    return g_strdup_printf(ngettext("%s in %s block", "%s in %s blocks", amount.blocks), size, count);
}

char *ls_format_function(const LsSymbols *symbols, const LsFrame *frame)
{
    g_autofree char *label = ls_frame_label(symbols, frame);
    return ls_text_safe(label);
}

char *ls_format_place(const LsSymbols *symbols, const LsFrame *frame, gboolean whole_path)
{
    const LsModule *module = ls_frame_module(symbols, frame);
    if (!frame->file && !module)
        return g_strdup("");
    const char *path = frame->file ? frame->file : module->path;
    g_autofree char *name = whole_path ? g_strdup(path) : g_path_get_basename(path);
    g_autofree char *place =
        frame->file && frame->line ? g_strdup_printf("%s:%u", name, frame->line) : g_strdup(name);
    return ls_text_safe(place);
}

char *ls_format_frame(const LsSymbols *symbols, const LsFrame *frame)
{
    g_autofree char *function = ls_format_function(symbols, frame);
    if (!frame->file && !frame->function)
        return g_steal_pointer(&function);
    g_autofree char *place = ls_format_place(symbols, frame, FALSE);
    gboolean names_place = g_str_has_prefix(function, place) && function[strlen(place)] == '+';
    return *place && !names_place ? g_strdup_printf("%s (%s)", function, place) : g_steal_pointer(&function);
}

char *ls_format_holder(const LsSymbols *symbols, const LsHolder *holder, const LsFrame *site)
{
    if (!site)
        return ls_text_safe(holder->name);
    g_autofree char *count = ls_format_count(holder->count);
    g_autofree char *frame = ls_format_frame(symbols, site);
    return g_strdup_printf(ngettext("%s block from %s", "%s blocks from %s", holder->count), count, frame);
}

char *ls_format_process_state(const LsProcessStatus *status)
{
    switch (status->state) {
    case LS_PROCESS_RUNNING:
        return g_strdup(status->paused ? _("running, with the profile paused") : _("running"));
    case LS_PROCESS_EXITED:
        return status->status < 0 ? g_strdup(_("exited"))
                                  : g_strdup_printf(_("exited with status %d"), status->status);
    case LS_PROCESS_KILLED:
        if (sigabbrev_np(status->status))
            return g_strdup_printf(_("killed by SIG%s"), sigabbrev_np(status->status));
        return g_strdup_printf(_("killed by signal %d"), status->status);
    case LS_PROCESS_REPLACED:
        return g_strdup(_("replaced by another program"));
    default:
        return g_strdup(_("detached"));
    }
}

const char *ls_verdict_name(LsVerdict verdict)
{
    static const char *const names[LS_N_VERDICTS] = {
        N_("Lost"), N_("Indirectly lost"), N_("Possibly lost"), N_("Reachable"), N_("Suppressed"),
    };
    return _(names[verdict]);
}

const char *ls_trigger_name(LsTrigger trigger)
{
    static const char *const names[LS_N_TRIGGERS] = {
        N_("on request"),
        N_("on schedule"),
        N_("at the program’s request"),
        N_("at exit"),
        N_("before exec"),
        N_("at a fatal signal"),
        N_("for the last time, at the program’s request"),
    };
    return _(names[trigger]);
}

const char *ls_resident_part_name(LsResidentPart part)
{
    static const char *const names[LS_N_RESIDENT_PARTS] = {
        N_("Live heap"), N_("Kept by the allocator"), N_("Own mappings"),
        N_("Files"),     N_("Thread stacks"),         N_("Leakscope’s helper"),
    };
    return _(names[part]);
}

char *ls_explain_unloaded_holder(const LsLeak *leak)
{
    g_autofree char *name = g_path_get_basename(leak->unloaded_holder);
    g_autofree char *safe = ls_text_safe(name);
    return g_strdup_printf(_("%s held this memory until it was unloaded. Free it before dlclose."), safe);
}

char *ls_format_bookkeeping(const LsProcess *process)
{
    g_autofree char *count = ls_format_count(process->buckets->len);
    g_autofree char *size = ls_format_size(process->stack_table_bytes);
    return g_strdup_printf(_("Threads: %u live, %u in all. Stored stacks: %s, in %s."),
                           process->status.threads_live, process->status.threads_total, count, size);
}

char *ls_format_gained(guint64 blocks, const char *type)
{
    g_autofree char *count = ls_format_count(blocks), *name = ls_text_safe(type);
    return type ? g_strdup_printf("+%s %s", count, name)
                : g_strdup_printf(ngettext("+%s block", "+%s blocks", blocks), count);
}

char *ls_format_growth(const LsGrowth *growth, const char *site)
{
    g_autofree char *owners = ls_format_gained(growth->owners, growth->type),
                    *size = ls_format_size(growth->gain.bytes);
    if (!growth->owners)
        return g_strdup_printf(_("+%s, allocated in %s"), size, site);
    /* Translators: as in "+10 GtkDialog, with 1.2 MB, made in on_prefs" */
    return g_strdup_printf(_("%s, with %s, made in %s"), owners, size, site);
}
