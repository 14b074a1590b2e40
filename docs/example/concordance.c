/* Indexes made-up books, and lists each one's commonest word: a heap with some life in it, for the manual's
 * pictures. "concordance BOOKS" reads that many. It loses the title of each. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS_IN_CHAPTER = 20000, CHAPTERS = 12, BUCKETS = 4096, LONGEST_WORD = 6 };

typedef struct Entry {
    struct Entry *next;
    char *word;
    int *places;
    int count, room;
} Entry;

typedef struct {
    Entry **buckets;
    char *volatile spare; /* for an index of phrases, which is never made */
    int n_entries;
} Index;

static char *summaries[100];

static void *xrealloc(void *block, size_t size)
{
    block = realloc(block, size);
    if (!block)
        abort();
    return block;
}

static char *read_chapter(void)
{
    char *text = xrealloc(NULL, WORDS_IN_CHAPTER * (LONGEST_WORD + 1) + 1), *end = text;
    for (int i = 0; i < WORDS_IN_CHAPTER; i++) {
        for (long length = 1 + random() % LONGEST_WORD; length > 0; length--)
            *end++ = "etaoinsh"[random() % 8];
        *end++ = ' ';
    }
    *end = '\0';
    return text;
}

static unsigned hash_word(const char *word)
{
    unsigned hash = 0;
    for (; *word; word++)
        hash = hash * 31 + *word;
    return hash;
}

static Entry *new_entry(const char *word, Entry *next)
{
    Entry *entry = xrealloc(NULL, sizeof *entry);
    *entry = (Entry){.next = next, .word = strdup(word)};
    return entry;
}

static Entry *look_up(Index *index, const char *word)
{
    Entry **bucket = &index->buckets[hash_word(word) % BUCKETS];
    for (Entry *entry = *bucket; entry; entry = entry->next) {
        if (strcmp(entry->word, word) == 0)
            return entry;
    }
    index->n_entries++;
    return *bucket = new_entry(word, *bucket);
}

static void add_place(Entry *entry, int place)
{
    if (entry->count == entry->room) {
        entry->room = 2 * entry->room + 2;
        entry->places = xrealloc(entry->places, entry->room * sizeof *entry->places);
    }
    entry->places[entry->count++] = place;
}

static void index_chapter(Index *index, char *text)
{
    int place = 0;
    for (char *word = strtok(text, " "); word; word = strtok(NULL, " "))
        add_place(look_up(index, word), place++);
}

static int compare_counts(const void *one, const void *other)
{
    return (*(Entry *const *)other)->count - (*(Entry *const *)one)->count;
}

/* Frees the entries. */
static char *summarise(const Index *index, const char *title)
{
    Entry **sorted = xrealloc(NULL, index->n_entries * sizeof(Entry *)), **end = sorted;
    for (int i = 0; i < BUCKETS; i++) {
        for (Entry *entry = index->buckets[i]; entry; entry = entry->next)
            *end++ = entry;
    }
    qsort(sorted, index->n_entries, sizeof(Entry *), compare_counts);
    char *summary = xrealloc(NULL, 100000);
    sprintf(summary, "%s: “%s”, %d times", title, sorted[0]->word, sorted[0]->count);
    while (end-- > sorted) {
        free((*end)->word);
        free((*end)->places);
        free(*end);
    }
    free(sorted);
    return summary;
}

static char *read_book(int number)
{
    char *title = xrealloc(NULL, 20000), *chapters[CHAPTERS];
    sprintf(title, "Book %d", number);
    Index index = {calloc(BUCKETS, sizeof(Entry *)), xrealloc(NULL, 400000)};
    for (int i = 0; i < CHAPTERS; i++)
        index_chapter(&index, chapters[i] = read_chapter());
    char *summary = summarise(&index, title);
    for (int i = 0; i < CHAPTERS; i++)
        free(chapters[i]);
    free(index.buckets);
    free(index.spare);
    return summary;
}

int main(int argc, char **argv)
{
    int n_books = argc > 1 ? atoi(argv[1]) : 5;
    for (int i = 0; i < n_books && i < 100; i++)
        puts(summaries[i] = read_book(i + 1));
    return 0;
}
