/* Plugins with thread-local data come and go, and a key's destructor allocates in every round. */
#include "common.h"

static pthread_key_t key;

static void destroy(void *block)
{
    static __thread int rounds;
    free(block);
    if (++rounds < 3)
        pthread_setspecific(key, malloc(1234));
}

static void *work(void *plugin)
{
    void *(*allocate)(size_t) = dlsym(plugin, "plugin_allocate");
    pthread_setspecific(key, allocate(20));
    return NULL;
}

int main(void)
{
    pthread_key_create(&key, destroy);
    for (int i = 0; i < 50; i++) {
        void *plugin = dlopen(PLUGIN, RTLD_NOW);
        end_thread(start_thread(work, plugin));
        dlclose(plugin);
    }
    lose(LOST_BYTES);
}
