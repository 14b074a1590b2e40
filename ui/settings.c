#include "settings.h"

#include "analysis/outcome.h"
#include "base/paths.h"
#include "config.h"

#include <glib/gi18n.h>

/* GLib would look only under XDG_DATA_DIRS. Setting a variable to point it at our prefix would pass that
 * variable on to the user's program. */
static GSettingsSchema *find_schema(void)
{
    g_autofree char *folder = ls_own_path("data", LS_DATADIR "/glib-2.0/schemas");
    g_autoptr(GSettingsSchemaSource) source =
        g_settings_schema_source_new_from_directory(folder, NULL, TRUE, NULL);
    GSettingsSchema *schema =
        source ? g_settings_schema_source_lookup(source, LS_APPLICATION_ID, FALSE) : NULL;
    if (!schema) {
        g_printerr(_("Leakscope’s settings schema is missing. Run “glib-compile-schemas %s”.\n"), folder);
        exit(LS_EXIT_FAILED);
    }
    return schema;
}

GSettings *ls_settings(void)
{
    static GSettings *settings;
    if (!settings) {
        g_autoptr(GSettingsSchema) schema = find_schema();
        settings = g_settings_new_full(schema, NULL, NULL);
    }
    return settings;
}

static void rewrite_list(const char *key, const char *value, gboolean keep)
{
    g_auto(GStrv) old = g_settings_get_strv(ls_settings(), key);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **other = old; *other; other++) {
        if (!g_str_equal(*other, value))
            g_strv_builder_add(builder, *other);
    }
    if (keep)
        g_strv_builder_add(builder, value);
    g_auto(GStrv) values = g_strv_builder_end(builder);
    g_settings_set_strv(ls_settings(), key, (const char *const *)values);
}

void ls_settings_add(const char *key, const char *value)
{
    rewrite_list(key, value, TRUE);
}

void ls_settings_remove(const char *key, const char *value)
{
    rewrite_list(key, value, FALSE);
}
