/* All that the helper and the app know about allocators other than glibc's. Beyond the standard functions,
 * each has its own, which are listed as X(KIND, name, details…). The details may use the arguments, a to f,
 * and a size may use the new `block`:
 *
 *   ALLOCATES      the size; whether the block comes zeroed
 *   STORES         the same, for one that stores the block in *a and returns 0
 *   COPIES         the size; the block comes filled
 *   NEW            the LsHook; the size; the same allocation by a function that does not throw
 *   RESIZES        the block; the new size; whether the block is gone if the result is null
 *   FREES          nothing: the block is a
 *   FREES_SIZED    the same call without the size
 *   MEASURES       nothing: it returns the usable size of a
 *   COMMANDS       whether the call may discard or purge an arena, which must then have no held block
 *   OTHER          nothing: allocators.c has a hook for it
 *   MAPS           nothing: it takes the place of libc's function, and has that one's hook
 *   SERVES         nothing: it needs no hook, but a hook may call it
 *
 * tests/verdicts/test-exports.c fails if an installed allocator has a function that is missing here. */
#pragma once

/* X(part of the file's name, the function for a block's usable size, functions, whether its library may be
 * used beside another malloc). A library of such a name does nothing else, so its data and all that it maps
 * are no roots. */
#define LS_KNOWN_ALLOCATORS(X)                                                                               \
    X("jemalloc", "malloc_usable_size", JEMALLOC, false)                                                     \
    X("tcmalloc", "tc_malloc_size", TCMALLOC, false)                                                         \
    X("mimalloc", "mi_usable_size", MIMALLOC, false)                                                         \
    X("tbbmalloc", "scalable_msize", TBBMALLOC, true)

/* How the app knows an allocator that is linked into a program. FUNCTIONS_INSIDE fills this in. The patterns
 * are regular expressions for symbols, as the linker has them. */
typedef struct {
    /* The start of one of its strings, which stripping leaves. The first character stands for the end of the
     * string before, so that Leakscope's own programs do not seem to have it. */
    const char *message;
    /* What an entry calls when its quick way fails. Any other caller has a copy of that entry. */
    const char *slow_paths;
    const char *functions; /* the others of its own, if they call the ones within */
    const char *variables; /* among those that it uses, the ones that are no roots */
    const char *prefix;    /* matches it in one of the public names, if a build can choose one */
    const char *needs[12]; /* in pairs: a function, and another that its hook calls */
} LsAllocatorInside;

enum { JEMALLOC_ZEROES = 0x40 };

// clang-format off
/* Any allocator may define these, a home-made one too. The first of each list allocates, and the second frees.
 * Details are as above, but those that allocate begin with the LsHook, and NEW has no other way to try. */
#define LS_C_FUNCTIONS(X) \
    X(ALLOCATES, malloc, LS_HOOK_MALLOC, a, false) \
    X(FREES, free) \
    X(ALLOCATES, calloc, LS_HOOK_CALLOC, a * b, true) \
    X(RESIZES, realloc, a, b, b == 0) \
    X(RESIZES, reallocarray, a, b * c, b == 0 || c == 0) \
    X(ALLOCATES, memalign, LS_HOOK_ALIGNED, b, false) \
    X(ALLOCATES, aligned_alloc, LS_HOOK_ALIGNED, b, false) \
    X(ALLOCATES, valloc, LS_HOOK_ALIGNED, a, false) \
    X(ALLOCATES, pvalloc, LS_HOOK_ALIGNED, ls_page_up(a), false) \
    X(STORES, posix_memalign, LS_HOOK_ALIGNED, c) \
    X(FREES, cfree) \
    X(FREES, free_sized) \
    X(FREES, free_aligned_sized) \
    X(MEASURES, malloc_usable_size) \
    X(SERVES, malloc_trim) \
    X(SERVES, malloc_stats) \
    X(SERVES, mallinfo) \
    X(SERVES, mallinfo2) \
    X(SERVES, mallopt)

