/* Memcheck's XML, protocol 4. Its fixed phrases are matched by tools, so they are not translated. The
 * protocol knows one process, so the leaks of all but bystanders are given as the first one's. */
#include "config.h"

#include "analysis/outcome.h"
#include "base/text-safe.h"
#include "report/markup.h"
#include "report/writers.h"
#include "symbols/demangle.h"

typedef struct {
    const LsReport *report;
    FILE *out;
    guint n_errors;
} Writer;

static void write_element(FILE *out, int depth, const char *name, const char *raw)
{
    if (!raw)
        return;
    fprintf(out, "%*s<%s>", 2 * depth, "", name);
    ls_write_markup(out, raw);
    fprintf(out, "</%s>\n", name);
}

/* Memcheck groups digits with commas in any locale. */
static char *group_digits(guint64 number)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" G_GUINT64_FORMAT, number);
    for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    return g_string_free(text, FALSE);
}

static void write_frame(FILE *out, guint64 address, const char *object, const LsFrame *frame)
{
    fprintf(out, "    <frame>\n      <ip>0x%" G_GINT64_MODIFIER "X</ip>\n", address);
    write_element(out, 3, "obj", object);
    write_element(out, 3, "fn", frame->function);
    if (frame->file) {
        g_autofree char *folder = g_path_get_dirname(frame->file);
        g_autofree char *name = g_path_get_basename(frame->file);
        write_element(out, 3, "dir", folder);
        write_element(out, 3, "file", name);
        fprintf(out, "      <line>%u</line>\n", frame->line);
    }
    fputs("    </frame>\n", out);
}

static void write_stack(Writer *writer, const LsProcess *process, const LsLeak *leak)
{
    const LsSymbols *symbols = writer->report->symbols;
    g_autoptr(GPtrArray) frames = ls_stack_frames(symbols, process->stacks, leak->stack);
    g_autofree char *allocator = ls_demangle(ls_call_symbol(leak->call));
    fputs("  <stack>\n", writer->out);
    write_frame(writer->out, 0, NULL, &(LsFrame){.function = allocator});
    for (guint i = 0; i < frames->len; i++) {
        const LsFrame *frame = g_ptr_array_index(frames, i);
        const LsModule *module = ls_frame_module(symbols, frame);
        write_frame(writer->out, ls_symbols_location(symbols, frame->location)->offset,
                    module ? module->path : NULL, frame);
        if (g_strcmp0(frame->function, "main") == 0)
            break;
    }
    fputs("  </stack>\n", writer->out);
}

static void begin_error(Writer *writer, const char *kind)
{
    fprintf(writer->out, "<error>\n  <unique>0x%x</unique>\n  <tid>1</tid>\n  <kind>%s</kind>\n",
            writer->n_errors++, kind);
}

static void write_leak(Writer *writer, const LsProcess *process, const LsLeak *leak, guint record,
                       guint n_records)
{
    static const char *const kinds[] = {"Leak_DefinitelyLost", "Leak_IndirectlyLost", "Leak_PossiblyLost"};
    static const char *const adverbs[] = {"definitely", "indirectly", "possibly"};
    guint64 bytes = ls_leak_total(leak).bytes;
    g_autofree char *all = group_digits(bytes), *blocks = group_digits(leak->amount.blocks);
    g_autofree char *direct = group_digits(leak->amount.bytes),
                    *indirect = group_digits(leak->indirect.bytes);
    g_autofree char *place = group_digits(record), *places = group_digits(n_records);

    begin_error(writer, kinds[leak->verdict]);
    fprintf(writer->out, "  <xwhat>\n    <text>%s ", all);
    if (leak->indirect.bytes)
        fprintf(writer->out, "(%s direct, %s indirect) ", direct, indirect);
    fprintf(writer->out,
            "bytes in %s blocks are %s lost in loss record %s of %s</text>\n"
            "    <leakedbytes>%" G_GUINT64_FORMAT "</leakedbytes>\n"
            "    <leakedblocks>%" G_GUINT64_FORMAT "</leakedblocks>\n  </xwhat>\n",
            blocks, adverbs[leak->verdict], place, places, bytes, leak->amount.blocks);
    write_stack(writer, process, leak);
    if (writer->report->snapshot->processes->len > 1) {
        g_autofree char *command = ls_format_command(process->command);
        g_autofree char *where = g_strdup_printf("In process %d: %s", process->status.pid, command);
        write_element(writer->out, 1, "auxwhat", where);
    }
    fputs("</error>\n\n", writer->out);
}

static int compare_leaks(gconstpointer one, gconstpointer other)
{
    const LsLeak *a = *(LsLeak *const *)one, *b = *(LsLeak *const *)other;
    guint64 first = ls_leak_total(a).bytes, second = ls_leak_total(b).bytes;
    return (first > second) - (first < second);
}

