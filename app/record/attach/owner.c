#include "record/attach/owner.h"

#include "preload/protocol.h"
#include "process/proc-files.h"

#include <string.h>
#include <unistd.h>

#define PREFIX LS_MEMORY_FILE_NAME "-for-"

char *ls_name_memory_file(void)
{
    return g_strdup_printf(PREFIX "%d-%08x", getpid(), g_random_int());
}

int ls_find_attached_app(int pid)
{
    g_autofree char *maps = ls_read_proc_file(pid, ls_find_live_thread(pid), "maps");
    const char *found = maps ? strstr(maps, PREFIX) : NULL;
    if (!found)
        return 0;
    g_autofree char *name = g_strndup(found, strcspn(found, " \n"));
    int app = (int)g_ascii_strtoll(name + strlen(PREFIX), NULL, 10);
    g_autofree char *apps_maps = ls_read_proc_file(app, app, "maps");
    /* Another user's cannot be looked into. */
    gboolean lives = apps_maps ? strstr(apps_maps, name) != NULL : ls_thread_is_live(app, app);
    return lives && app != pid ? app : 0;
}
