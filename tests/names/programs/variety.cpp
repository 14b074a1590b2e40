// Loses blocks from the stacks that Valgrind and Leakscope name differently.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <netdb.h>
#include <new>
#include <string>
#include <thread>
#include <zlib.h>

void *volatile sink;

extern "C" __attribute__((noinline)) void use_new()
{
    sink = new char[101];
    sink = new long;
    sink = nullptr;
}

struct alignas(64) Line {
    char bytes[64];
};

// A constructor has two symbols.
struct Cache {
    __attribute__((noinline)) Cache();
};

Cache::Cache()
{
    sink = std::malloc(105);
    sink = nullptr;
}

static void use_other_calls()
{
    sink = new (std::nothrow) char[102];
    sink = new Line[2];
    sink = new std::string(103, 'x');
    sink = std::aligned_alloc(64, 128);
    sink = std::realloc(std::calloc(1, 8), 104);
    sink = reallocarray(nullptr, 2, 53);
    void *block;
    if (posix_memalign(&block, 32, 107) == 0)
        sink = block;
}

// libc's functions have many aliases. zlib is stripped, and is loaded through a symbolic link.
static void use_libraries()
{
    char *text;
    if (asprintf(&text, "%d", 108) > 0)
        sink = text;
    sink = realpath("/", nullptr);
    addrinfo hints = {AI_NUMERICHOST}, *address;
    if (getaddrinfo("127.0.0.1", nullptr, &hints, &address) == 0)
        sink = address;
    sink = gzopen("/dev/null", "r");
}

static void *work(void *)
{
    sink = std::malloc(109);
    return nullptr;
}

int main()
{
    pthread_t thread;
    pthread_create(&thread, nullptr, work, nullptr);
    pthread_join(thread, nullptr);
    std::thread(use_other_calls).join();
    std::thread([] { use_libraries(); }).join();
    use_new();
    Cache cache;
}
