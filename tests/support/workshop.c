#include "support/workshop.h"

char *workshop_source(const char *name)
{
    return g_test_build_filename(G_TEST_DIST, WORKSHOP_FOLDER, "programs", name, NULL);
}

char *workshop_output(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *programs = workshop_source(NULL);
    g_autofree char *setting = g_strconcat("PROGRAMS=", programs, NULL);
    return scratch_spawn(0, ARGS("env", setting, "/bin/sh", "-ec", command));
}

guint workshop_line(const char *name, const char *marker)
{
    g_autofree char *number = workshop_output("grep -n '@%s\\b' \"$PROGRAMS/%s\"", marker, name);
    return g_ascii_strtoull(number, NULL, 10);
}
