#include "symbols/types.h"

/* The first of each pair is replaced wherever it stands, in this order. */
static const char *const inline_namespaces[][2] = {
    {"std::__cxx11::", "std::"},
    {"std::__1::", "std::"},
    {"(anonymous namespace)::", ""},
    {" >", ">"},
};
static const char *const aliases[][2] = {
    {"std::basic_string<char>", "std::string"},
    {"std::basic_string<wchar_t>", "std::wstring"},
    {"std::basic_string_view<char>", "std::string_view"},
};

static gboolean is_default_argument(const char *argument)
{
    static const char *const defaults[] = {
        "std::allocator<",      "std::char_traits<",
        "std::less<",           "std::hash<",
        "std::equal_to<",       "std::default_delete<",
        "alloc::alloc::Global", "(__gnu_cxx::_Lock_policy)",
        "__gnu_cxx::_S_atomic", "std::hash::random::RandomState",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(defaults); i++) {
        if (g_str_has_prefix(argument, defaults[i]))
            return TRUE;
    }
    return FALSE;
}

gsize ls_type_name_measure_argument(const char *text)
{
    const char *end = text;
    for (int depth = 0; *end && (depth > 0 || (*end != ',' && *end != '>')); end++)
        depth += (*end == '<' || *end == '(') - (*end == '>' || *end == ')');
    return end - text;
}

static void replace_all(GString *text, const char *const pairs[][2], gsize n_pairs)
{
    for (gsize i = 0; i < n_pairs; i++)
        g_string_replace(text, pairs[i][0], pairs[i][1], 0);
}

char *ls_type_name_simplify(const char *name)
{
    GString *text = g_string_new(NULL);
    while (*name) {
        const char *argument = *name == ',' ? name + 1 + (name[1] == ' ') : NULL;
        if (argument && is_default_argument(argument))
            name = argument + ls_type_name_measure_argument(argument);
        else
            g_string_append_c(text, *name++);
    }
    replace_all(text, inline_namespaces, G_N_ELEMENTS(inline_namespaces));
    replace_all(text, aliases, G_N_ELEMENTS(aliases));
    return g_string_free(text, FALSE);
}
