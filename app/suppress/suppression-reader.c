#include "suppress/suppression-reader.h"

#include "base/error.h"

#include <glib/gi18n.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BIT(verdict) (1U << (verdict))
#define ALL_VERDICTS                                                                                         \
    (BIT(LS_VERDICT_LOST) | BIT(LS_VERDICT_INDIRECT) | BIT(LS_VERDICT_POSSIBLE) | BIT(LS_VERDICT_REACHABLE))

typedef struct {
    const char *path;
    char *rest;
    guint number; /* of the line that was read last */
    GError *error;
} Reader;

static void clear_step(gpointer data)
{
    g_free(((LsRuleStep *)data)->pattern);
}

static LsRule *new_rule(const char *name)
{
    LsRule *rule = g_new0(LsRule, 1);
    rule->name = g_strdup(name);
    rule->verdicts = ALL_VERDICTS;
    rule->steps = g_array_new(FALSE, FALSE, sizeof(LsRuleStep));
    g_array_set_clear_func(rule->steps, clear_step);
    return rule;
}

static void free_rule(LsRule *rule)
{
    g_free(rule->name);
    g_array_unref(rule->steps);
    g_free(rule);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsRule, free_rule)

GPtrArray *ls_rule_array_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)free_rule);
}

/* Keeps the first error. Always returns FALSE. */
static gboolean fail(Reader *reader, guint line, const char *problem)
{
    g_autofree char *name = g_filename_display_name(reader->path);
    if (!reader->error)
        g_set_error(&reader->error, LS_ERROR, LS_ERROR_INVALID_INPUT, "%s:%u: %s", name, line, problem);
    return FALSE;
}

/* "#" is also part of names such as "{lambda()#1}", and of paths such as "/src/C#/a.so". */
static gboolean starts_comment(const char *line, const char *place)
{
    gboolean after_space = place > line && g_ascii_isspace(place[-1]);
    if (*place != '#')
        return after_space && g_str_has_prefix(place, "//");
    if (!after_space && g_ascii_isdigit(place[1]))
        return FALSE;
    return !memchr(line, '/', place - line) || !memchr(place, '/', strcspn(place, " \t"));
}

static char *cut_comment(char *line)
{
    char *place = line;
    while (*place && !starts_comment(line, place))
        place++;
    *place = '\0';
    return g_strchomp(line);
}

/* The next line that is neither blank nor a comment, without the space around it; or NULL. A rule's name may
 * be "bug #12", so it keeps what would be a trailing comment. */
static char *next_line(Reader *reader, gboolean is_name)
{
    while (*reader->rest && !reader->error) {
        char *line = reader->rest;
        char *end = line;
        while (*end && *end != '\r' && *end != '\n')
            end++;
        reader->rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        reader->number++;
        *end = '\0';
        /* Files that were joined with cat have the mark on later lines too. */
        if (g_str_has_prefix(line, BYTE_ORDER_MARK))
            line += strlen(BYTE_ORDER_MARK);
        g_strstrip(line);
        if (strlen(line) > LS_LONGEST_SUPPRESSION_LINE)
            fail(reader, reader->number, _("The line is longer than 16 KiB. Shorten it with “*”."));
        else if (*line && *line != '#')
            return is_name ? line : cut_comment(line);
    }
    return NULL;
}

/* Cuts "key: value" in two, and returns the value; or NULL if there is no colon. */
static char *split_key(char *line)
{
    char *colon = strchr(line, ':');
    if (!colon)
        return NULL;
    *colon = '\0';
    g_strchomp(line);
    return g_strchug(colon + 1);
}

static gboolean is_word(const char *text, const char *word)
{
    return g_ascii_strcasecmp(text, word) == 0;
}

static gboolean is_one_of(const char *text, const char *const *words)
{
    while (*words && !is_word(text, *words))
        words++;
    return *words != NULL;
}

