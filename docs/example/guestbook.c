/* A guest book with three memory bugs, for trying Leakscope: scripts/run builds it and opens the window on
 * it. Press Check for Leaks, then Find Where It Was Lost, and repeat a command to see the line to fix. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_BYTES = 256, PORTRAIT_BYTES = 64 * 64, CARD_BYTES = 512 };

typedef struct Guest {
    struct Guest *next;
    char *name;
    unsigned char *portrait;
} Guest;

typedef struct Note {
    struct Note *earlier;
    char text[LINE_BYTES];
} Note;

static Guest *guests;
static Note *history;

static void *xcalloc(size_t size)
{
    void *block = calloc(1, size);
    if (!block)
        abort();
    return block;
}

static void add_guest(const char *name)
{
    Guest *guest = xcalloc(sizeof *guest);
    guest->name = strdup(name);
    guest->portrait = xcalloc(PORTRAIT_BYTES);
    guest->next = guests;
    guests = guest;
    printf("%s has signed the book.\n", name);
}

/* Bug 1: a guest who leaves is unlinked but never freed, and takes a name and a portrait along. */
static void remove_guest(const char *name)
{
    for (Guest **link = &guests; *link; link = &(*link)->next) {
        if (strcmp((*link)->name, name) == 0) {
            *link = (*link)->next;
            printf("%s has left.\n", name);
            return;
        }
    }
    printf("%s is not here.\n", name);
}

static char *write_card(const Guest *guest)
{
    char *card = xcalloc(CARD_BYTES);
    snprintf(card, CARD_BYTES, "  Good to see you, %s!", guest->name);
    return card;
}

/* Bug 2: the cards are never freed. */
static void greet_guests(void)
{
    for (const Guest *guest = guests; guest; guest = guest->next)
        puts(write_card(guest));
}

/* Bug 3: nothing is lost, but the history grows for ever. */
static void remember(const char *command)
{
    Note *note = xcalloc(sizeof *note);
    snprintf(note->text, sizeof note->text, "%s", command);
    note->earlier = history;
    history = note;
}

static void obey(const char *command)
{
    remember(command);
    if (strncmp(command, "add ", 4) == 0)
        add_guest(command + 4);
    else if (strncmp(command, "remove ", 7) == 0)
        remove_guest(command + 7);
    else if (strcmp(command, "greet") == 0)
        greet_guests();
    else
        puts("Commands: add NAME, remove NAME, greet, quit");
}

/* A few commands to begin with, and then the user's. NULL at the end. */
static const char *next_command(void)
{
    static const char *const opening[] = {"add Alice",     "add Hatter", "add Rabbit",
                                          "remove Rabbit", "greet",      "help"};
    static size_t n_given;
    static char line[LINE_BYTES];
    if (n_given < sizeof opening / sizeof *opening)
        return opening[n_given++];
    fputs("> ", stdout);
    fflush(stdout);
    if (!fgets(line, sizeof line, stdin))
        return NULL;
    line[strcspn(line, "\r\n")] = '\0';
    return strcmp(line, "quit") == 0 ? NULL : line;
}

int main(void)
{
    for (const char *command; (command = next_command());)
        obey(command);
    puts("Goodbye.");
    return 0;
}
