#include "source-excerpt.h"

#include <glib/gstdio.h>

enum { LONGEST_LINE = 500, LARGEST_FILE = 256 << 20 };

static char *find_file(const char *file, const char *directory, const char *const *folders)
{
    g_autofree char *path =
        g_path_is_absolute(file) || !directory ? g_strdup(file) : g_build_filename(directory, file, NULL);
    const char *tail = file;
    while (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        if (!tail)
            return NULL;
        for (const char *const *folder = folders; *folder && !g_file_test(path, G_FILE_TEST_IS_REGULAR);
             folder++) {
            g_free(path);
            path = g_build_filename(*folder, tail, NULL);
        }
        tail = strchr(tail + 1, '/');
    }
    g_autofree char *here = g_get_current_dir();
    return g_path_is_absolute(path) ? g_steal_pointer(&path) : g_build_filename(here, path, NULL);
}

/* GTK would end a line at a lone CR or a paragraph separator too, and so disagree with the compiler. */
static void append_line(GString *text, const char *start, gsize length)
{
    g_autofree char *valid = g_utf8_make_valid(start, MIN(length, LONGEST_LINE));
    g_autoptr(GString) line = g_string_new(valid);
    g_string_replace(line, "\r", "", 0);
    g_string_replace(line, "\u2029", " ", 0);
    g_string_replace(line, "\ufeff", "", 0);
    g_string_append_printf(text, length > LONGEST_LINE ? "%s…\n" : "%s\n", line->str);
}

LsExcerpt *ls_excerpt_read(const char *file, guint line, const char *directory, const char *const *folders)
{
    g_autofree char *path = *file ? find_file(file, directory, folders) : NULL;
    g_autofree char *contents = NULL;
    gsize size = 0;
    GStatBuf info;
    if (!path || g_stat(path, &info) != 0 || info.st_size > LARGEST_FILE)
        return NULL;
    /* Files under /proc claim to be empty, and some never end. */
    if (info.st_size == 0 || !g_file_get_contents(path, &contents, &size, NULL))
        return NULL;

    LsExcerpt *excerpt = g_new0(LsExcerpt, 1);
    excerpt->path = g_steal_pointer(&path);
    excerpt->modified = info.st_mtime;
    excerpt->first_line = line > LS_EXCERPT_REACH ? line - LS_EXCERPT_REACH : 1;
    GString *text = g_string_new(NULL);
    for (gsize at = 0; at < size && excerpt->last_line < (guint64)line + LS_EXCERPT_REACH;) {
        const char *end = memchr(contents + at, '\n', size - at);
        gsize length = end ? (gsize)(end - contents) - at : size - at;
        if (++excerpt->last_line >= excerpt->first_line)
            append_line(text, contents + at, length);
        at += length + 1;
    }
    g_string_truncate(text, MAX(text->len, 1) - 1);
    excerpt->text = g_string_free(text, FALSE);
    return excerpt;
}

void ls_excerpt_free(LsExcerpt *excerpt)
{
    g_free(excerpt->path);
    g_free(excerpt->text);
    g_free(excerpt);
}