static void add_step(LsRule *rule, LsRuleStepKind kind, const char *pattern, guint32 line)
{
    LsRuleStep step = {.kind = kind, .line = line, .pattern = g_strdup(pattern)};
    g_array_append_val(rule->steps, step);
}

/* LeakSanitizer's pattern matches anywhere in a name, unless "^" or "$" ties it to an end. */
static LsRule *make_sanitizer_rule(const char *pattern)
{
    g_autofree char *name = g_strconcat("leak:", pattern, NULL);
    g_autoptr(GString) whole = g_string_new(pattern[0] == '^' ? pattern + 1 : pattern);
    if (pattern[0] != '^')
        g_string_prepend_c(whole, '*');
    if (g_str_has_suffix(whole->str, "$"))
        g_string_truncate(whole, whole->len - 1);
    else
        g_string_append_c(whole, '*');

    LsRule *rule = new_rule(name);
    add_step(rule, LS_STEP_GAP, NULL, 0);
    add_step(rule, LS_STEP_ANY_NAME, whole->str, 0);
    return rule;
}

/* NULL after an error, and for the rules of other sanitizers. */
static LsRule *read_sanitizer_rule(Reader *reader, char *line)
{
    static const char *const other_kinds[] = {"called_from_lib",
                                              "deadlock",
                                              "interceptor_name",
                                              "interceptor_via_fun",
                                              "interceptor_via_lib",
                                              "mutex",
                                              "race",
                                              "odr_violation",
                                              "race_top",
                                              "signal",
                                              "thread",
                                              "vptr_check",
                                              NULL};
    const char *pattern = split_key(line);
    if (pattern && is_one_of(line, other_kinds))
        return NULL;
    if (!pattern || !is_word(line, "leak"))
        fail(reader, reader->number, _("Expected “leak:PATTERN”, or “{” alone to open a Valgrind rule."));
    else if (!*pattern)
        fail(reader, reader->number,
             _("“leak:” needs the name of a function, source file or library after it."));
    return reader->error ? NULL : make_sanitizer_rule(pattern);
}

static gboolean read_verdicts(Reader *reader, LsRule *rule, const char *list)
{
    static const struct {
        const char *word;
        guint verdicts;
    } kinds[] = {
        {"definite", BIT(LS_VERDICT_LOST)},
        {"indirect", BIT(LS_VERDICT_INDIRECT)},
        {"possible", BIT(LS_VERDICT_POSSIBLE)},
        {"reachable", BIT(LS_VERDICT_REACHABLE)},
        {"all", ALL_VERDICTS},
        {"none", 0},
    };
    g_auto(GStrv) words = g_strsplit(*list ? list : ",", ",", -1);
    rule->verdicts = 0;
    for (char **word = words; *word; word++) {
        gsize i = 0;
        while (i < G_N_ELEMENTS(kinds) && !is_word(g_strstrip(*word), kinds[i].word))
            i++;
        if (i == G_N_ELEMENTS(kinds))
            return fail(reader, reader->number,
                        _("The kinds of leak are “definite”, “indirect”, “possible”, “reachable”, “all” and "
                          "“none”, with commas between them."));
        rule->verdicts |= kinds[i].verdicts;
    }
    return TRUE;
}

static void add_source_step(LsRule *rule, char *place)
{
    char *colon = strrchr(place, ':');
    guint64 line = 0;
    if (colon && g_ascii_string_to_unsigned(colon + 1, 10, 1, G_MAXUINT32, &line, NULL))
        *colon = '\0';
    add_step(rule, LS_STEP_SOURCE, place, line);
}