static void write_leaks(Writer *writer, const LsProcess *process, const LsCheck *check)
{
    g_autoptr(GPtrArray) leaks = g_ptr_array_new();
    for (guint i = 0; i < check->leaks->len; i++) {
        LsLeak *leak = &g_array_index(check->leaks, LsLeak, i);
        if (leak->verdict <= LS_VERDICT_POSSIBLE)
            g_ptr_array_add(leaks, leak);
    }
    g_ptr_array_sort(leaks, compare_leaks);
    for (guint i = 0; i < leaks->len; i++)
        write_leak(writer, process, g_ptr_array_index(leaks, i), i + 1, leaks->len);
}

/* Tools read a file without errors as a clean run, so a process that was not fully checked has to be an
 * error. */
static void write_doubt(Writer *writer, const LsProcess *process)
{
    g_autofree char *doubt = ls_process_explain_doubt(writer->report->snapshot, process);
    if (!doubt)
        return;
    begin_error(writer, "ClientCheck");
    write_element(writer->out, 1, "what", doubt);
    fputs("  <stack>\n", writer->out);
    write_frame(writer->out, 0, process->executable, &(LsFrame){0});
    fputs("  </stack>\n</error>\n\n", writer->out);
}

static void write_status(FILE *out, const char *state, double seconds)
{
    guint64 time = (guint64)(MAX(seconds, 0) * 1000);
    fprintf(out, "<status>\n  <state>%s</state>\n  <time>%02u:%02u:%02u:%02u.%03u </time>\n</status>\n\n",
            state, (guint)(time / 86400000), (guint)(time / 3600000 % 24), (guint)(time / 60000 % 60),
            (guint)(time / 1000 % 60), (guint)(time % 1000));
}

static void write_head(const LsReport *report, const LsProcess *process)
{
    FILE *out = report->out;
    g_autofree char *command = ls_format_command(process->command);
    g_autofree char *command_line = g_strconcat("Command: ", command, NULL);
    fputs("<?xml version=\"1.0\"?>\n\n<valgrindoutput>\n\n<protocolversion>4</protocolversion>\n"
          "<protocoltool>memcheck</protocoltool>\n\n<preamble>\n",
          out);
    write_element(out, 1, "line", report->diagnosis->sentence);
    write_element(out, 1, "line", "Written by Leakscope " PACKAGE_VERSION);
    write_element(out, 1, "line", command_line);
    fprintf(out,
            "</preamble>\n\n<pid>%d</pid>\n<ppid>%d</ppid>\n<tool>memcheck</tool>\n\n<args>\n"
            "  <vargv>\n    <exe>leakscope-cli</exe>\n    <arg>run</arg>\n  </vargv>\n  <argv>\n",
            process->status.pid, process->status.parent_pid);
    for (char **word = process->command; word && *word; word++)
        write_element(out, 2, word == process->command ? "exe" : "arg", *word);
    fputs("  </argv>\n</args>\n\n", out);
    write_status(out, "RUNNING", process->status.start_time);
    write_status(out, "FINISHED", process->status.end_time);
}

static void write_suppressed(FILE *out, const GPtrArray *checks)
{
    g_autoptr(GArray) rules = ls_checks_list_suppressed((const LsCheck *const *)checks->pdata, checks->len);
    fputs("<suppcounts>\n", out);
    for (guint i = 0; i < rules->len; i++) {
        const LsSuppressed *rule = &g_array_index(rules, LsSuppressed, i);
        fprintf(out, "  <pair>\n    <count>%" G_GUINT64_FORMAT "</count>\n", rule->amount.blocks);
        write_element(out, 2, "name", rule->name);
        fputs("  </pair>\n", out);
    }
    fputs("</suppcounts>\n\n", out);
}

void ls_write_valgrind_xml(const LsReport *report)
{
    const GPtrArray *processes = report->snapshot->processes;
    Writer writer = {report, report->out};
    g_autoptr(GPtrArray) checks = g_ptr_array_new();
    write_head(report, g_ptr_array_index(processes, 0));
    for (guint i = 0; i < processes->len; i++) {
        const LsProcess *process = g_ptr_array_index(processes, i);
        const LsCheck *check = ls_process_last_check(process);
        if (process->status.bystander)
            continue;
        write_doubt(&writer, process);
        if (check) {
            write_leaks(&writer, process, check);
            g_ptr_array_add(checks, (gpointer)check);
        }
    }
    fputs("<errorcounts>\n</errorcounts>\n\n", report->out);
    write_suppressed(report->out, checks);
    fputs("</valgrindoutput>\n", report->out);
}
