/* A program that publish.sh strips. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct parcel {
    char *label;
};

static void relabel(struct parcel *parcel, const char *text)
{
    char *label = strdup(text); // @allocated
    parcel->label = label;      // @dropped
}

int main(int argc, char **argv)
{
    static struct parcel parcel;
    relabel(&parcel, "first");
    relabel(&parcel, "second");
    printf("%s\n", parcel.label);
    fflush(stdout);
    return argc > 1 && getchar() == 'x';
}
