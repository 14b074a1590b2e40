/* Takes the place of ../start.c in the helper that is loaded into a running process. Loading does nothing:
 * the app calls these functions, on a thread that it has borrowed, while the others stand still. */
#include "attach/detours.h"
#include "hooks/clearing.h"
#include "hooks/hooks.h"
#include "hooks/quarantine.h"
#include "hooks/thread-layout.h"
#include "seccomp.h"
#include "unwind/rules.h"

#include <dlfcn.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <sys/resource.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* On whichever thread learns that the recording is over, and in a forked child. */
static void withdraw(void)
{
    ls_signal_hooks_withdraw();
    ls_detours_close();
}

static int refuse(void)
{
    errno = EMFILE;
    return -1;
}

/* As it starts, libunwind opens a pipe and tries mincore, neither of which our use needs. ls_decoder_load()
 * can prevent the pipe only while there is one thread. */
static bool load_decoder(void)
{
    void *handle = dlopen(LS_UNWIND_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    const struct link_map *map;
    LsLoadedModule library;
    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0 ||
        !ls_module_find((uintptr_t)map->l_ld, &library))
        return false;
    void *open_pipe = ls_module_swap_import(&library, "pipe2", refuse);
    void *test_pages = ls_module_swap_import(&library, "mincore", refuse);
    bool is_loaded = ls_decoder_load();
    ls_module_swap_import(&library, "pipe2", open_pipe);
    ls_module_swap_import(&library, "mincore", test_pages);
    return is_loaded;
}

/* The usual filters of systemd's services forbid it, and it serves only to clear large blocks. */
static void forgo_mincore(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mincore, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    static bool is_done;
    if (is_done)
        return;
    is_done = true;
    ls_seccomp_begin_adding(&(struct sock_fprog){sizeof rules / sizeof *rules, rules}, true);
    ls_seccomp_end_adding(true);
}

LS_EXPORT LsAttachResult leakscope_prepare(uintptr_t first_thread, bool is_filtered)
{
    if (is_filtered)
        forgo_mincore();
    ls_is_attached = true;
    ls_real_resolve();
    if (!ls_decoder_is_loaded() && !load_decoder())
        return LS_ATTACH_NO_LIBUNWIND;
    ls_thread_layout_set_first(first_thread);
    ls_clearing_prepare();
    /* A block that was held back would outlast the recording. */
    ls_quarantine_set_limit(RLIMIT_AS, 0);
    ls_detours_list();
    return LS_ATTACH_DONE;
}

LS_EXPORT void leakscope_stop(void)
{
    ls_connection_give_up(LS_TROUBLE_NONE);
}

static bool is_any_thread_inside(void)
{
    LsThread *first = ls_connection.next_to_reuse, *thread = first;
    do {
        /* The kernel takes a thread's id out of the mutex when it ends. */
        if (thread && thread->entered_at && thread->owner.__data.__lock & FUTEX_TID_MASK)
            return true;
    } while (thread && (thread = thread->next) != first);
    return ls_connection.slots_lock.state || ls_connection.is_leaving;
}

LS_EXPORT LsAttachResult leakscope_start(int file, uintptr_t own_stack)
{
    /* An app that was killed has left its recording behind. */
    ls_connection_give_up(LS_TROUBLE_APP_SILENT);
    if (is_any_thread_inside())
        return LS_ATTACH_BUSY;
    ls_detours_connect();
    ls_rules_forget_modules();
    ls_connection_offer(file, withdraw);
    ls_thread_attach(LS_ENTER_TO_ALLOCATE);
    if (ls_connection.state != LS_RECORDING)
        return LS_ATTACH_NO_MEMORY;

    /* This call runs on a stack of the app's making, by which the walker has judged the thread. */
    uintptr_t top = ls_connection.header->layout.stack_end;
    if (own_stack > (uintptr_t)pthread_self() && ls_syscall(SYS_gettid) == ls_connection.pid)
        ls_current_thread->walker.own_stack = (LsRange){ls_page_down(top), ls_page_up(top)};
    /* A walk of the heap finds that block, and the helper's data is no root. */
    LsRange holder = ls_decoder_holder();
    ls_thread_report(LS_CALLER(), LS_EVENT_ADD_ROOT, 0, &holder, sizeof holder);
    /* A block is wiped as it is freed, unless the app can tell free memory from older blocks. */
    ls_connection.header->has_inherited = ls_real.is_glibc;
    ls_detours_open();
    ls_signal_hooks_prepare();
    return LS_ATTACH_DONE;
}
