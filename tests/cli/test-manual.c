/* The man pages and the completion keep up with the commands. */
#include "commands.h"

#define DATA "\"$G_TEST_SRCDIR\"/../data/"

/* A section of a page as it is shown, from the line that matches `from` to the next heading. */
#define SECTION(page, from)                                                                                  \
    "mandoc -Tascii -Owidth=200 " DATA page " | sed 's/.\\x08//g' | sed -n '/^" from                         \
    "/,/^ \\{0,3\\}[A-Za-z]/p'"

/* The long options that begin the lines of a text, sorted. */
#define OPTIONS                                                                                              \
    " | grep -E '^ {2,7}-' | sed -E 's/^ *//; s/  .*//' | grep -oE -- '--[a-z-]+' | grep -vx -e --help -e "  \
    "--version | sort"

static void assert_same_output(const char *one, const char *other)
{
    g_autofree char *first = scratch_shell(0, one), *second = scratch_shell(0, other);
    g_assert_cmpstr(first, ==, second);
}

static void test_pages_are_valid(void)
{
    assert_prints("mandoc -Tlint -Wwarning " DATA "leakscope.1 " DATA "leakscope-cli.1 2>&1", "");
}

static void test_pages_list_every_option(void)
{
    assert_same_output("$CLI run --help" OPTIONS, SECTION("leakscope-cli.1", "   run") OPTIONS);
    assert_same_output("$CLI check --help" OPTIONS, SECTION("leakscope-cli.1", "   check") OPTIONS);
    assert_same_output("$CLI report --help" OPTIONS, SECTION("leakscope-cli.1", "   report") OPTIONS);
    assert_same_output("$CLI explain --help" OPTIONS, "{ " SECTION("leakscope-cli.1", "   run") "; " SECTION(
                                                          "leakscope-cli.1", "   explain") "; }" OPTIONS);
#ifdef WINDOW_PATH
    assert_same_output("'" WINDOW_PATH "' --help" OPTIONS, SECTION("leakscope.1", "OPTIONS") OPTIONS);
#endif
}

/* A script that prints what Tab offers at the end of the line. */
static char *complete(const char *line)
{
    return g_strdup_printf(
        "PATH=${CLI%%/*}:$PATH; . /usr/share/bash-completion/bash_completion; . " DATA "leakscope.bash;"
        "COMP_LINE='%s'; COMP_POINT=${#COMP_LINE}; read -ra COMP_WORDS <<<\"$COMP_LINE\";"
        "[[ $COMP_LINE != *' ' ]] || COMP_WORDS+=(''); COMP_CWORD=$((${#COMP_WORDS[@]} - 1));"
        "_leakscope \"${COMP_WORDS[0]}\"; printf '%%s\\n' \"${COMPREPLY[@]}\" | grep -vx -e --help | sort -u",
        line);
}

static void assert_offers(const char *line, const char *expected)
{
    g_autofree char *script = complete(line);
    assert_prints(script, expected);
}

static void test_completion(void)
{
    scratch_write("one.leakscope", "");
    scratch_write("one.txt", "");
    assert_offers("leakscope-cli r", "report\nrun\n");
    assert_offers("leakscope-cli run --profile c", "cycles\n");
    assert_offers("leakscope-cli report --format ",
                  "folded\nhtml\njson\nmassif\nsarif\ntext\nvalgrind-xml\n");
    assert_offers("leakscope-cli diff on", "one.leakscope\n");
    assert_offers("leakscope-cli run --rate 1k -- leakscope-cl", "leakscope-cli\n");
    assert_offers("leakscope-cli explain --from one.l", "one.leakscope\n");
    assert_offers("leakscope-cli explain --from a -- leakscope-cl", "leakscope-cli\n");
    assert_offers("leakscope --unwind f", "frame-pointer\n");
    assert_offers("leakscope one.l", "one.leakscope\n");

    g_autofree char *options = complete("leakscope-cli run --holders --");
    assert_same_output(options, "$CLI run --help" OPTIONS);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch_add_test("/manual/pages-are-valid", test_pages_are_valid);
    scratch_add_test("/manual/pages-list-every-option", test_pages_list_every_option);
    scratch_add_test("/manual/completion", test_completion);
    return g_test_run();
}
