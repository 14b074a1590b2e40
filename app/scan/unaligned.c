/* Trying seven more offsets for each word would double the pause. But the addresses in a region share their
 * two highest bytes, or nearly, so vector instructions first rule out the stretches that lack those. */
#include "scan/unaligned.h"

#include <string.h>

enum { WORD = sizeof(guint64), STRETCH_WORDS = 8 };

typedef guint16 Lanes __attribute__((vector_size(16)));
typedef gint16 SignedLanes __attribute__((vector_size(16)));

/* Both are biased, as the processor compares only signed lanes. */
typedef struct {
    Lanes lowest, span;
    guint offset; /* of the two bytes in a pointer */
} Signature;

static Signature signature_of(LsRange region)
{
    guint offset = MAX((g_bit_storage(region.end) + 7) / 8, 2) - 2;
    guint16 lowest = region.start >> 8 * offset, span = (region.end >> 8 * offset) - lowest;
    return (Signature){(Lanes){0} + (guint16)(lowest ^ 0x8000), (Lanes){0} + (guint16)(span ^ 0x8000),
                       offset};
}

/* For the pointers that would begin at every other byte: all ones in the lanes of those that are ruled out.
 * `is_strict` also wants the next two bytes to be zero. */
static inline SignedLanes rule_out(const Signature *signature, const char *bytes, gboolean is_strict)
{
    Lanes lanes, above = {0};
    memcpy(&lanes, bytes + signature->offset, sizeof lanes);
    if (is_strict)
        memcpy(&above, bytes + signature->offset + 2, sizeof above);
    return ((SignedLanes)(lanes - signature->lowest) > (SignedLanes)signature->span) | (above != 0);
}

/* Whether an unaligned pointer may begin in the stretch. It reads into the word after. */
static inline __attribute__((always_inline)) gboolean has_signature(const Signature signatures[2],
                                                                    const char *bytes, gboolean is_strict)
{
    SignedLanes even = ~(SignedLanes){0}, odd = even;
#pragma GCC unroll 4
    for (gsize at = 0; at < (gsize)STRETCH_WORDS * WORD; at += sizeof(Lanes)) {
        even &=
            rule_out(&signatures[0], bytes + at, is_strict) & rule_out(&signatures[1], bytes + at, is_strict);
        odd &= rule_out(&signatures[0], bytes + at + 1, is_strict) &
               rule_out(&signatures[1], bytes + at + 1, is_strict);
    }
    const SignedLanes aligned = {-1, 0, 0, 0, -1, 0, 0, 0};
    SignedLanes all = (even | aligned) & odd;
    guint64 halves[2];
    memcpy(halves, &all, sizeof halves);
    return (halves[0] & halves[1]) != G_MAXUINT64;
}

/* Other data often has the signature of a heap at a low address. Out of line, so that the first test keeps
 * its registers. */
G_GNUC_NO_INLINE static gboolean has_strict_signature(const Signature signatures[2], const char *bytes)
{
    return has_signature(signatures, bytes, TRUE);
}

static inline void search_pair(const LsBlockList *list, guint64 source, guint64 first, guint64 second,
                               GArray *found)
{
    /* A pointer ends in a zero byte. */
    const guint64 ones = G_GUINT64_CONSTANT(0x0001010101010101);
    if (!((second - ones) & ~second & ones << 7))
        return;
#pragma GCC unroll 7
    for (guint offset = 1; offset < WORD; offset++) {
        guint64 address = first >> 8 * offset | second << 8 * (WORD - offset);
        if (G_UNLIKELY(ls_block_list_may_cover(list, address)))
            g_array_append_vals(found, &(LsUnalignedWord){source + offset, address}, 1);
    }
}

void ls_find_unaligned(const LsBlockList *list, guint64 source, const guint64 *words, gsize count,
                       GArray *found)
{
    const Signature signatures[] = {signature_of(list->regions[list->regions[0].end ? 0 : 1]),
                                    signature_of(list->regions[1])};
    g_array_set_size(found, 0);
    for (gsize first = 0; first < count; first += STRETCH_WORDS) {
        const char *bytes = (const char *)&words[first];
        if (first + STRETCH_WORDS < count &&
            !(has_signature(signatures, bytes, FALSE) && has_strict_signature(signatures, bytes)))
            continue;
        for (gsize i = first; i < MIN(first + STRETCH_WORDS, count - 1); i++)
            search_pair(list, source + i * WORD, words[i], words[i + 1], found);
    }
}