static gboolean read_step(Reader *reader, LsRule *rule, char *line)
{
    if (rule->steps->len == LS_MOST_SUPPRESSION_STEPS)
        return fail(reader, reader->number,
                    _("The rule has more than 1,024 frames. Leave out the outer ones."));
    char *value = split_key(line);
    if (!value && g_str_equal(line, "...")) {
        add_step(rule, LS_STEP_GAP, NULL, 0);
    } else if (value && is_word(line, "match-leak-kinds")) {
        return read_verdicts(reader, rule, value);
    } else if (value && *value && is_word(line, "fun")) {
        /* Valgrind writes a symbol's version too. */
        value[strcspn(value, "@")] = '\0';
        add_step(rule, LS_STEP_FUNCTION, value, 0);
    } else if (value && *value && is_word(line, "obj")) {
        add_step(rule, LS_STEP_MODULE, value, 0);
    } else if (value && *value && is_word(line, "src")) {
        add_source_step(rule, value);
    } else {
        return fail(reader, reader->number, _("Expected “fun:NAME”, “obj:PATH”, “src:FILE”, “...” or “}”."));
    }
    return TRUE;
}

static gboolean read_kind(Reader *reader, char *line, gboolean *about_leaks)
{
    static const char *const other_kinds[] = {"Addr*",  "Cond",        "CoreMem", "FishyValue", "Free",
                                              "Jump",   "Mempool",     "Overlap", "Param",      "User",
                                              "Value*", "ReallocZero", "Bad*",    "Size*"};
    const char *kind = split_key(line);
    if (!kind || is_one_of(line, (const char *const[]){"fun", "obj", "src", "match-leak-kinds", NULL}))
        return fail(reader, reader->number,
                    _("Expected a kind such as “Memcheck:Leak” after the rule’s name."));
    *about_leaks = is_word(kind, "Leak");
    gboolean known = *about_leaks || !is_word(line, "Memcheck");
    for (gsize i = 0; i < G_N_ELEMENTS(other_kinds) && !known; i++)
        known = g_pattern_match_simple(other_kinds[i], kind);
    return known ||
           fail(reader, reader->number, _("Memcheck has no such kind. For a leak, write “Memcheck:Leak”."));
}

static gboolean has_frame(const LsRule *rule)
{
    for (guint i = 0; i < rule->steps->len; i++) {
        if (g_array_index(rule->steps, LsRuleStep, i).kind != LS_STEP_GAP)
            return TRUE;
    }
    return FALSE;
}

/* Reads what follows a "{". NULL after an error, and for rules about something other than leaks. */
static LsRule *read_valgrind_rule(Reader *reader)
{
    guint opening = reader->number;
    g_autoptr(LsRule) rule = NULL;
    gboolean has_kind = FALSE;
    gboolean about_leaks = FALSE;
    char *line = NULL;
    while ((line = next_line(reader, !rule)) && !g_str_equal(line, "}") && !g_str_equal(line, "{")) {
        if (!rule)
            rule = new_rule(line);
        else if (!has_kind)
            has_kind = read_kind(reader, line, &about_leaks);
        else if (about_leaks)
            read_step(reader, rule, line);
    }
    if (g_strcmp0(line, "}") != 0)
        fail(reader, opening, _("This rule is never closed. End it with “}” on a line of its own."));
    else if (!has_kind || (about_leaks && !has_frame(rule)))
        fail(reader, opening,
             _("A rule needs a name, a kind and at least one “fun:”, “obj:” or “src:” line."));
    return about_leaks && !reader->error ? g_steal_pointer(&rule) : NULL;
}

GPtrArray *ls_rules_read(const char *path, const char *text, gsize length, GError **error)
{
    g_autofree char *copy = g_strndup(text, length);
    Reader reader = {.path = path, .rest = copy};
    if (strlen(copy) < length)
        fail(&reader, 1, _("This is a binary file, or text in UTF-16. Save the rules as UTF-8."));

    g_autoptr(GPtrArray) rules = ls_rule_array_new();
    for (char *line = NULL; (line = next_line(&reader, FALSE));) {
        LsRule *rule =
            g_str_equal(line, "{") ? read_valgrind_rule(&reader) : read_sanitizer_rule(&reader, line);
        if (rule)
            g_ptr_array_add(rules, rule);
    }
    if (!reader.error)
        return g_steal_pointer(&rules);
    g_propagate_error(error, reader.error);
    return NULL;
}
