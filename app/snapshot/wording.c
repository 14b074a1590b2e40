#include "snapshot/wording.h"

#include "symbols/short-name.h"

#include <glib/gi18n.h>

enum { LONGEST_TYPE = 100 };

char *ls_format_amount(LsAmount amount)
{
    g_autofree char *size = ls_format_size(amount.bytes);
    g_autofree char *count = ls_format_count(amount.blocks);
    return g_strdup_printf(ngettext("%s in %s block", "%s in %s blocks", amount.blocks), size, count);
}

char *ls_format_function(const LsSymbols *symbols, const LsFrame *frame)
{
    g_autofree char *name = ls_frame_short_name(symbols, frame);
    return ls_text_safe(name);
}

char *ls_format_whole_function(const LsSymbols *symbols, const LsFrame *frame)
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

char *ls_format_folded_frames(guint count)
{
    return g_strdup_printf(ngettext("+%u inner frame", "+%u inner frames", count), count);
}

char *ls_format_type(const char *name)
{
    /* gcc names that type for the coroutine's symbol. */
    if (name && strstr(name, "_Z") && g_str_has_suffix(name, ".Frame"))
        return g_strdup("{coroutine frame}");
    g_autofree char *safe = ls_text_safe(name ?: _("Unknown type"));
    return ls_text_shorten(safe, LONGEST_TYPE);
}

char *ls_format_objects(guint64 count, const char *type)
{
    g_autofree char *number = ls_format_count(count);
    g_autofree char *name = ls_format_type(type);
    return g_strdup_printf("%s × %s", number, name);
}

gboolean ls_type_is_worth_a_title(const char *name)
{
    return name && !g_str_has_suffix(name, "char[]") && !g_str_equal(name, "void *[]");
}

char *ls_format_leak(const LsLeak *leak)
{
    if (!ls_type_is_worth_a_title(leak->type.name))
        return ls_format_amount(leak->amount);
    g_autofree char *objects = ls_format_objects(leak->amount.blocks, leak->type.name);
    g_autofree char *size = ls_format_size(leak->amount.bytes);
    return g_strdup_printf("%s, %s", objects, size);
}

char *ls_format_leak_title(const LsLeak *leak, const char *site)
{
    g_autofree char *amount = ls_format_leak(leak);
    const char *verdict = ls_verdict_name(leak->verdict);
    return site ? g_strdup_printf(_("%s: %s, allocated in %s"), verdict, amount, site)
                : g_strdup_printf("%s: %s", verdict, amount);
}

char *ls_format_references(const LsLeak *leak)
{
    guint32 count = leak->type.references;
    if (!count)
        return NULL;
    return g_strdup_printf(
        leak->amount.blocks == 1
            ? ngettext("It has %u reference left.", "It has %u references left.", count)
            : ngettext("Each has %u reference left.", "Each has %u references left.", count),
        count);
}

/* "Session::room", "item.next", or the type alone. */
static char *format_member(const LsHolder *holder)
{
    g_autofree char *type = ls_format_type(holder->type);
    if (!holder->field)
        return g_steal_pointer(&type);
    g_autofree char *field = ls_text_safe(holder->field);
    gboolean has_tag = g_str_has_prefix(type, "struct ") || g_str_has_prefix(type, "union ");
    return g_strconcat(has_tag ? strchr(type, ' ') + 1 : type,
                       has_tag || g_str_has_suffix(type, "]") ? "." : "::", field, NULL);
}

static char *format_root(const LsHolder *root)
{
    g_autofree char *name = ls_text_safe(root->name);
    if (!root->field)
        return g_steal_pointer(&name);
    g_autofree char *field = ls_text_safe(root->field);
    return root->kind == LS_HOLDER_STACK ? g_strconcat(field, ", ", name, NULL)
                                         : g_strconcat(name, field[0] == '[' ? "" : ".", field, NULL);
}

static char *format_unrecorded(const LsHolder *holder, const char *count, guint64 size)
{
    g_autofree char *most = ls_format_size(size);
    if (!holder->name && !holder->type)
        return g_strdup_printf(ngettext("%s block of up to %s", "%s blocks of up to %s", holder->count),
                               count, most);
    g_autofree char *what = holder->name ? ls_text_safe(holder->name) : format_member(holder);
    return holder->count > 1 ? g_strdup_printf("%s × %s", count, what) : g_steal_pointer(&what);
}

