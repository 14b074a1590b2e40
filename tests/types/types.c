#include "types/types.h"

static gboolean is_from(JsonObject *entry, const char *function)
{
    const char *name = cli_string(entry, "site.function") ?: "";
    return g_str_has_prefix(name, function) && strchr("(", name[strlen(function)]);
}

/* The largest. */
static JsonObject *find_lost(const CliRun *run, const char *function)
{
    JsonArray *leaks = json_node_get_array(cli_find(run->process, "checks.-1.leaks"));
    for (guint i = 0; i < json_array_get_length(leaks); i++) {
        JsonObject *leak = json_array_get_object_element(leaks, i);
        if (is_from(leak, function) && g_str_equal(cli_string(leak, "kind"), "lost"))
            return leak;
    }
    g_error("Nothing from %s is lost\n%s", function, run->err);
}

JsonObject *assert_lost(const CliRun *run, const char *function, const char *type)
{
    JsonObject *leak = find_lost(run, function);
    g_autofree char *found = g_strdup_printf("%s: %s", function, cli_string(leak, "type") ?: "unknown");
    g_autofree char *expected = g_strdup_printf("%s: %s", function, type ?: "unknown");
    g_assert_cmpstr(found, ==, expected);
    return leak;
}

gint64 count_of_type(JsonObject *process, const char *type)
{
    JsonObject *total = cli_search(process, "checks.-1.types", "type", type);
    return total ? cli_int(total, "blocks") : 0;
}

static char *describe_chain(JsonObject *chain)
{
    JsonArray *steps = json_object_get_array_member(chain, "held_by");
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < json_array_get_length(steps); i++) {
        JsonObject *step = json_array_get_object_element(steps, i);
        const char *name = g_str_equal(cli_string(step, "kind"), "block")
                               ? cli_string(step, "role") ?: cli_string(step, "type") ?: "?"
                               : cli_string(step, "name");
        const char *field = cli_string(step, "field");
        g_string_append_printf(text, "%s%s%s%s", i ? " > " : "", name, field ? "." : "", field ?: "");
    }
    return g_string_free(text, FALSE);
}

void assert_held(const CliRun *run, const char *function, const char *pattern)
{
    JsonArray *chains = json_node_get_array(cli_find(run->process, "checks.-1.chains"));
    g_autoptr(GString) others = g_string_new(NULL);
    for (guint i = 0; i < json_array_get_length(chains); i++) {
        JsonObject *chain = json_array_get_object_element(chains, i);
        g_autofree char *text = is_from(chain, function) ? describe_chain(chain) : NULL;
        if (text && g_pattern_match_simple(pattern, text))
            return;
        if (text)
            g_string_append_printf(others, "; %s", text);
    }
    g_error("No chain from %s is %s%s", function, pattern, others->str);
}