#define LS_CPP_FUNCTIONS(X) \
    X(NEW, _Znwm, LS_HOOK_NEW, false) \
    X(FREES, _ZdlPv) \
    X(NEW, _ZnwmRKSt9nothrow_t, LS_HOOK_NEW, false) \
    X(NEW, _ZnwmSt11align_val_t, LS_HOOK_NEW, true) \
    X(NEW, _ZnwmSt11align_val_tRKSt9nothrow_t, LS_HOOK_NEW, true) \
    X(NEW, _Znam, LS_HOOK_NEW_ARRAY, false) \
    X(NEW, _ZnamRKSt9nothrow_t, LS_HOOK_NEW_ARRAY, false) \
    X(NEW, _ZnamSt11align_val_t, LS_HOOK_NEW_ARRAY, true) \
    X(NEW, _ZnamSt11align_val_tRKSt9nothrow_t, LS_HOOK_NEW_ARRAY, true) \
    X(FREES, _ZdlPvm) \
    X(FREES, _ZdlPvRKSt9nothrow_t) \
    X(FREES, _ZdlPvSt11align_val_t) \
    X(FREES, _ZdlPvmSt11align_val_t) \
    X(FREES, _ZdlPvSt11align_val_tRKSt9nothrow_t) \
    X(FREES, _ZdaPv) \
    X(FREES, _ZdaPvm) \
    X(FREES, _ZdaPvRKSt9nothrow_t) \
    X(FREES, _ZdaPvSt11align_val_t) \
    X(FREES, _ZdaPvmSt11align_val_t) \
    X(FREES, _ZdaPvSt11align_val_tRKSt9nothrow_t)

/* What #[global_allocator] defines. */
#define LS_RUST_FUNCTIONS(X) \
    X(ALLOCATES, __rust_alloc, LS_HOOK_MALLOC, a, false) \
    X(FREES, __rust_dealloc) \
    X(ALLOCATES, __rust_alloc_zeroed, LS_HOOK_CALLOC, a, true) \
    X(RESIZES, __rust_realloc, a, d, false)

/* Those that give the usable size as well are in Redis's copy. */
#define JEMALLOC(X) \
    X(ALLOCATES, mallocx, a, b & JEMALLOC_ZEROES) \
    X(RESIZES, rallocx, a, b, false) \
    X(OTHER, xallocx) \
    X(FREES, dallocx) \
    X(FREES_SIZED, sdallocx, CALL(dallocx, a, c)) \
    X(MEASURES, sallocx) \
    X(ALLOCATES, malloc_with_usize, b ? *(size_t *)b : a, false) \
    X(ALLOCATES, calloc_with_usize, c ? *(size_t *)c : a * b, true) \
    X(RESIZES, realloc_with_usize, a, d ? *(size_t *)d : b, b == 0) \
    X(FREES, free_with_usize) \
    X(COMMANDS, mallctl, !b && !d) \
    X(COMMANDS, mallctlbymib, !c && !e)

#define JEMALLOC_INSIDE \
    .message = " <jemalloc>: ", \
    .slow_paths = "(\\b|je_)((malloc|free|sdallocx)_default|tcache_(alloc_small_hard|bin_flush_small))\\b", \
    .functions = "(^|_)je_|^(malloc|jemalloc|nallocx|mallctl)", \
    .variables = "(^|_)je_|^dss_(base|max)|^tsd_tls", \
    .prefix = "^.*(?=(mallctl|mallocx)$)"