char *ls_format_holder(const LsSymbols *symbols, const LsHolder *holder, const LsFrame *site)
{
    if (!site)
        return format_root(holder);
    g_autofree char *count = ls_format_count(holder->count);
    if (ls_frame_unrecorded_size(symbols, site))
        return format_unrecorded(holder, count, ls_frame_unrecorded_size(symbols, site));
    g_autofree char *frame = ls_format_frame(symbols, site);
    if (!holder->name && !holder->type)
        return g_strdup_printf(ngettext("%s block from %s", "%s blocks from %s", holder->count), count,
                               frame);
    g_autofree char *what = holder->name ? ls_text_safe(holder->name) : format_member(holder);
    g_autofree char *all = holder->count > 1 ? g_strdup_printf("%s × %s", count, what) : NULL;
    /* Translators: a type or a member, and where its block was allocated. */
    return g_strdup_printf(_("%s, from %s"), all ?: what, frame);
}

char *ls_format_cycle(const GArray *steps)
{
    gboolean has_field = FALSE, has_types = TRUE;
    for (guint i = 0; i < steps->len; i++) {
        has_field |= g_array_index(steps, LsHolder, i).field != NULL;
        has_types &= ls_type_is_worth_a_title(g_array_index(steps, LsHolder, i).type);
    }
    GString *text = g_string_new(NULL);
    for (guint i = 0; (has_field || has_types) && i < steps->len; i++) {
        const LsHolder *step = &g_array_index(steps, LsHolder, i);
        g_autofree char *member = step->field || !has_field ? format_member(step) : NULL;
        if (member)
            g_string_append_printf(text, "%s%s", text->len ? " → " : "", member);
    }
    return g_string_free(text, text->len == 0);
}

char *const *ls_process_command(const LsProcess *process)
{
    static const char *const with_value[] = {
        "--argv0",         "--audit",        "--glibc-hwcaps-mask", "--glibc-hwcaps-prepend",
        "--inhibit-rpath", "--library-path", "--preload",           NULL};
    char *const *word = process->command;
    if (!word || !*word ||
        !(g_str_equal(basename(*word), "ld.so") || g_str_has_prefix(basename(*word), "ld-linux")))
        return word;
    for (word++; *word && g_str_has_prefix(*word, "--"); word++)
        word += word[1] && g_strv_contains(with_value, *word);
    return *word ? word : process->command;
}

char *ls_format_program(const LsProcess *process)
{
    char *const *command = ls_process_command(process);
    g_autofree char *name = g_path_get_basename(command && *command ? *command : "?");
    return ls_text_safe(name);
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
    case LS_PROCESS_DUMPED:
        return g_strdup(_("from a core file"));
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
        N_("in a core file"),
        N_("before detaching"),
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
    g_autofree char *count = ls_format_count(blocks), *name = ls_format_type(type);
    return type ? g_strdup_printf("+%s %s", count, name)
                : g_strdup_printf(ngettext("+%s block", "+%s blocks", blocks), count);
}

char *ls_format_growth(const LsGrowth *growth, const char *site)
{
    g_autofree char *owners = ls_format_gained(growth->owners, growth->type.name),
                    *size = ls_format_size(growth->gain.bytes);
    if (!growth->owners)
        return g_strdup_printf(_("+%s, allocated in %s"), size, site);
    if (growth->is_hidden_window)
        return g_strdup_printf(_("%s (%s in all), allocated in %s, hidden but never destroyed"), owners, size,
                               site);
    /* Translators: as in "+10 GtkDialog (1.2 MB in all), allocated in on_prefs" */
    return g_strdup_printf(_("%s (%s in all), allocated in %s"), owners, size, site);
}

char *ls_format_growth_holder(const LsGrowth *growth)
{
    for (guint i = growth->held_by->len; i-- > 0;) {
        const LsHolder *holder = &g_array_index(growth->held_by, LsHolder, i);
        if (holder->name)
            return holder->kind == LS_HOLDER_BLOCK ? ls_text_safe(holder->name) : format_root(holder);
    }
    return NULL;
}

const char *ls_explain_older_blocks(LsOlderBlocks older)
{
    if (older == LS_OLDER_UNKNOWN)
        return _(
            "Leakscope attached to it while it ran, and does not know its older blocks. They are neither "
            "counted nor checked, and all that they or free memory point to counts as reachable.");
    return older == LS_OLDER_WALKED
               ? _("Leakscope attached to it while it ran. Its older blocks have no stacks, and were never "
                   "cleared, so an old pointer in one may hide a leak.")
               : NULL;
}

const char *ls_explain_walk(void)
{
    return _("It was not recorded, so there are no stacks, and sizes are rounded up. Its blocks were never "
             "cleared, so an old pointer in one may hide a leak.");
}

const char *ls_explain_weak_hold(void)
{
    return _("Only a weak reference or GLib’s table of handlers points at it, so it is lost unless it is "
             "meant to stay.");
}
