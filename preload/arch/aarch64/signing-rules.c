/* A function that signs its return address says so with an instruction in its unwind table. libunwind gives
 * up at that before 1.7, and we strip every address anyway. So libunwind is shown a nop in its place. */
#include "arch/machine.h"

#include <string.h>

enum { NEGATE_SIGNING = 0x2d };

/* Of a table whose encoding the decoder has tested. */
typedef struct {
    int32_t function, description; /* from the table's start */
} Entry;

static int32_t read_int(const uint8_t *at)
{
    int32_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static uint64_t take_number(const uint8_t **at)
{
    uint64_t number = 0;
    for (int shift = 0;; shift += 7) {
        number |= (uint64_t)(**at & 0x7f) << shift % 64;
        if (*(*at)++ < 0x80)
            return number;
    }
}

static const uint8_t *skip_block(const uint8_t *at)
{
    uint64_t size = take_number(&at);
    return at + size;
}

/* Empty unless the function's description has the usual form. */
static LsRange find_instructions(const uint8_t *table, uintptr_t pc)
{
    const Entry *entry = (const Entry *)(table + 12);
    uint32_t count = read_int(table + 8);
    for (; count > 1; count -= count / 2) {
        if ((uintptr_t)(table + entry[count / 2].function) <= pc)
            entry += count / 2;
    }
    if (count == 0)
        return (LsRange){0};
    /* Its length, the distance back to its common part, and the function's start and size. */
    const uint8_t *description = table + entry->description,
                  *common = description + 4 - read_int(description + 4);
    const int first_letter = 9;
    if (common[first_letter] != 'z' ||
        description + 8 + read_int(description + 8) != table + entry->function ||
        read_int(description + 12) <= 0)
        return (LsRange){0};
    return (LsRange){(uintptr_t)skip_block(description + 16),
                     (uintptr_t)description + 4 + read_int(description)};
}

static const uint8_t *skip_instruction(const uint8_t *at)
{
    /* A digit stands for that many bytes, "n" for a number, and "b" for a block. */
    static const char operands[64][3] = {
        [0x01] = "4",  [0x02] = "1",  [0x03] = "2",  [0x04] = "4",  [0x05] = "nn", [0x06] = "n",
        [0x07] = "n",  [0x08] = "n",  [0x09] = "nn", [0x0c] = "nn", [0x0d] = "n",  [0x0e] = "n",
        [0x0f] = "b",  [0x10] = "nb", [0x11] = "nn", [0x12] = "nn", [0x13] = "n",  [0x14] = "nn",
        [0x15] = "nn", [0x16] = "nb", [0x2e] = "n",  [0x2f] = "nn",
    };
    const int saves_register = 2;
    uint8_t code = *at++;
    for (const char *form = code < 64                     ? operands[code]
                            : code / 64 == saves_register ? "n"
                                                          : "";
         *form; form++) {
        if (*form == 'n')
            take_number(&at);
        else
            at = *form == 'b' ? skip_block(at) : at + (*form - '0');
    }
    return at;
}

uint64_t ls_read_unwind_word(const uint8_t *table, uintptr_t pc, uintptr_t address)
{
    uint64_t word = *(const uint64_t *)address;
    LsRange instructions =
        memchr(&word, NEGATE_SIGNING, sizeof word) ? find_instructions(table, pc) : (LsRange){0};
    for (uintptr_t at = instructions.start; at < instructions.end && at < address + sizeof word;
         at = (uintptr_t)skip_instruction((const uint8_t *)at)) {
        if (at >= address && *(const uint8_t *)at == NEGATE_SIGNING)
            word &= ~(UINT64_C(0xff) << 8 * (at - address));
    }
    return word;
}
