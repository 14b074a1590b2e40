#include "suppress/process-rules.h"

#include <glib/gi18n.h>

#define OPTION_SEPARATORS " ,:\n\t\r"

enum { FROM_PROGRAM, FROM_OPTIONS, N_SOURCES };

struct LsProcessRules {
    gboolean is_system_tool;

    GMutex lock;
    gboolean is_turned_off;
    LsSuppressions *sets[N_SOURCES]; /* each may be NULL, and never changes */
    char *errors[N_SOURCES];
    GHashTable *unloads; /* module -> count */
    GHashTable *orphans; /* stack -> LsOrphans */
};

#define LOCK_UNTIL_RETURN(rules)                                                                             \
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&(rules)->lock)

LsProcessRules *ls_process_rules_new(gboolean is_system_tool)
{
    LsProcessRules *rules = g_new0(LsProcessRules, 1);
    rules->is_system_tool = is_system_tool;
    rules->unloads = g_hash_table_new(NULL, NULL);
    rules->orphans = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return rules;
}

void ls_process_rules_free(LsProcessRules *rules)
{
    for (int source = 0; source < N_SOURCES; source++) {
        g_clear_pointer(&rules->sets[source], ls_suppressions_unref);
        g_free(rules->errors[source]);
    }
    g_hash_table_unref(rules->unloads);
    g_hash_table_unref(rules->orphans);
    g_free(rules);
}

void ls_process_rules_inherit(LsProcessRules *rules, LsProcessRules *parent)
{
    LOCK_UNTIL_RETURN(parent);
    rules->is_system_tool = parent->is_system_tool;
    rules->is_turned_off = parent->is_turned_off;
    for (int source = 0; source < N_SOURCES; source++) {
        rules->sets[source] = parent->sets[source] ? ls_suppressions_ref(parent->sets[source]) : NULL;
        rules->errors[source] = g_strdup(parent->errors[source]);
    }
}

gboolean ls_process_rules_is_system_tool(const LsProcessRules *rules)
{
    return rules->is_system_tool;
}

static void replace_set(LsProcessRules *rules, int source, LsSuppressions *set, const GError *error)
{
    LOCK_UNTIL_RETURN(rules);
    g_clear_pointer(&rules->sets[source], ls_suppressions_unref);
    rules->sets[source] = ls_suppressions_ref(set);
    g_free(rules->errors[source]);
    rules->errors[source] =
        error ? g_strdup_printf(_("The program’s suppressions for LeakSanitizer were not used. %s"),
                                error->message)
              : NULL;
}

void ls_process_rules_add_text(LsProcessRules *rules, const char *text)
{
    g_autoptr(LsSuppressions) set = ls_suppressions_new();
    g_autoptr(GError) error = NULL;
    ls_suppressions_add_text(set, "__lsan_default_suppressions", text, strlen(text), &error);
    replace_set(rules, FROM_PROGRAM, set, error);
}

/* Options are NAME=VALUE, the value may be in quotes, and the last one of a name counts. NULL if there is
 * none. */
static char *find_option(const char *options, const char *name)
{
    char *found = NULL;
    while (*(options += strspn(options, OPTION_SEPARATORS))) {
        gsize name_length = strcspn(options, "=" OPTION_SEPARATORS);
        gboolean is_wanted = name_length == strlen(name) && g_str_has_prefix(options, name);
        const char *value = options + name_length + (options[name_length] == '=');
        const char *ends = *value == '"' ? "\"" : *value == '\'' ? "'" : OPTION_SEPARATORS;
        value += *value == '"' || *value == '\'';
        gsize length = strcspn(value, ends);
        if (is_wanted) {
            g_free(found);
            found = g_strndup(value, length);
        }
        options = value + length + (value[length] != '\0');
    }
    return found;
}

static char *find_file(const char *name, const char *const *folders)
{
    for (guint i = 0; folders[i]; i++) {
        g_autofree char *path =
            g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folders[i], name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    return g_canonicalize_filename(name, folders[0]);
}

void ls_process_rules_add_options(LsProcessRules *rules, const char *options, const char *const *folders)
{
    g_autofree char *name = find_option(options, "suppressions");
    if (!name)
        return;
    g_autoptr(LsSuppressions) set = ls_suppressions_new();
    g_autoptr(GError) error = NULL;
    g_autofree char *path = *name ? find_file(name, folders) : NULL;
    if (path)
        ls_suppressions_add_file(set, path, &error);
    replace_set(rules, FROM_OPTIONS, set, error);
}

void ls_process_rules_turn_off(LsProcessRules *rules, gboolean is_off)
{
    LOCK_UNTIL_RETURN(rules);
    rules->is_turned_off = is_off;
}

void ls_process_rules_list_errors(LsProcessRules *rules, GPtrArray *sentences)
{
    LOCK_UNTIL_RETURN(rules);
    for (int source = 0; source < N_SOURCES; source++) {
        if (rules->errors[source])
            g_ptr_array_add(sentences, g_strdup(rules->errors[source]));
    }
}

char *ls_process_rules_match(LsProcessRules *rules, const LsSymbols *symbols, const GPtrArray *frames,
                             LsCall call, LsVerdict verdict)
{
    LOCK_UNTIL_RETURN(rules);
    const char *name = rules->is_turned_off ? "__lsan_is_turned_off" : NULL;
    for (int source = 0; source < N_SOURCES && !name; source++) {
        if (rules->sets[source])
            name = ls_suppressions_match(rules->sets[source], symbols, frames, call, verdict);
    }
    return g_strdup(name);
}

void ls_process_rules_note_unload(LsProcessRules *rules, guint32 module, GHashTable *stacks)
{
    LOCK_UNTIL_RETURN(rules);
    gpointer key = GUINT_TO_POINTER(module);
    g_hash_table_insert(rules->unloads, key,
                        GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(rules->unloads, key)) + 1));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, stacks);
    for (gpointer stack; g_hash_table_iter_next(&iterator, &stack, NULL);) {
        const LsOrphans *before = g_hash_table_lookup(rules->orphans, stack);
        LsOrphans orphans = {module, before ? before->times + 1 : 1};
        g_hash_table_insert(rules->orphans, stack, g_memdup2(&orphans, sizeof orphans));
    }
}

guint ls_process_rules_count_unloads(LsProcessRules *rules, guint32 module)
{
    LOCK_UNTIL_RETURN(rules);
    return GPOINTER_TO_UINT(g_hash_table_lookup(rules->unloads, GUINT_TO_POINTER(module)));
}

LsOrphans ls_process_rules_find_orphans(LsProcessRules *rules, LsStackId stack)
{
    LOCK_UNTIL_RETURN(rules);
    const LsOrphans *orphans = g_hash_table_lookup(rules->orphans, GUINT_TO_POINTER(stack));
    return orphans ? *orphans : (LsOrphans){0};
}
