/* Passes on the settings that the program has for LeakSanitizer. */
#include "hooks/hooks.h"
#include "hooks/real.h"
#include "profiles/profile.h"

#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier)
__attribute__((weak, visibility("default"))) const char *__lsan_default_suppressions(void);
__attribute__((weak, visibility("default"))) const char *__lsan_default_options(void);
__attribute__((weak, visibility("default"))) int __lsan_is_turned_off(void);
// NOLINTEND(bugprone-reserved-identifier)

static int (*is_turned_off)(void);

static void notify(LsNotice notice, const char *text)
{
    LsRange range = {(uintptr_t)text, (uintptr_t)text + (text ? strlen(text) : 0)};
    ls_thread_request(LS_REQUEST_NOTICE, &(LsRequestEvent){.value = notice, .registers = range});
}

static void *find_function(LsSanitizerFunction function, void *exported)
{
    uint64_t address = ls_connection.settings.sanitizer_functions[function];
    return address ? (void *)(_r_debug.r_map->l_addr + address) : exported;
}

static void send_options(const char *options)
{
    if (options && strstr(options, "suppressions"))
        notify(LS_NOTICE_SANITIZER_OPTIONS, options);
}

void ls_sanitizer_prepare(void)
{
    if (ls_profile.notice_call || !ls_connection.settings.leak_check)
        return;
    const char *(*get_rules)(void) = find_function(LS_SANITIZER_SUPPRESSIONS, __lsan_default_suppressions);
    const char *(*get_options)(void) = find_function(LS_SANITIZER_OPTIONS, __lsan_default_options);
    is_turned_off = find_function(LS_SANITIZER_IS_TURNED_OFF, __lsan_is_turned_off);
    if (get_rules)
        notify(LS_NOTICE_SANITIZER_RULES, get_rules());
    if (get_options)
        send_options(get_options());
    send_options(getenv("LSAN_OPTIONS"));
}

void ls_sanitizer_before_check(void)
{
    if (is_turned_off)
        notify(is_turned_off() ? LS_NOTICE_SANITIZER_OFF : LS_NOTICE_SANITIZER_ON, NULL);
}
