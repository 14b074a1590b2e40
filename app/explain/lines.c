/* All returns of a function tend to share one epilogue, and nothing in the debug information marks a return
 * statement. So the source's text is consulted, but only to choose among lines that did run. */
#include "explain/lines.h"

#include "symbols/debug-info.h"

enum { LARGEST_SOURCE = 64 << 20 };

typedef struct {
    LsProbe *probe;
    const LsTrail *trail;
    const char *file;
    char **lines; /* NULL if the source is not at hand */
    guint n_lines;
} Source;

typedef struct {
    guint64 pc;
    guint32 line;
} Line;

static void read_source(Source *source, const char *file)
{
    struct stat status;
    g_autofree char *text = NULL;
    source->file = file;
    if (stat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_size < LARGEST_SOURCE &&
        g_file_get_contents(file, &text, NULL, NULL)) {
        source->lines = g_regex_split_simple("\r\n|\n|\r", text, G_REGEX_RAW, 0);
        source->n_lines = g_strv_length(source->lines);
    }
}

/* The line in the variable's function; 0 if the instruction is not of that function. */
static guint32 find_line(Source *source, guint64 pc)
{
    const LsLocal *variable = source->trail->variable;
    guint64 offset;
    LsDebugInfo *info = ls_probe_find_debug_info(source->probe, pc, &offset);
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(LsSourcePlace));
    if (info)
        ls_debug_info_find(info, offset, places);
    if (places->len <= variable->inline_depth)
        return 0;
    const LsSourcePlace *place =
        &g_array_index(places, LsSourcePlace, places->len - 1 - variable->inline_depth);
    if (!place->file ||
        (variable->inline_depth && variable->function && g_strcmp0(place->name, variable->function) != 0))
        return 0;
    if (!source->file)
        read_source(source, place->file);
    return g_str_equal(place->file, source->file) ? place->line : 0;
}

static gboolean matches(const Source *source, guint32 line, const char *pattern)
{
    return line - 1 < source->n_lines &&
           g_regex_match_simple(pattern, source->lines[line - 1], G_REGEX_RAW, 0);
}

/* The word, outside strings and comments. */
#define IN_CODE(words)                                                                                       \
    "^(?!\\s*\\*\\s)(?:[^\"/]|\"(?:\\\\.|[^\"\\\\])*\"|/(?![/*])|/\\*.*?\\*/)*?\\b(?:" words ")\\b"

static gboolean is_return(const Source *source, guint32 line)
{
    return matches(source, line, IN_CODE("return"));
}

static gboolean has_return(const Source *source, guint32 first, guint32 end)
{
    while (first < end && !is_return(source, first))
        first++;
    return first < end;
}

/* What the end of a trail shows, as far back as its last decision or call. */
typedef struct {
    Line brace, statement, last, decision;
} Ending;

static Ending read_ending(Source *source)
{
    const LsTrail *trail = source->trail;
    Ending ending = {0};
    for (guint left = trail->count; left > 0 && trail->points[left - 1].pc && !ending.decision.pc; left--) {
        guint i = left - 1;
        Line here = {trail->points[i].pc, find_line(source, trail->points[i].pc)};
        if (!here.line)
            continue;
        gboolean is_brace =
            source->lines ? matches(source, here.line, "^\\s*}\\s*;?\\s*(/[/*].*)?$")
                          : trail->ends_function && (!ending.brace.pc || here.line == ending.brace.line);
        if (is_brace) {
            ending.brace = ending.brace.pc ? ending.brace : here;
            continue;
        }
        gboolean decides = trail->points[i].flow == LS_FLOW_BRANCH || trail->points[i].flow == LS_FLOW_CALL;
        /* Optimised returns share the instructions of the function's last one. */
        if ((!ending.statement.pc || (trail->is_optimised && !decides)) &&
            matches(source, here.line,
                    trail->ends_function ? IN_CODE("return") : IN_CODE("return|break|continue|goto")))
            ending.statement = here;
        /* Its epilogue may have the lines of the function's head. */
        if (!ending.last.pc || (trail->is_optimised && decides))
            ending.last = here;
        if (decides)
            ending.decision = here;
    }
    return ending;
}

/* The compiler merges returns that are alike, and gives the whole the line of any one. */
static gboolean may_be_merged(const Source *source, const Ending *ending, guint32 line)
{
    return source->trail->is_optimised && (!ending->decision.pc || line < ending->decision.line ||
                                           has_return(source, ending->decision.line, line));
}

static LsExit choose_exit(const Source *source, const Ending *ending)
{
    const LsTrail *trail = source->trail;
    LsLeaving leaving =
        trail->ends_function || is_return(source, ending->statement.line) ? LS_LEFT_BY_RETURN : LS_LEFT_BLOCK;
    g_autofree char *name = g_regex_escape_string(trail->variable->name, -1);
    g_autofree char *returned = g_strdup_printf("\\breturn\\b[^;]*\\b%s\\s*\\)?;", name);
    if (ending->statement.pc && !may_be_merged(source, ending, ending->statement.line))
        return (LsExit){ending->statement.pc, LS_AT_LINE, leaving, TRUE,
                        matches(source, ending->statement.line, returned)};
    if (trail->ends_function && ending->brace.pc && source->lines && !ending->statement.pc &&
        !may_be_merged(source, ending, ending->brace.line))
        return (LsExit){ending->brace.pc, LS_AT_LINE, leaving};
    if (ending->last.pc && (ending->decision.pc || !trail->is_optimised))
        return (LsExit){ending->last.pc, LS_AFTER_LINE, leaving};
    return (LsExit){ending->last.pc ?: ending->brace.pc, LS_IN_FUNCTION, leaving};
}

LsExit ls_find_exit(LsProbe *probe, const LsTrail *trail)
{
    Source source = {probe, trail};
    Ending ending = read_ending(&source);
    LsExit exit = choose_exit(&source, &ending);
    g_strfreev(source.lines);
    return exit;
}

gboolean ls_line_assigns(LsProbe *probe, guint64 pc, guint inline_depth)
{
    Source source = {probe, &(LsTrail){.variable = &(LsLocal){.inline_depth = inline_depth}}};
    guint32 line = find_line(&source, pc);
    gboolean assigns = matches(&source, line, "^[^\"]*[\\w\\])]\\s*=[^=]");
    g_strfreev(source.lines);
    return assigns;
}

gboolean ls_line_returns(const LsFrame *frame)
{
    Source source = {0};
    if (frame->file)
        read_source(&source, frame->file);
    gboolean returns = is_return(&source, frame->line);
    g_strfreev(source.lines);
    return returns;
}
