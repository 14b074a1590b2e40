/* Counted objects of which one reference is never given back. */
#include "common.h"

#include <glib-object.h>

struct page {
    char title[20];
    int refcount;
    struct page *next_spare;
};

struct page *spare_pages, *front_page;

static volatile int yes = 1;

static NOINLINE struct page *page_new(void)
{
    struct page *page = calloc(1, sizeof *page);
    page->refcount = 1;
    return page;
}

static NOINLINE void page_ref(struct page *page)
{
    page->refcount++;
}

static NOINLINE void page_unref(struct page *page)
{
    if (--page->refcount == 0)
        free(page);
}

static NOINLINE void show_page(struct page *page)
{
    page_ref(page);
    puts(page->title);
    page_unref(page);
    USE(0);
}

static NOINLINE int measure_page(struct page *page)
{
    page_ref(page); // @home-made
    if (yes)
        return 0;
    page_unref(page);
    return 1;
}

static void home_made(void)
{
    struct page *page = page_new();
    for (int i = 0; i < 3 * yes; i++)
        show_page(page);
    USE(measure_page(page));
    page_unref(page);
    USE(0);
}

static NOINLINE struct page *page_retain(struct page *page)
{
    page->refcount++;
    return page;
}

static NOINLINE struct page *find_front_page(void)
{
    return page_retain(front_page);
}

static void returned(void)
{
    front_page = page_new();
    puts(find_front_page()->title); // @returned
    page_unref(front_page);
    front_page = NULL;
}

static NOINLINE struct page *take_spare_page(void)
{
    struct page *page = spare_pages ? spare_pages : calloc(1, sizeof *page);
    spare_pages = page->next_spare;
    page->refcount = 1;
    return page;
}

static NOINLINE int print_page(int forgets)
{
    struct page *page = take_spare_page();
    puts(page->title);
    if (!forgets && --page->refcount == 0) {
        page->next_spare = spare_pages;
        spare_pages = front_page = page;
    }
    return yes;
}

/* A stale pointer from the page's first life outlives its second. */
static void recycled(void)
{
    for (int i = 0; i < 2 * yes; i++)
        USE(print_page(i));
    front_page = NULL;
}

static NOINLINE GObject *make_document(void)
{
    GObject *document = g_object_new(G_TYPE_OBJECT, NULL);
    USE(document);
    return document;
}

static NOINLINE void look_at(GObject *document)
{
    GValue value = G_VALUE_INIT;
    g_value_init(&value, G_TYPE_OBJECT);
    g_value_set_object(&value, document);
    g_value_unset(&value);
}

static NOINLINE int count_words(GObject *document)
{
    g_object_ref(document); // @extra-reference
    if (yes)
        return 0;
    g_object_unref(document);
    return 1;
}

static void extra_reference(void)
{
    GObject *document = make_document();
    look_at(document);
    USE(count_words(document));
    g_object_unref(document);
    USE(0);
}

static void never_released(void)
{
    look_at(make_document()); // @never-released
    USE(0);
}

static NOINLINE GObject *load_document(void)
{
    GObject *document = make_document();
    g_usleep(700000);
    return document;
}

static void slowly_made(void)
{
    look_at(load_document()); // @slowly-made
    USE(0);
}

int main(int argc, char **argv)
{
    static const Case cases[] = {{"home-made", home_made},
                                 {"returned", returned},
                                 {"recycled", recycled},
                                 {"slowly-made", slowly_made},
                                 {"extra-reference", extra_reference},
                                 {"never-released", never_released}};
    return RUN_CASE(cases, argv[1]);
}
