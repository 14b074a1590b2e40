/* The ways in which C code drops a pointer. */
#include "common.h"

#include <setjmp.h>
#include <sys/wait.h>
#include <unistd.h>

void *library_make(void);
void library_put(void *value);
void library_clear(void);
void library_deliver(void (*consume)(void *));

struct item {
    struct item *next;
    char *text;
};

char *motto;
struct item *items;
static volatile int yes = 1, no;

static NOINLINE void set_motto(const char *text)
{
    motto = strdup(text); // @global
    USE(motto);
}

static void global(void)
{
    set_motto("first");
    puts(motto);
    set_motto("second");
}

static NOINLINE struct item *make_item(const char *text)
{
    struct item *item = calloc(1, sizeof *item);
    item->text = strdup(text);
    return item;
}

static NOINLINE void discard_item(struct item *item)
{
    USE(item);
    free(item); // @member
}

static void member(void)
{
    struct item *item = make_item("text");
    puts(item->text);
    discard_item(item);
    USE(0);
}

static NOINLINE void checked_free(void *memory)
{
    if (memory)
        free(memory);
    USE(0);
}

static void wrapper(void)
{
    struct item *item = make_item("text");
    puts(item->text);
    checked_free(item); // @wrapper
    USE(0);
}

static NOINLINE int parse(int mode)
{
    char *buffer = malloc(64);
    snprintf(buffer, 64, "%d", mode);
    if (no) {
        puts("first way out");
        return -1;
    }
    if (atoi(buffer) == 1) {
        puts("second way out");
        return -2; // @early-return
    }
    puts(buffer);
    free(buffer);
    return 0;
}

static void early_return(void)
{
    USE(parse(no));
    USE(parse(yes));
}

static void discarded(void)
{
    make_item("unwanted"); // @discarded
    USE(0);
}

static void argument(void)
{
    puts(strdup("unwanted")); // @argument
    USE(0);
}

static inline __attribute__((always_inline)) void rename_item(struct item *item, const char *text)
{
    item->text = strdup(text); // @inlined
}

static void inlined(void)
{
    items = make_item("old");
    puts(items->text);
    rename_item(items, "new");
    puts(items->text);
}

static NOINLINE void clear_item(struct item *item, size_t size)
{
    memset(item, 0, size); // @cleared
}

static void cleared(void)
{
    items = make_item("text");
    clear_item(items, sizeof *items * yes);
    USE(0);
}

static NOINLINE void add_item(const char *text)
{
    struct item *item = malloc(sizeof *item);
    *item = (struct item){items, (char *)text};
    items = item;
}

static NOINLINE void remove_item(const char *text)
{
    for (struct item **link = &items; *link; link = &(*link)->next) {
        struct item *item = *link;
        if (strcmp(item->text, text) == 0) {
            *link = item->next; // @unlinked
            return;
        }
    }
}

static void unlinked(void)
{
    static const char *const names[] = {"a", "b", "c"};
    for (int i = 0; i < 3 * yes; i++)
        add_item(names[i]);
    remove_item("b");
}

static NOINLINE struct item *pop_item(void)
{
    struct item *item = items;
    items = item->next;
    return item;
}

static NOINLINE int serve_item(void)
{
    struct item *served = pop_item();
    puts(served->text);
    return yes; // @popped
}

static void popped(void)
{
    add_item("a");
    USE(serve_item());
}

static void whole_list(void)
{
    for (int i = 0; i < 100 * yes; i++)
        add_item("a");
    USE(items);
    items = NULL; // @whole-list
    USE(0);
}

static void reassigned(void)
{
    char *name = strdup("first");
    puts(name);
    name = strdup("second"); // @reassigned
    puts(name);
    free(name);
}

static NOINLINE int count_long(void)
{
    unsigned *counts = calloc(16, sizeof *counts);
    for (unsigned i = 0; i < 20000000U * yes; i++)
        counts[i % 16] += i;
    printf("%u\n", counts[3]);
    return yes; // @long-loop
}

static void long_loop(void)
{
    USE(count_long());
}

static NOINLINE int format_number(char **text, int number)
{
    return asprintf(text, "%d", number);
}

static NOINLINE int print_number(void)
{
    char *digits;
    if (format_number(&digits, 7) < 0)
        abort();
    puts(digits);
    return yes; // @out-parameter
}

static void out_parameter(void)
{
    USE(print_number());
}

static NOINLINE int print_and_keep(char *owned)
{
    puts(owned);
    return yes; // @parameter
}

static void parameter(void)
{
    USE(print_and_keep(strdup("given away")));
}

char **table;

static void moved(void)
{
    size_t size = 0;
    char *text = NULL;
    for (int i = 0; i < 6 * yes; i++) {
        text = realloc(text, size += 50000); // NOLINT(bugprone-suspicious-realloc-usage)
        text[size - 1] = 1;
    }
    motto = text;
    USE(0);
    motto = NULL; // @moved
    USE(0);
}

static void moved_holder(void)
{
    table = calloc(2, sizeof *table);
    table[1] = strdup("entry");
    for (size_t count = 4; count < 1000000UL * yes; count *= 16)
        table = realloc(table, count * sizeof *table); // NOLINT(bugprone-suspicious-realloc-usage)
    puts(table[1]);
    free(table); // @moved-holder
    table = NULL;
}

static NOINLINE int handle_request(int number)
{
    char *request = malloc(32);
    USE(request);
    if (number == 1717) {
        puts("odd one");
        return 1; // @rare
    }
    free(request);
    return 0;
}

static void rare(void)
{
    for (int i = 0; i < 2500 * yes; i++)
        USE(handle_request(i));
}