#define TCMALLOC(X) \
    X(ALLOCATES, tc_malloc, a, false) \
    X(ALLOCATES, tc_malloc_skip_new_handler, a, false) \
    X(ALLOCATES, tc_calloc, a * b, true) \
    X(ALLOCATES, tc_memalign, b, false) \
    X(ALLOCATES, tc_valloc, a, false) \
    X(ALLOCATES, tc_pvalloc, ls_page_up(a), false) \
    X(STORES, tc_posix_memalign, c, false) \
    X(NEW, tc_new, LS_HOOK_NEW, a, CALL(tc_malloc_skip_new_handler, a)) \
    X(NEW, tc_new_nothrow, LS_HOOK_NEW, a, CALL(tc_malloc_skip_new_handler, a)) \
    X(NEW, tc_new_aligned, LS_HOOK_NEW, a, CALL(tc_memalign, b, a)) \
    X(NEW, tc_new_aligned_nothrow, LS_HOOK_NEW, a, CALL(tc_memalign, b, a)) \
    X(NEW, tc_newarray, LS_HOOK_NEW_ARRAY, a, CALL(tc_malloc_skip_new_handler, a)) \
    X(NEW, tc_newarray_nothrow, LS_HOOK_NEW_ARRAY, a, CALL(tc_malloc_skip_new_handler, a)) \
    X(NEW, tc_newarray_aligned, LS_HOOK_NEW_ARRAY, a, CALL(tc_memalign, b, a)) \
    X(NEW, tc_newarray_aligned_nothrow, LS_HOOK_NEW_ARRAY, a, CALL(tc_memalign, b, a)) \
    X(RESIZES, tc_realloc, a, b, b == 0) \
    X(FREES, tc_free) \
    X(FREES, tc_cfree) \
    X(FREES, tc_delete) \
    X(FREES, tc_delete_nothrow) \
    X(FREES, tc_delete_aligned) \
    X(FREES, tc_delete_aligned_nothrow) \
    X(FREES, tc_deletearray) \
    X(FREES, tc_deletearray_nothrow) \
    X(FREES, tc_deletearray_aligned) \
    X(FREES, tc_deletearray_aligned_nothrow) \
    X(FREES_SIZED, tc_free_sized, CALL(tc_free, a)) \
    X(FREES_SIZED, tc_free_aligned_sized, CALL(tc_free, a)) \
    X(FREES_SIZED, tc_delete_sized, CALL(tc_free, a)) \
    X(FREES_SIZED, tc_delete_sized_aligned, CALL(tc_free, a)) \
    X(FREES_SIZED, tc_deletearray_sized, CALL(tc_free, a)) \
    X(FREES_SIZED, tc_deletearray_sized_aligned, CALL(tc_free, a)) \
    X(MEASURES, tc_malloc_size) \
    X(MEASURES, MallocExtension_GetAllocatedSize) \
    X(MAPS, mmap) \
    X(MAPS, mmap64) \
    X(MAPS, munmap) \
    X(MAPS, mremap) \
    X(MAPS, sbrk)

#define TCMALLOC_INSIDE \
    .message = " TCMALLOC_TRANSFER_NUM_OBJ", \
    .slow_paths = "_ZN8tcmalloc(11ThreadCache(11ListTooLong|21FetchFromCentralCache)|2.allocate_full_)", \
    .functions = "tcmalloc|TCMalloc|MallocExtension|^tc_", \
    .variables = "^_ZZ?N8tcmalloc"

