/* A project's own allocators, and functions that only sound like them. */
#include <stdlib.h>
#include <string.h>

struct Node {
    Node *next;
};

static void *volatile sink;

static void *jv_mem_alloc(size_t size)
{
    void *block = malloc(size);
    if (!block)
        abort();
    return block;
}

static char *text_strdup(const char *text)
{
    return strcpy((char *)jv_mem_alloc(strlen(text) + 1), text);
}

static Node *node_alloc(int count)
{
    return (Node *)memset(jv_mem_alloc(count * sizeof(Node)), 0, count * sizeof(Node));
}

static void test_malloc(size_t size)
{
    sink = malloc(size);
}

int main(int argc, char **)
{
    sink = jv_mem_alloc(11);
    sink = text_strdup("four");
    sink = node_alloc(3);
    test_malloc(13);
    [&] { sink = malloc(16 + argc); }();
    sink = nullptr;
}