static void late(void)
{
    motto = strdup("kept for a while");
    for (int i = 0; i < 12 * yes; i++) {
        usleep(100 * 1000);
        free(strdup(motto));
    }
    motto = NULL; // @late
    USE(0);
}

static void forked(void)
{
    fflush(stdout);
    if (fork() == 0) {
        items = make_item("text");
        USE(items);
        items->text = NULL; // @forked
        exit(0);
    }
    wait(NULL);
}

static NOINLINE int use_library(void)
{
    char *made = library_make();
    printf("%d\n", made[0]);
    return yes; // @from-library
}

static void from_library(void)
{
    USE(use_library());
}

static void in_library(void)
{
    library_put(strdup("kept by the library"));
    library_clear(); // @in-library
    USE(0);
}

static void consume(void *delivered)
{
    puts(delivered);
    USE(0);
} // @callback

static void callback(void)
{
    library_put(strdup("handed back"));
    library_deliver(consume);
}

static NOINLINE void item_free(struct item *item)
{
    free(item->text); // @destructor
    item->text = NULL;
}

static void destructor(void)
{
    items = make_item("text");
    puts(items->text);
    item_free(items);
    items = NULL;
    USE(0);
}

static NOINLINE void forget_items(void)
{
    free(items); // @looked-up
    items = NULL;
}

static void looked_up(void)
{
    items = make_item("text");
    const char *volatile borrowed = items->text;
    puts(borrowed);
    forget_items();
    USE(0);
}

static NOINLINE void item_init(struct item *item)
{
    item->next = NULL;
    item->text = NULL;
}

static void initialised_again(void)
{
    items = make_item("text");
    item_init(items); // @initialised-again
    USE(0);
}

struct entry {
    char *key, *value;
};
struct entry *entries;

static NOINLINE void put_entry(const char *key)
{
    entries = entries ? entries : calloc(1, sizeof *entries);
    entries->key = strdup(key);
    entries->value = strdup("value"); // @renamed
    USE(0);
}

static NOINLINE int take_entry(void)
{
    struct entry taken = *entries;
    USE(&taken);
    free(taken.key);
    return yes; // @moved-out
}

/* The slot keeps a stale pointer until it is filled again. */
static void moved_out(void)
{
    put_entry("first");
    USE(take_entry());
    put_entry("second");
}

static NOINLINE void entry_delete(struct entry *entry)
{
    free(entry->key);
    *entry = (struct entry){0}; // @copy-deleted
    USE(0);
}

static void copy_deleted(void)
{
    put_entry("key");
    struct entry copy = *entries;
    entry_delete(&copy);
    free(entries);
    entries = NULL;
}

/* In the next two, the copy was only a way to the key. */
static NOINLINE void rename_entry(void)
{
    struct entry old = *entries;
    USE(&old);
    free(old.key);
    entries->key = NULL;
}

static void renamed(void)
{
    put_entry("first");
    rename_entry();
    put_entry("second");
}

static void used_again(void)
{
    put_entry("key");
    USE(take_entry());
    puts(entries->value);
    free(entries); // @used-again
    entries = NULL;
}

static NOINLINE void entry_finalize(struct entry *entry)
{
    free(entry->key); // @finalized
    USE(entry);
}

static NOINLINE void entry_free(struct entry *entry)
{
    entry_finalize(entry);
    free(entry);
    USE(0);
}

static void finalized(void)
{
    put_entry("key");
    entry_free(entries);
    entries = NULL;
}

static NOINLINE void entry_free_key(struct entry *entry)
{
    free(entry->key);
    entry->key = NULL;
    USE(entry);
}

static NOINLINE void entry_destroy(struct entry *entry)
{
    entry_free_key(entry);
    free(entry); // @one-member
    USE(0);
}

static void one_member(void)
{
    put_entry("key");
    entry_destroy(entries);
    entries = NULL;
}

static jmp_buf recovery;

static NOINLINE void fail(void)
{
    if (yes)
        longjmp(recovery, 1);
}

static NOINLINE void try_it(void)
{
    char *scratch = malloc(20); // @jumped
    USE(scratch);
    fail();
    free(scratch);
}

static void jumped(void)
{
    if (!setjmp(recovery))
        try_it();
    puts("recovered");
}

struct twig {
    struct twig *parent, *child;
};
struct twig *tree;

static void cycle(void)
{
    tree = calloc(1, sizeof *tree);
    tree->child = calloc(1, sizeof *tree);
    tree->child->parent = tree;
    USE(tree);
    tree = NULL; // @cycle
    USE(0);
}

static void once(void)
{
    if (access("ran", F_OK) == 0)
        return;
    fclose(fopen("ran", "w"));
    discarded();
}

int main(int argc, char **argv)
{
    static const Case cases[] = {
        {"global", global},
        {"member", member},
        {"wrapper", wrapper},
        {"early-return", early_return},
        {"discarded", discarded},
        {"argument", argument},
        {"inlined", inlined},
        {"cleared", cleared},
        {"unlinked", unlinked},
        {"popped", popped},
        {"whole-list", whole_list},
        {"reassigned", reassigned},
        {"long-loop", long_loop},
        {"out-parameter", out_parameter},
        {"parameter", parameter},
        {"moved", moved},
        {"moved-holder", moved_holder},
        {"rare", rare},
        {"late", late},
        {"forked", forked},
        {"from-library", from_library},
        {"in-library", in_library},
        {"callback", callback},
        {"destructor", destructor},
        {"looked-up", looked_up},
        {"initialised-again", initialised_again},
        {"moved-out", moved_out},
        {"copy-deleted", copy_deleted},
        {"renamed", renamed},
        {"used-again", used_again},
        {"finalized", finalized},
        {"one-member", one_member},
        {"jumped", jumped},
        {"cycle", cycle},
        {"once", once},
    };
    return RUN_CASE(cases, argv[1]);
}
