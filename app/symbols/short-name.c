#include "symbols/short-name.h"

#include "symbols/demangle.h"

/* Bytes. A longer name loses its template arguments, the innermost first. */
enum { COMFORTABLE_LENGTH = 64, MOST_LEVELS_IF_LONG = 2, DEEPEST_NESTING = 64 };

#define LAMBDA "{lambda}"

static gboolean is_word_character(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

/* The length of "operator<<" or the like at `at`, whose signs are no brackets; or 0. */
static gsize measure_operator(const char *text, const char *at)
{
    static const char *const signs[] = {
        "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "()", "[]", "<", ">", ","};
    if (*at != 'o' || strncmp(at, "operator", strlen("operator")) != 0 ||
        (at > text && is_word_character(at[-1])))
        return 0;
    for (gsize i = 0; i < G_N_ELEMENTS(signs); i++) {
        if (strncmp(at + strlen("operator"), signs[i], strlen(signs[i])) == 0)
            return strlen("operator") + strlen(signs[i]);
    }
    return 0;
}

/* Steps over an operator, an arrow or a character, and counts the brackets that are open. */
static const char *step(const char *text, const char *at, int *depth)
{
    gsize length = at[0] == '-' && at[1] == '>' ? strlen("->") : measure_operator(text, at);
    if (length)
        return at + length;
    *depth += (strchr("<({[", *at) != NULL) - (strchr(">)}]", *at) != NULL);
    return at + 1;
}

/* The same, but over all that a bracket encloses. */
static const char *step_over(const char *text, const char *at)
{
    int depth = 0;
    do
        at = step(text, at, &depth);
    while (depth > 0 && *at);
    return at;
}

/* A comparison among template arguments makes it FALSE. */
static gboolean is_balanced(const char *text)
{
    int depth = 0;
    for (const char *at = text; *at && depth >= 0 && depth < DEEPEST_NESTING;)
        at = step(text, at, &depth);
    return depth == 0;
}

/* Only where the separator is outside all brackets. */
static GPtrArray *split(const char *text, const char *separator)
{
    GPtrArray *parts = g_ptr_array_new_with_free_func(g_free);
    const char *start = text, *at = text;
    while (*at) {
        if (strncmp(at, separator, strlen(separator)) != 0) {
            at = step_over(text, at);
            continue;
        }
        g_ptr_array_add(parts, g_strstrip(g_strndup(start, at - start)));
        start = at += strlen(separator);
    }
    g_ptr_array_add(parts, g_strstrip(g_strdup(start)));
    return parts;
}

/* Only the standard library's defaults are known. Its pairs and the like have none. */
static gboolean has_known_defaults(const char *generic)
{
    static const char *const plain[] = {"std::pair", "std::tuple", "std::variant", NULL};
    return (g_str_has_prefix(generic, "std::") && !g_strv_contains(plain, generic)) ||
           g_str_has_prefix(generic, "alloc::") || g_str_has_prefix(generic, "hashbrown::");
}

static gboolean is_instance(const char *type, const char *generic, const char *argument)
{
    g_autofree char *whole = g_strconcat(generic, "<", argument, ">", NULL);
    return g_str_equal(type, whole);
}

static gboolean is_default_argument(const char *generic, const char *argument, const char *first)
{
    static const char *const of_first[] = {"std::char_traits", "std::default_delete", "std::equal_to",
                                           "std::hash", "std::less"};
    static const char *const others[] = {"(__gnu_cxx::_Lock_policy)2", "alloc::alloc::Global",
                                         "std::hash::random::RandomState",
                                         "std::collections::hash::map::RandomState", NULL};
    if (g_str_equal(generic, "std::stack") || g_str_equal(generic, "std::queue"))
        return is_instance(argument, "std::deque", first);
    if (g_str_equal(generic, "std::priority_queue") && is_instance(argument, "std::vector", first))
        return TRUE;
    for (gsize i = 0; i < G_N_ELEMENTS(of_first); i++) {
        if (is_instance(argument, of_first[i], first))
            return TRUE;
    }
    return g_str_has_prefix(argument, "std::allocator<") || g_strv_contains(others, argument);
}

static const char *find_last_name(const GString *text)
{
    const char *name = text->str + text->len;
    while (name > text->str && (is_word_character(name[-1]) || name[-1] == ':'))
        name--;
    return name;
}

static char *shorten_templates(const char *text, int levels);

static void append_arguments(GString *result, const char *list, int levels)
{
    if (levels == 0) {
        g_string_append(result, "<…>");
        return;
    }
    g_autoptr(GPtrArray) given = split(list, ",");
    g_autoptr(GPtrArray) whole = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < given->len; i++)
        g_ptr_array_add(whole, shorten_templates(given->pdata[i], levels - 1));
    guint count = whole->len;
    const char *generic = find_last_name(result);
    while (count > 1 && has_known_defaults(generic) &&
           is_default_argument(generic, whole->pdata[count - 1], whole->pdata[0]))
        count--;
    if (count == 1 && g_str_equal(whole->pdata[0], "char") &&
        g_str_has_suffix(result->str, "std::basic_string")) {
        g_string_append(g_string_truncate(result, result->len - strlen("basic_string")), "string");
        return;
    }
    for (guint i = 0; i < count; i++)
        g_string_append_printf(result, "%s%s", i ? ", " : "<", (char *)whole->pdata[i]);
    g_string_append_c(result, '>');
}

/* Keeps that many levels of template arguments. */
static char *shorten_templates(const char *text, int levels)
{
    GString *result = g_string_new(NULL);
    for (const char *at = text, *next = NULL; *at; at = next) {
        next = *at == '<' ? step_over(text, at) : step(text, at, &(int){0});
        if (*at == '<' && next > at + 1) {
            g_autofree char *list = g_strndup(at + 1, next - at - 2);
            append_arguments(result, list, levels);
        } else {
            g_string_append_len(result, at, next - at);
        }
    }
    return g_string_free(result, FALSE);
}

/* gcc's "{lambda(int)#2}", or clang's "$_1". */
static gboolean is_lambda(const char *scope)
{
    return g_str_has_prefix(scope, "{lambda") || g_str_has_prefix(scope, "$_");
}

static void cut_parameters(char *scope)
{
    const char *at = scope;
    while (*at && (*at != '(' || at == scope))
        at = step_over(scope, at);
    scope[at - scope] = '\0';
}

/* Of Rust's "<Type as Trait>", the type. */
static char *find_self_type(const char *scope)
{
    g_autofree char *inside = g_strndup(scope + 1, MAX(step_over(scope, scope) - scope, 2) - 2);
    g_autoptr(GPtrArray) parts = split(inside, " as ");
    return g_ptr_array_steal_index(parts, 0);
}

static char *shorten_scopes(const char *name)
{
    g_autoptr(GPtrArray) scopes = split(name, "::");
    GString *result = g_string_new(NULL);
    for (guint i = 0; i < scopes->len; i++) {
        char *scope = scopes->pdata[i];
        if (i > 0 && is_lambda(scopes->pdata[i - 1]) && g_str_has_prefix(scope, "operator()"))
            continue;
        cut_parameters(scope);
        g_autofree char *type = i == 0 && *scope == '<' ? find_self_type(scope) : NULL;
        gboolean is_closure = g_str_equal(scope, "{{closure}}") || g_str_has_prefix(scope, "{closure#");
        g_string_append(result, i > 0 && *scope != '<' ? "::" : "");
        g_string_append(result, is_lambda(scope) ? LAMBDA : is_closure ? "{closure}" : type ?: scope);
    }
    return g_string_free(result, FALSE);
}

static char *remove_noise(const char *name)
{
    static const char *const noise[] = {"(anonymous namespace)::", "__cxx11::", "[abi:cxx11]"};
    GString *text = g_string_new(name);
    for (gsize i = 0; i < G_N_ELEMENTS(noise); i++)
        g_string_replace(text, noise[i], "", 0);
    g_string_replace(text, "std::__1::", "std::", 0);
    for (const char *tag = NULL; (tag = strstr(text->str, "[abi:"));)
        g_string_erase(text, tag - text->str, step_over(text->str, tag) - tag);
    return g_string_free(text, FALSE);
}

/* "Iterator::collect" for "core::iter::traits::iterator::Iterator::collect": nobody writes those paths. */
static const char *skip_rust_modules(const char *name)
{
    if (!g_str_has_prefix(name, "std::") && !g_str_has_prefix(name, "core::") &&
        !g_str_has_prefix(name, "alloc::"))
        return name;
    const char *type = name + strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_:");
    return g_ascii_isupper(*type) && type[-1] == ':' ? type : name;
}

static char *shorten_scoped_name(const char *name, gboolean is_rust)
{
    if (!is_balanced(name))
        return g_strndup(name, ls_function_name_length(name));
    g_autofree char *quiet = remove_noise(name), *bare = shorten_scopes(quiet);
    g_autofree char *with_modules = shorten_templates(bare, DEEPEST_NESTING);
    const char *tidy = is_rust ? skip_rust_modules(with_modules) : with_modules;
    char *result = g_strdup(tidy);
    for (int levels = MOST_LEVELS_IF_LONG; levels >= 0 && strlen(result) > COMFORTABLE_LENGTH; levels--) {
        g_free(result);
        result = shorten_templates(tidy, levels);
    }
    return result;
}

static gboolean is_fortran_source(const char *file)
{
    static const char *const extensions[] = {".f", ".for", ".f77", ".f90", ".f95", ".f03", ".f08", NULL};
    const char *dot = file ? strrchr(file, '.') : NULL;
    g_autofree char *extension = dot ? g_ascii_strdown(dot, -1) : NULL;
    return extension && g_strv_contains(extensions, extension);
}

/* gfortran links "__mesh_MOD_refine" for a module's procedure, and "solve_" for an external one. */
static char *shorten_plain_name(const char *name, const char *file)
{
    const char *infix = g_str_has_prefix(name, "__") ? strstr(name + strlen("__"), "_MOD_") : NULL;
    if (infix)
        return g_strdup_printf("%.*s::%s", (int)(infix - name - strlen("__")), name + strlen("__"),
                               infix + strlen("_MOD_"));
    if (g_str_equal(name, "MAIN__"))
        return g_strdup("{main program}");
    return g_strndup(name, strlen(name) - (g_str_has_suffix(name, "_") && is_fortran_source(file)));
}

/* What the compiler has moved out of the function into one of its own, or NULL. */
static const char *name_outlined_part(const char *symbol)
{
    if (strstr(symbol, "._omp_fn.") || strstr(symbol, ".omp_outlined"))
        return "{OpenMP region}";
    /* Rust's older symbols begin as those of C++ do, and have ".." for "::". */
    gboolean is_coroutine =
        g_str_has_prefix(symbol, "_Z") && !ls_symbol_is_rust(symbol) &&
        (strstr(symbol, ".actor") || strstr(symbol, ".resume") || strstr(symbol, ".destroy"));
    return is_coroutine ? "{coroutine}" : NULL;
}

char *ls_frame_short_name(const LsSymbols *symbols, const LsFrame *frame)
{
    const char *name = frame->function;
    if (!name)
        return ls_frame_label(symbols, frame);
    if (frame->kind == LS_FUNCTION_LAMBDA && g_str_has_prefix(name, "operator()"))
        return g_strdup(LAMBDA);
    const char *part = frame->symbol ? name_outlined_part(frame->symbol) : NULL;
    const char *outlined = strstr(name, ".omp_outlined");
    g_autofree char *parent = g_strndup(name, outlined ? (gsize)(outlined - name) : strlen(name));
    g_autofree char *shortened =
        strpbrk(parent, ":(<")
            ? shorten_scoped_name(parent, frame->symbol && ls_symbol_is_rust(frame->symbol))
            : shorten_plain_name(parent, frame->file);
    return g_strconcat(shortened, part && *shortened ? "::" : "", part, NULL);
}
