/* Allocates under the loader's lock, while plugins come and go and checks run. */
#include "common.h"

#include <link.h>

static int allocate_for_module(struct dl_phdr_info *module, size_t size, void *unused)
{
    churn(2);
    return 0;
}

static void *list_modules(void *unused)
{
    for (; !is_over; usleep(100))
        dl_iterate_phdr(allocate_for_module, NULL);
    return NULL;
}

int main(void)
{
    pthread_t lister = start_thread(list_modules, NULL), checker = start_thread(check_until_over, NULL);
    for (int i = 0; i < 200; i++) {
        void *plugin = dlopen(PLUGIN, RTLD_NOW);
        void *(*allocate)(size_t) = dlsym(plugin, "plugin_allocate");
        free(allocate(10));
        dlclose(plugin);
    }
    end_thread(lister);
    end_thread(checker);
    lose(LOST_BYTES);
}
