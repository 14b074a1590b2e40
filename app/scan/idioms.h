/* Ways in which programs hold a block by a pointer into its middle. The evidence is in the block's first or
 * last words, so it is noted, in eight bits, as they are read. */
#pragma once

#include "arch/abi.h"

#include <glib.h>
#include <string.h>

typedef enum {
    LS_IDIOM_AT_8 = 1 << 0, /* a count or a length, and then the payload at that offset */
    LS_IDIOM_AT_16 = 1 << 1,
    LS_IDIOM_AT_24 = 1 << 2,
    LS_IDIOM_AT_32 = 1 << 3,
    LS_IDIOM_AT_64 = 1 << 4,
    LS_IDIOM_PACKED_HEADER = 1 << 5, /* likewise, at an offset that is no whole number of words */
    LS_IDIOM_OBJECT = 1 << 6,        /* it has a vtable and perhaps further bases, or is a C++ exception */
    LS_IDIOM_HASH_TABLE = 1 << 7,    /* it ends in what may be the control bytes of Rust's HashMap */
} LsIdiom;

enum { LS_LONGEST_HEADER = 32 };

/* The idiom that would explain a pointer this far into a block, or 0. */
static inline guint ls_idiom_for_offset(guint64 offset)
{
    if (offset == 64)
        return LS_IDIOM_AT_64;
    if (offset < 8 || offset > LS_LONGEST_HEADER)
        return 0;
    return offset % 8 ? LS_IDIOM_PACKED_HEADER : LS_IDIOM_AT_8 << (offset / 8 - 1);
}

/* These tests run on every block during the pause. Each begins with one comparison that mostly fails, so that
 * the processor predicts it. */

/* new[] puts the number of elements just before the first, after padding if they are aligned. */
static inline guint ls_idioms_of_cookie(const guint64 *words, gsize n_words, guint64 size)
{
    if (size == 8 && words[0] == 0)
        return LS_IDIOM_AT_8;
    guint idioms = 0;
#pragma GCC unroll 4
    for (guint power = 3; power <= 6; power++) {
        guint64 offset = 1u << power;
        if (offset / 8 > n_words || offset >= size)
            break;
        guint64 count = words[offset / 8 - 1];
        /* Padding is zero, or the byte with which MALLOC_PERTURB_ fills new blocks. */
        if (G_UNLIKELY(count - 1 < size - offset) &&
            (words[0] <= size || words[0] >> 8 == (words[0] << 8) >> 8) && (size - offset) % count == 0)
            idioms |= ls_idiom_for_offset(offset);
    }
    return idioms;
}

/* A header holds the size of the whole, or that of the payload, which may end in a NUL that it does not
 * count. GLib's counted boxes pad the payload. */
static inline guint ls_idioms_of_length(const guint64 *words, gsize n_words, guint64 extent)
{
    const guint64 padding = 15, widest = LS_LONGEST_HEADER + padding,
                  shortest = MAX(extent, widest + 1) - widest;
    guint idioms = 0;
#pragma GCC unroll 6
    for (gsize field = 0; field < 6; field++) {
        guint32 length;
        if (field / 2 >= n_words)
            break;
        memcpy(&length, (const char *)words + field * sizeof length, sizeof length);
        if (G_LIKELY(length - shortest > extent - shortest))
            continue;
        guint64 header = extent - length;
        if (extent - ((length + padding) & ~padding) == LS_LONGEST_HEADER)
            header = LS_LONGEST_HEADER;
        if (header == 0)
            idioms |= LS_IDIOM_AT_8 | LS_IDIOM_AT_16 | LS_IDIOM_AT_32;
        else if (header > field * sizeof length)
            idioms |= ls_idiom_for_offset(header % 8 == 1 ? header - 1 : header);
    }
    return idioms;
}

/* The C++ runtime keeps an exception after a header, and holds it by the thrown object or by one of two parts
 * of that header. The unwinder's part begins with a code that names the language. */
enum { LS_EXCEPTION_RECORD = 16, LS_EXCEPTION_UNWINDER = 96, LS_EXCEPTION_OBJECT = 128 };

static inline gboolean ls_is_exception(const guint64 *words, gsize n_words)
{
    return n_words >= LS_EXCEPTION_OBJECT / 8 &&
           (guint32)words[LS_EXCEPTION_UNWINDER / 8] == ('C' << 24 | '+' << 16 | '+' << 8);
}

/* A control byte is seven bits of a hash, 0x80 or 0xff. */
static inline gboolean ls_may_be_control_bytes(guint64 word)
{
    const guint64 ones = G_GUINT64_CONSTANT(0x0101010101010101);
    /* In a byte with the top bit, each of the other bits equals its neighbour. */
    return !((word ^ word >> 1) & (word >> 7 & ones) * 0x3f) && word >> 32;
}

/* Such a table is held by its control bytes, which follow the buckets: one for each, and a group more. */
static inline gboolean ls_is_hash_tables_middle(guint64 offset, guint64 size)
{
    guint64 buckets = size - offset - LS_HASH_GROUP;
    return buckets >= 4 && buckets <= offset && (buckets & (buckets - 1)) == 0 &&
           offset % MAX(buckets, LS_HASH_GROUP) == 0;
}

/* In place of a cookie and a length, for a block whose size is rounded up: any header will do that has a
 * number which could be a count or a length. */
static inline guint ls_idioms_of_rounded(const guint64 *words, gsize n_words, guint64 size)
{
    const guint any_header = LS_IDIOM_AT_8 | LS_IDIOM_AT_16 | LS_IDIOM_AT_24 | LS_IDIOM_AT_32;
    guint idioms = size >= 4096 ? LS_IDIOM_HASH_TABLE : 0;
    for (gsize i = n_words - MIN(n_words, 4); i < n_words; i++)
        idioms |= ls_may_be_control_bytes(words[i]) * LS_IDIOM_HASH_TABLE;
    for (gsize i = 0; i < MIN(n_words, 2); i++) {
        if ((guint32)words[i] - 1 < size || (words[i] >> 32) - 1 < MIN(size, 1024))
            idioms |= any_header << i & any_header;
    }
    return idioms;
}
