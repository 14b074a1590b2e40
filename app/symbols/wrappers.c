#include "symbols/wrappers.h"

#include "symbols/demangle.h"

/* Names, with spaces between them. A closing "*" stands for any rest. Leading underscores are ignored, both
 * here and in the function, so that a library's internal variants match too. */
static const char *const wrappers[] = {
    /* The C library */
    "malloc calloc realloc reallocarray memalign posix_memalign aligned_alloc valloc pvalloc mmap mmap64 "
    "mremap "
    "strdup strndup wcsdup asprintf vasprintf asprintf_chk vasprintf_chk vasprintf_internal",
    /* Customary names in gnulib, libiberty, git, bash and many programs */
    "xmalloc xcalloc xrealloc xreallocarray xzalloc xnmalloc xnrealloc x2realloc x2nrealloc xpalloc ximalloc "
    "xirealloc xmemdup xmemdupz xmallocz xstrdup xstrndup xasprintf xvasprintf do_xmalloc do_xmallocz "
    "sh_xmalloc sh_xrealloc rpl_malloc rpl_calloc rpl_realloc emalloc ecalloc erealloc estrdup",
    /* leakscope.h */
    "leakscope_send leakscope_pool_alloc",
    /* GLib */
    "g_malloc* g_realloc* g_try_malloc* g_try_realloc* g_aligned_alloc* g_slice_alloc* g_slice_copy "
    "g_memdup* "
    "g_strdup* g_strndup g_strnfill g_strconcat g_vasprintf g_rc_box_alloc* g_atomic_rc_box_alloc*",
    /* C++ */
    "std::allocator<* std::allocator_traits<* std::__new_allocator<* gnu_cxx::new_allocator<* "
    "gnu_cxx::__alloc_traits<* std::__1::allocator<* std::__1::allocator_traits<* "
    "std::__1::__libcpp_allocate* "
    "std::__1::__libcpp_operator_new* cxa_allocate_exception llvm::safe_malloc llvm::safe_calloc "
    "llvm::safe_realloc llvm::allocate_buffer qMallocAligned QArrayData::allocate",
    /* Rust */
    "rust_alloc* rust_realloc rdl_alloc* rdl_realloc rustc::__rust_alloc* rustc::__rust_realloc "
    "rustc::__rdl_alloc* rustc::__rdl_realloc alloc::alloc::* <alloc::alloc::* alloc::raw_vec::* "
    "<alloc::raw_vec::* std::sys::unix::alloc::* std::sys::alloc::*",
    /* Python, Perl, Ruby */
    "PyMem_* PyObject_Malloc PyObject_Calloc PyObject_Realloc Perl_safesys* Perl_savepv* Perl_savesharedpv* "
    "ruby_xmalloc* ruby_xcalloc ruby_xrealloc* objspace_xmalloc*",
    /* Redis */
    "zmalloc zcalloc zrealloc zstrdup zmalloc_usable zcalloc_usable zrealloc_usable ztrymalloc* ztrycalloc* "
    "ztryrealloc*",
    /* SQLite */
    "sqlite3Malloc sqlite3MallocZero sqlite3Realloc sqlite3MemMalloc sqlite3MemRealloc sqlite3_malloc* "
    "sqlite3_realloc* sqlite3DbMalloc* sqlite3DbRealloc* sqlite3DbStrDup sqlite3DbStrNDup dbMallocRawFinish "
    "dbReallocFinish mallocWithAlarm",
    /* OpenSSL, FFmpeg, SDL, libxml2, libuv */
    "CRYPTO_malloc CRYPTO_zalloc CRYPTO_realloc CRYPTO_memdup CRYPTO_strdup CRYPTO_strndup av_malloc* "
    "av_calloc "
    "av_realloc* av_strdup SDL_malloc* SDL_calloc* SDL_realloc* SDL_strdup* xmlStrdup xmlStrndup uv__malloc "
    "uv__calloc uv__realloc",
};

typedef struct {
    GHashTable *names;
    GPtrArray *prefixes[G_MAXUINT8 + 1]; /* by their first byte; NULL if there is none */
} Index;

static gpointer build_index(gpointer unused)
{
    Index *index = g_new0(Index, 1);
    index->names = g_hash_table_new(g_str_hash, g_str_equal);
    for (gsize i = 0; i < G_N_ELEMENTS(wrappers); i++) {
        g_autofree char **names = g_strsplit(wrappers[i], " ", -1);
        for (char **name = names; *name; name++) {
            char *star = strchr(*name, '*');
            if (!star) {
                g_hash_table_add(index->names, *name);
                continue;
            }
            *star = '\0';
            GPtrArray **prefixes = &index->prefixes[(guint8)(*name)[0]];
            if (!*prefixes)
                *prefixes = g_ptr_array_new();
            g_ptr_array_add(*prefixes, *name);
        }
    }
    return index;
}

/* Also that of a class, but not an operator such as "operator newline". */
static gboolean is_operator_new(const char *name)
{
    return g_str_has_suffix(name, "operator new") || g_str_has_suffix(name, "operator new[]");
}

/* A pool takes large blocks for itself, which are not those that its callers asked for. */
gboolean ls_name_suggests_allocating(const char *name)
{
    return strcasestr(name, "alloc") && !strcasestr(name, "pool") && !strcasestr(name, "arena") &&
           !strcasestr(name, "slab");
}

gboolean ls_name_suggests_copying(const char *name)
{
    return strcasestr(name, "strdup") || strcasestr(name, "strndup") || strcasestr(name, "memdup");
}

/* Without a declaration to go by, only a name that ends as an allocator's does. */
static gboolean has_name_of_allocator(const char *name)
{
    static const char *const endings[] = {"_malloc", "_calloc",  "_realloc",
                                          "_strdup", "_strndup", "_mem_alloc"};
    for (gsize i = 0; i < G_N_ELEMENTS(endings); i++) {
        if (g_str_has_suffix(name, endings[i]))
            return TRUE;
    }
    return FALSE;
}

gboolean ls_frame_is_known_wrapper(const LsFrame *frame)
{
    static GOnce once = G_ONCE_INIT;
    if (!frame->function)
        return FALSE;
    const Index *index = g_once(&once, build_index, NULL);
    const char *function = frame->function + strspn(frame->function, "_");
    g_autofree char *name = g_strndup(function, ls_function_name_length(function));
    const GPtrArray *prefixes = index->prefixes[(guint8)name[0]];
    for (guint i = 0; prefixes && i < prefixes->len; i++) {
        if (g_str_has_prefix(name, g_ptr_array_index(prefixes, i)))
            return TRUE;
    }
    return g_hash_table_contains(index->names, name) || is_operator_new(name) ||
           strstr(name, "::GlobalAlloc");
}

gboolean ls_frame_is_own_wrapper(const LsFrame *frame)
{
    return frame->kind == LS_FUNCTION_ALLOCATOR ||
           (frame->function && !frame->file && has_name_of_allocator(frame->function));
}
