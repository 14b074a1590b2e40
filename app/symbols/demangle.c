#include "symbols/demangle.h"

#include "config.h" /* bfd.h wants PACKAGE */

#include <bfd.h>
#include <libiberty/demangle.h>

/* The demangler's own guard refuses about 1,000 bytes, which real templates exceed. Its stack grows with the
 * length, so some limit has to stay. */
enum { LONGEST_UNGUARDED_SYMBOL = 8192 };

/* Rust's older scheme is that of C++, with a hash as the last part: "17h", 16 digits and "E". */
static const char *find_end_of_rust_hash(const char *symbol)
{
    enum { DIGITS = 16 };
    const char *hash = g_str_has_prefix(symbol, "_ZN") ? symbol : NULL;
    while (hash && (hash = strstr(hash, "17h"))) {
        hash += strlen("17h");
        if (strspn(hash, "0123456789abcdef") == DIGITS && hash[DIGITS] == 'E')
            return hash + DIGITS + 1;
    }
    return NULL;
}

gboolean ls_symbol_is_rust(const char *symbol)
{
    return (g_str_has_prefix(symbol, "_R") && g_ascii_isupper(symbol[2])) || find_end_of_rust_hash(symbol);
}

static gboolean is_compiler_suffix(const char *suffix)
{
    static const char *const words[] = {"cold",     "constprop", "isra", "llvm",        "localalias",
                                        "lto_priv", "__uniq",    "part", "specialized", "_omp_fn"};
    gsize length = strcspn(suffix, ".");
    for (gsize i = 0; i < G_N_ELEMENTS(words); i++) {
        if (strlen(words[i]) == length && g_str_has_prefix(suffix, words[i]))
            return TRUE;
    }
    return length > 0 && strspn(suffix, "0123456789") == length;
}

/* Other dots stay: Go and Rust have them within names. */
static gsize length_without_suffix(const char *symbol)
{
    const char *rust_end = find_end_of_rust_hash(symbol);
    if (rust_end)
        return rust_end - symbol;
    for (const char *dot = strchr(symbol, '.'); dot; dot = strchr(dot + 1, '.')) {
        if (dot > symbol && is_compiler_suffix(dot + 1))
            return dot - symbol;
    }
    return strlen(symbol);
}

char *ls_demangle(const char *symbol)
{
    /* glibc's name for calls within itself. */
    if (g_str_has_prefix(symbol, "__GI_"))
        symbol += strlen("__GI_");
    gsize length = length_without_suffix(symbol);
    g_autofree char *plain = g_strndup(symbol, length);
    int options = DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP;
    if (length <= LONGEST_UNGUARDED_SYMBOL)
        options |= DMGL_NO_RECURSE_LIMIT;
    char *demangled = plain[0] == '_' ? bfd_demangle(NULL, plain, options) : NULL;
    return demangled ? demangled : g_steal_pointer(&plain);
}

gsize ls_function_name_length(const char *function)
{
    const char *close = strrchr(function, ')');
    if (!close || strpbrk(close, ":>"))
        return strlen(function);
    int depth = 0;
    for (const char *c = close; c > function; c--) {
        depth += (*c == ')') - (*c == '(');
        if (depth == 0)
            return c - function;
    }
    return strlen(function);
}