/* Most come in two forms: for the default heap, and for a heap that is the first argument. */
#define MIMALLOC_FOR_HEAP(X, mi, a, b, c) \
    X(ALLOCATES, mi##malloc, a, false) \
    X(ALLOCATES, mi##malloc_small, a, false) \
    X(ALLOCATES, mi##malloc_aligned, a, false) \
    X(ALLOCATES, mi##malloc_aligned_at, a, false) \
    X(ALLOCATES, mi##mallocn, a * b, false) \
    X(ALLOCATES, mi##zalloc, a, true) \
    X(ALLOCATES, mi##zalloc_small, a, true) \
    X(ALLOCATES, mi##zalloc_aligned, a, true) \
    X(ALLOCATES, mi##zalloc_aligned_at, a, true) \
    X(ALLOCATES, mi##calloc, a * b, true) \
    X(ALLOCATES, mi##calloc_aligned, a * b, true) \
    X(ALLOCATES, mi##calloc_aligned_at, a * b, true) \
    X(COPIES, mi##strdup, strlen(block) + 1) \
    X(COPIES, mi##strndup, strlen(block) + 1) \
    X(RESIZES, mi##realloc, a, b, false) \
    X(RESIZES, mi##realloc_aligned, a, b, false) \
    X(RESIZES, mi##realloc_aligned_at, a, b, false) \
    X(RESIZES, mi##reallocf, a, b, true) \
    X(RESIZES, mi##reallocn, a, b * c, false) \
    X(RESIZES, mi##rezalloc, a, b, false) \
    X(RESIZES, mi##rezalloc_aligned, a, b, false) \
    X(RESIZES, mi##rezalloc_aligned_at, a, b, false) \
    X(RESIZES, mi##recalloc, a, b * c, false) \
    X(RESIZES, mi##recalloc_aligned, a, b * c, false) \
    X(RESIZES, mi##recalloc_aligned_at, a, b * c, false) \
    X(OTHER, mi##realpath)

/* The parameters of _aligned_malloc and mi_wcsdup differ between versions, so only the block tells its size. */
#define MIMALLOC(X) \
    MIMALLOC_FOR_HEAP(X, mi_, a, b, c) \
    MIMALLOC_FOR_HEAP(X, mi_heap_, b, c, d) \
    X(ALLOCATES, mi_theap_malloc, b, false) \
    X(ALLOCATES, mi_theap_malloc_small, b, false) \
    X(ALLOCATES, mi_theap_malloc_aligned, b, false) \
    X(ALLOCATES, mi_theap_wmalloc_small, b * sizeof b, false) \
    X(ALLOCATES, mi_theap_zalloc, b, true) \
    X(ALLOCATES, mi_theap_zalloc_small, b, true) \
    X(ALLOCATES, mi_theap_zalloc_aligned, b, true) \
    X(ALLOCATES, mi_theap_wzalloc_small, b * sizeof b, true) \
    X(ALLOCATES, mi_theap_calloc, b * c, true) \
    X(ALLOCATES, mi_wmalloc_small, a * sizeof a, false) \
    X(ALLOCATES, mi_wzalloc_small, a * sizeof a, true) \
    X(ALLOCATES, mi_umalloc, a, false) \
    X(ALLOCATES, mi_umalloc_small, a, false) \
    X(ALLOCATES, mi_umalloc_aligned, a, false) \
    X(ALLOCATES, mi_uzalloc_small, a, true) \
    X(ALLOCATES, mi_uzalloc_aligned, a, true) \
    X(ALLOCATES, mi_ucalloc, a * b, true) \
    X(ALLOCATES, mi_memalign, b, false) \
    X(ALLOCATES, mi_aligned_alloc, b, false) \
    X(ALLOCATES, _aligned_malloc, USABLE_SIZE(_aligned_malloc), false) \
    X(ALLOCATES, mi_valloc, a, false) \
    X(ALLOCATES, mi_pvalloc, ls_page_up(a), false) \
    X(STORES, mi_posix_memalign, c, false) \
    X(STORES, mi_dupenv_s, strlen(block) + 1, true) \
    X(COPIES, strdup, strlen(block) + 1) \
    X(COPIES, strndup, strlen(block) + 1) \
    X(COPIES, mi_mbsdup, strlen(block) + 1) \
    X(COPIES, mi_wcsdup, USABLE_SIZE(mi_wcsdup)) \
    X(NEW, mi_new, LS_HOOK_NEW, a, CALL(mi_malloc, a)) \
    X(NEW, mi_new_nothrow, LS_HOOK_NEW, a, CALL(mi_malloc, a)) \
    X(NEW, mi_new_n, LS_HOOK_NEW, a * b, CALL(mi_mallocn, a, b)) \
    X(NEW, mi_new_aligned, LS_HOOK_NEW, a, CALL(mi_malloc_aligned, a, b)) \
    X(NEW, mi_new_aligned_nothrow, LS_HOOK_NEW, a, CALL(mi_malloc_aligned, a, b)) \
    X(NEW, mi_heap_alloc_new, LS_HOOK_NEW, b, CALL(mi_heap_malloc, a, b)) \
    X(NEW, mi_heap_alloc_new_n, LS_HOOK_NEW, b * c, CALL(mi_heap_mallocn, a, b, c)) \
    X(NEW, mi_theap_alloc_new, LS_HOOK_NEW, b, CALL(mi_theap_malloc, a, b)) \
    X(NEW, mi_theap_alloc_new_nothrow, LS_HOOK_NEW, b, CALL(mi_theap_malloc, a, b)) \
    X(NEW, mi_theap_alloc_new_n, LS_HOOK_NEW, b * c, CALL(mi_theap_calloc, a, b, c)) \
    X(RESIZES, mi_theap_realloc, b, c, false) \
    X(RESIZES, mi_theap_rezalloc, b, c, false) \
    X(RESIZES, mi_urealloc, a, b, false) \
    X(RESIZES, mi_reallocarray, a, b * c, false) \
    X(RESIZES, mi_aligned_recalloc, a, b * c, false) \
    X(RESIZES, mi_aligned_offset_recalloc, a, b * c, false) \
    X(RESIZES, mi_expand, a, b, false) \
    X(RESIZES, mi__expand, a, b, false) \
    X(RESIZES, reallocf, a, b, true) \
    X(OTHER, mi_reallocarr) \
    X(OTHER, reallocarr) \
    X(OTHER, mi_new_realloc) \
    X(OTHER, mi_new_reallocn) \
    X(FREES, mi_free) \
    X(FREES, mi_cfree) \
    X(FREES, mi_ufree) \
    X(FREES, mi_free_aligned) \
    X(FREES, mi_free_small) \
    X(FREES, mi_free_small_nonnull) \
    X(FREES, mi_free_small_local) \
    X(FREES, mi_free_small_local_nonnull) \
    X(FREES_SIZED, mi_free_size, CALL(mi_free, a)) \
    X(FREES_SIZED, mi_free_size_aligned, CALL(mi_free, a)) \
    X(OTHER, mi_heap_destroy) \
    X(OTHER, mi_subproc_destroy) \
    X(MEASURES, mi_usable_size) \
    X(MEASURES, mi_malloc_size) \
    X(MEASURES, mi_malloc_usable_size) \
    X(SERVES, mi_heap_visit_blocks) \
    X(SERVES, mi_subproc_visit_heaps)

#define MIMALLOC_INSIDE \
    .message = " mimalloc: ", \
    .slow_paths = "_mi_malloc_generic|mi_free_generic|_mi_page_retire|mi_t?heap_(m|re)alloc_zero", \
    .functions = "^_?mi_", \
    .variables = "^_+mi_|^mi_(arena|segment|subproc|page_map|process)|^(tld|t?heap|subproc)_main", \
    .needs = {"mi_heap_destroy", "mi_heap_visit_blocks", "mi_new_realloc", "mi_reallocn", \
              "mi_new_reallocn", "mi_reallocn", "mi_new_realloc", "mi_new_n", \
              "mi_new_reallocn", "mi_new_n", "mi_realpath", "mi_strdup"}

/* A pool hands out memory that the program gave it. Its record is a block, which holds that memory. */
#define TBBMALLOC(X) \
    X(ALLOCATES, scalable_malloc, a, false) \
    X(ALLOCATES, scalable_calloc, a * b, true) \
    X(ALLOCATES, scalable_aligned_malloc, a, false) \
    X(STORES, scalable_posix_memalign, c, false) \
    X(RESIZES, scalable_realloc, a, b, b == 0) \
    X(RESIZES, scalable_aligned_realloc, a, b, b == 0) \
    X(FREES, scalable_free) \
    X(FREES, scalable_aligned_free) \
    X(MEASURES, scalable_msize) \
    X(OTHER, _ZN3rml14pool_create_v1ElPKNS_13MemPoolPolicyEPPNS_10MemoryPoolE) \
    X(OTHER, _ZN3rml12pool_destroyEPNS_10MemoryPoolE)

#define TBBMALLOC_INSIDE .message = " TBB_MALLOC_USE_HUGE_PAGES"
// clang-format on
