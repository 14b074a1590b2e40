/* Calls that allocate while they hold a lock of libc or libgcc. */
#include "common.h"

#include <execinfo.h>
#include <link.h>

void __register_frame(void *table);
void __deregister_frame(void *table);

static void *use_locks(void *unused)
{
    struct dl_find_object self;
    assert(_dl_find_object(use_locks, &self) == 0);
    char *table = (char *)self.dlfo_eh_frame + 4 + ((const int *)self.dlfo_eh_frame)[1];
    for (int i = 0; i < 50; i++) {
        pthread_attr_t attributes;
        assert(pthread_getattr_np(pthread_self(), &attributes) == 0);
        pthread_attr_destroy(&attributes);

        void *frames[8];
        __register_frame(table);
        assert(backtrace(frames, 8) > 1);
        __deregister_frame(table);

        FILE *file = fopen("/dev/null", "w");
        assert(fprintf(file, "%70000d", i) == 70000 && fflush(NULL) == 0 && fclose(file) == 0);
    }
    return NULL;
}

int main(void)
{
    pthread_t checker = start_thread(check_until_over, NULL);
    assert(pthread_join(start_thread(use_locks, NULL), NULL) == 0);
    use_locks(NULL);
    end_thread(checker);
    lose(LOST_BYTES);
}
