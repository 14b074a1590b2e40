#include "symbols/debug-search.h"

#include "symbols/debuginfod.h"

#include <fts.h>

#define SYSTEM_FOLDER "/usr/lib/debug"

struct LsDebugSearch {
    char **user_folders;
    GPtrArray *folders; /* the user's, and then the system's */
    GHashTable *by_id;  /* build id -> path, for all that is below the user's folders; NULL until needed */
};

LsDebugSearch *ls_debug_search_new(const char *const *folders)
{
    LsDebugSearch *search = g_new0(LsDebugSearch, 1);
    search->user_folders = folders ? g_strdupv((char **)folders) : g_new0(char *, 1);
    search->folders = g_ptr_array_new();
    for (char **folder = search->user_folders; *folder; folder++)
        g_ptr_array_add(search->folders, *folder);
    g_ptr_array_add(search->folders, (gpointer)SYSTEM_FOLDER);
    return search;
}

void ls_debug_search_free(LsDebugSearch *search)
{
    g_strfreev(search->user_folders);
    g_ptr_array_unref(search->folders);
    g_clear_pointer(&search->by_id, g_hash_table_unref);
    g_free(search);
}

/* A stripped copy has the same build id as its debug file, and must not take its place. */
static void index_file(GHashTable *by_id, const char *path)
{
    g_autoptr(LsElfFile) file = ls_elf_file_open(path);
    if (!file || !file->build_id)
        return;
    if (ls_elf_file_find_section(file, ".debug_info") ||
        (ls_elf_file_find_section(file, ".symtab") && !g_hash_table_contains(by_id, file->build_id)))
        g_hash_table_insert(by_id, g_strdup(file->build_id), g_strdup(path));
}

static GHashTable *index_folders(char **folders)
{
    GHashTable *by_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    FTS *walk = *folders ? fts_open(folders, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL) : NULL;
    if (!walk)
        return by_id;
    for (const FTSENT *entry = NULL; (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
            index_file(by_id, entry->fts_path);
    }
    fts_close(walk);
    return by_id;
}

LsElfFile *ls_debug_search_by_build_id(LsDebugSearch *search, const char *build_id)
{
    if (!build_id || strlen(build_id) <= 2)
        return NULL;
    for (guint i = 0; i < search->folders->len; i++) {
        const char *folder = g_ptr_array_index(search->folders, i);
        g_autofree char *path = g_strdup_printf("%s/.build-id/%.2s/%s.debug", folder, build_id, build_id + 2);
        LsElfFile *file = ls_elf_file_open_build(path, build_id);
        if (file)
            return file;
    }
    LsElfFile *downloaded = ls_elf_file_open_build(ls_downloaded_debug_file(build_id), build_id);
    if (downloaded)
        return downloaded;
    if (!search->by_id)
        search->by_id = index_folders(search->user_folders);
    return ls_elf_file_open_build(g_hash_table_lookup(search->by_id, build_id), build_id);
}

/* The places that gdb tries, and the top of each of our folders. */
static GPtrArray *list_link_targets(const LsDebugSearch *search, const char *path, const char *link)
{
    g_autofree char *resolved = realpath(path, NULL);
    g_autofree char *beside = g_path_get_dirname(resolved ? resolved : path);
    GPtrArray *targets = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(targets, g_build_filename(beside, link, NULL));
    g_ptr_array_add(targets, g_build_filename(beside, ".debug", link, NULL));
    for (guint i = 0; i < search->folders->len; i++) {
        const char *folder = g_ptr_array_index(search->folders, i);
        g_ptr_array_add(targets, g_build_filename(folder, link, NULL));
        g_ptr_array_add(targets, g_build_filename(folder, beside, link, NULL));
    }
    return targets;
}

LsElfFile *ls_debug_search_by_link(LsDebugSearch *search, const char *path, const char *build_id,
                                   const LsObjectFile *object)
{
    if (!object->debug_link)
        return NULL;
    g_autoptr(GPtrArray) targets = list_link_targets(search, path, object->debug_link);
    for (guint i = 0; i < targets->len; i++) {
        g_autoptr(LsElfFile) file = ls_elf_file_open_build(g_ptr_array_index(targets, i), build_id);
        /* The link may have the module's own name, so the first target can be the module itself. */
        if (!file ||
            (!ls_elf_file_find_section(file, ".debug_line") && ls_elf_file_find_section(file, ".text")))
            continue;
        if (build_id || ls_debug_link_checksum(file) == object->debug_link_checksum)
            return g_steal_pointer(&file);
    }
    return NULL;
}

LsElfFile *ls_debug_search_package(LsDebugSearch *search, const char *path)
{
    g_autofree char *module_name = g_path_get_basename(path);
    g_autofree char *name = g_strconcat(module_name, ".dwp", NULL);
    g_autoptr(GPtrArray) targets = list_link_targets(search, path, name);
    LsElfFile *file = NULL;
    for (guint i = 0; i < targets->len && !file; i++)
        file = ls_elf_file_open(g_ptr_array_index(targets, i));
    return file;
}

LsElfFile *ls_debug_search_shared(LsDebugSearch *search, const LsElfFile *referrer, const char *name,
                                  const char *build_id)
{
    g_autofree char *descriptor = g_strdup_printf("/proc/self/fd/%d", referrer->fd);
    g_autofree char *referrer_path = g_file_read_link(descriptor, NULL);
    g_autofree char *folder = g_path_get_dirname(referrer_path ? referrer_path : "/");
    g_autofree char *path = g_canonicalize_filename(name, folder);
    LsElfFile *file = ls_elf_file_open_build(path, build_id);
    return file ? file : ls_debug_search_by_build_id(search, build_id);
}
