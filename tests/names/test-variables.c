/* Types and variables from the DWARF of real compilers. */
#include "support/workshop.h"
#include "symbols/variables.h"

typedef struct {
    LsSymbolizer *symbolizer;
    LsDebugInfo *info;
} Program;

static Program open_program(void)
{
    g_autofree char *path = g_canonicalize_filename("p", NULL);
    LsSymbolizer *symbolizer = ls_symbolizer_new(NULL);
    guint32 module = ls_symbolizer_add_module(symbolizer, path, NULL, NULL);
    return (Program){symbolizer, ls_symbolizer_get_debug_info(symbolizer, module)};
}

static guint64 address_of(const char *pattern)
{
    g_autofree char *line = workshop_output("nm p | grep -E ' %s$'", pattern);
    return g_ascii_strtoull(line, NULL, 16);
}

static guint64 last_byte_of_call(const char *callee)
{
    g_autofree char *line =
        workshop_output("objdump -d --no-show-raw-insn p | grep -A1 -E '(call|bl).*<%s>' | tail -n1", callee);
    return g_ascii_strtoull(line, NULL, 16) - 1;
}

static const LsType *assert_member(const LsType *type, guint64 offset, const char *path, const char *name)
{
    g_autoptr(GString) found = g_string_new(NULL);
    const LsType *member = ls_type_find_member(type, offset, found);
    g_assert_cmpstr(found->str, ==, path);
    g_assert_cmpstr(member ? ls_type_name(member) : NULL, ==, name);
    return member;
}

static void check_statics(LsDebugInfo *info)
{
    LsStatic variable;
    g_assert_true(ls_debug_info_find_static(info, address_of("(outer.)?remembered(.0)?") + 8, &variable));
    g_assert_cmpstr(variable.name, ==, "remembered");
    g_assert_cmpstr(ls_type_name(variable.type), ==, "Span");
    g_assert_cmpuint(variable.offset, ==, 8);
    g_assert_false(ls_debug_info_find_static(info, address_of("_end") + 8, &variable));

    g_assert_true(ls_debug_info_find_static(info, address_of("first"), &variable));
    const LsType *item = variable.type;
    g_assert_cmpuint(ls_type_size(item), ==, 128);
    assert_member(item, 4, "", NULL);
    assert_member(item, 8, "next", "struct item *");
    assert_member(item, 16 + 5 * 16, "spans[1][2].start", "char *");
    g_assert_cmpint(ls_type_kind(assert_member(item, 112, "either", NULL)), ==, LS_TYPE_STRUCT);
    assert_member(item, 128 + 16, "rest[2]", "char *");
    const LsType *secret = ls_type_target(assert_member(item, 120, "secret", "struct secret *"));
    assert_member(secret, 8, "text", "char *");
}

static void check_locals(LsDebugInfo *info, gboolean is_optimised)
{
    g_autoptr(GArray) locals = ls_debug_info_list_locals(info, last_byte_of_call("probe"));
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < locals->len; i++) {
        const LsLocal *local = &g_array_index(locals, LsLocal, i);
        g_string_append_printf(text, "%s:%s@%u %lu+%lu; ", local->function, local->name, local->inline_depth,
                               local->offset, local->size);
        g_assert_cmpint(local->storage == LS_IN_REGISTER, ==, is_optimised);
        g_assert_cmpint(local->displacement != 0, ==, !is_optimised);
    }
    g_assert_cmpstr(text->str, ==,
                    is_optimised ? "outer:span@0 0+8; outer:span@0 8+8; inner:text@1 0+8; "
                                 : "outer:span@0 0+16; inner:text@1 0+8; ");
}

static void test_c(gconstpointer data)
{
    const char *compiler = data;
    workshop_run("%s -c -DOTHER_UNIT \"$PROGRAMS/variables.c\" -o other.o; "
                 "%s -c \"$PROGRAMS/variables.c\" -o main.o; %s main.o other.o -o p",
                 compiler, compiler, compiler);
    Program program = open_program();
    gboolean is_optimised = strstr(compiler, "-O2") != NULL;
    check_statics(program.info);
    check_locals(program.info, is_optimised);
    ls_symbolizer_free(program.symbolizer);
}

static void test_cpp(gconstpointer compiler)
{
    workshop_run("%s -g \"$PROGRAMS/variables.cpp\" -o p", (const char *)compiler);
    Program program = open_program();
    LsStatic variable;
    g_assert_true(ls_debug_info_find_static(program.info, address_of("session"), &variable));
    g_assert_cmpstr(ls_type_name(variable.type), ==, "chat::Session");
    assert_member(variable.type, 0, "name", "char *");
    assert_member(variable.type, 8, "peer", "chat::Session *");
    assert_member(variable.type, 24, "lines", "std::string *");
    const GArray *fields = ls_type_fields(variable.type);
    g_assert_cmpstr(ls_type_name(g_array_index(fields, LsTypeField, fields->len - 1).type), ==,
                    "std::map<int, std::string>");
    ls_symbolizer_free(program.symbolizer);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch_add_data_test("/variables/gcc", test_c, "gcc -g");
    scratch_add_data_test("/variables/clang", test_c, "clang -g");
    scratch_add_data_test("/variables/gcc-4", test_c, "gcc -O2 -fno-ipa-ra -gdwarf-4");
    scratch_add_data_test("/variables/gcc-5", test_c, "gcc -O2 -fno-ipa-ra -gdwarf-5");
    scratch_add_data_test("/variables/clang-4", test_c, "clang -O2 -fno-builtin -gdwarf-4");
    scratch_add_data_test("/variables/clang-5", test_c, "clang -O2 -fno-builtin -gdwarf-5");
    scratch_add_data_test("/variables/g++", test_cpp, "g++");
    scratch_add_data_test("/variables/clang++", test_cpp, "clang++");
    return g_test_run();
}
