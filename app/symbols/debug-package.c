#include "symbols/debug-package.h"

/* These tools fail if any one operand is unknown, and still print the others. Never NULL. */
static char *read_output(const char *const *command)
{
    char *output = NULL;
    g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
                 &output, NULL, NULL, NULL);
    return output ?: g_strdup("");
}

/* The first group of the first match, or NULL. */
static char *find_match(const char *text, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* With /usr merged, dpkg knows a file by either of its paths. */
static char *find_owner(const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    if (!real || strpbrk(real, "*?[\\"))
        return NULL;
    const char *other = g_str_has_prefix(real, "/usr/") ? real + strlen("/usr") : real;
    g_autofree char *owners = read_output((const char *[]){"dpkg-query", "--search", real, other, NULL});
    return find_match(owners, "^([a-z0-9][a-z0-9+.-]+)(:[a-z0-9]+)?[,:] ");
}

/* Nearly all are NAME-dbgsym, but a few source packages make one of their own. */
static LsDebugPackage choose_package(const char *owner)
{
    g_autofree char *shown = read_output(
        (const char *[]){"dpkg-query", "--show", "--showformat=${source:Package}\n", owner, NULL});
    g_autofree char *source = find_match(shown, "^(.+)$") ?: g_strdup(owner);
    g_autofree char *usual = g_strconcat(owner, "-dbgsym", NULL), *own = g_strconcat(owner, "-dbg", NULL),
                    *shared = g_strconcat(source, "-dbg", NULL), *perls = g_strconcat(source, "-debug", NULL);
    g_autofree char *records = read_output((const char *[]){"apt-cache", "-o", "APT::Cmd::Pattern-Only=true",
                                                            "show", usual, own, shared, perls, NULL});
    char *listed = find_match(records, "^Package: (.+)\\n(?:.+\\n)*?Build-Ids:");
    return (LsDebugPackage){listed ?: g_steal_pointer(&usual), listed != NULL};
}

const LsDebugPackage *ls_find_debug_package(const char *path)
{
    static GMutex lock;
    static GHashTable *by_path;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    by_path = by_path ?: g_hash_table_new(g_str_hash, g_str_equal);
    LsDebugPackage *package = g_hash_table_lookup(by_path, path);
    if (!package) {
        g_autofree char *owner = find_owner(path);
        package = g_new(LsDebugPackage, 1);
        *package = owner ? choose_package(owner) : (LsDebugPackage){0};
        g_hash_table_insert(by_path, g_strdup(path), package);
    }
    return package;
}
