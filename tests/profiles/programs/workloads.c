/* For scripts/bench-profiles: sweeps a large table, jumps about in one, or builds and frees trees. */
#include "program.h"

#include <stdint.h>
#include <string.h>

enum { WORDS = 1 << 23 };

typedef struct Tree {
    struct Tree *left, *right;
} Tree;

SEPARATE uint64_t use_table(uint64_t stride, int passes)
{
    uint64_t *table = shown(malloc(WORDS * sizeof *table)), sum = 0;
    memset(table, 1, WORDS * sizeof *table);
    for (uint64_t i = 0; i < (uint64_t)passes * WORDS; i++)
        sum += table[i * stride % WORDS] += i;
    free(table);
    return sum;
}

static Tree *grow(int depth)
{
    Tree *tree = malloc(sizeof *tree);
    *tree = depth ? (Tree){grow(depth - 1), grow(depth - 1)} : (Tree){0};
    return tree;
}

static uint64_t fell(Tree *tree)
{
    uint64_t count = 1 + (tree->left ? fell(tree->left) + fell(tree->right) : 0);
    free(tree);
    return count;
}

int main(int count, char **arguments)
{
    CHECK(count == 2);
    uint64_t result = 0;
    if (strcmp(arguments[1], "sweep") == 0)
        result = use_table(1, 80);
    else if (strcmp(arguments[1], "jump") == 0)
        result = use_table(2654435761, 5);
    for (int i = 0; strcmp(arguments[1], "trees") == 0 && i < 1000; i++)
        result += fell(grow(10));
    printf("%lu\n", result);
    return 0;
}
