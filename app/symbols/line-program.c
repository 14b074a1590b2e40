#include "symbols/line-program.h"

#include <dwarf.h>

/* Reading past the end gives zeroes. */
typedef struct {
    const guint8 *bytes;
    gsize position;
    gsize end;
} Cursor;

typedef struct {
    guint8 instruction_length;
    gint8 line_base;
    guint8 line_range;
    guint8 opcode_base;
    guint8 operand_counts[G_MAXUINT8];
} Header;

typedef enum { STEP_NOTHING, STEP_ROW, STEP_LAST_ROW } Step;

static guint64 read_fixed(Cursor *cursor, gsize size)
{
    guint64 value = 0;
    for (gsize i = 0; i < MIN(size, sizeof value) && cursor->position < cursor->end; i++)
        value |= (guint64)cursor->bytes[cursor->position++] << (8 * i);
    return value;
}

static guint64 read_leb128(Cursor *cursor, gboolean is_signed)
{
    guint64 value = 0;
    guint64 byte = 0x80;
    guint shift = 0;
    for (; (byte & 0x80) && shift < 64; shift += 7) {
        byte = read_fixed(cursor, 1);
        value |= (byte & 0x7f) << shift;
    }
    return is_signed && (byte & 0x40) && shift < 64 ? value | (G_MAXUINT64 << shift) : value;
}

static gsize position_after(const Cursor *cursor, guint64 length)
{
    return cursor->position + MIN(length, cursor->end - cursor->position);
}

/* Leaves the cursor on the opcodes, and ends it with them. */
static Header read_header(Cursor *cursor)
{
    guint64 length = read_fixed(cursor, 4);
    gsize offset_size = length == DWARF3_LENGTH_64_BIT ? 8 : 4;
    if (offset_size == 8)
        length = read_fixed(cursor, 8);
    cursor->end = position_after(cursor, length);
    guint64 version = read_fixed(cursor, 2);
    read_fixed(cursor, version >= 5 ? 2 : 0); /* the sizes of addresses and segments */
    guint64 header_length = read_fixed(cursor, offset_size);
    gsize opcodes = position_after(cursor, header_length);

    Header header = {.instruction_length = read_fixed(cursor, 1)};
    read_fixed(cursor, version >= 4 ? 2 : 1); /* operations per instruction, and default_is_stmt */
    header.line_base = (gint8)read_fixed(cursor, 1);
    header.line_range = read_fixed(cursor, 1);
    header.opcode_base = read_fixed(cursor, 1);
    for (guint opcode = 1; opcode < header.opcode_base; opcode++)
        header.operand_counts[opcode] = read_fixed(cursor, 1);
    cursor->position = opcodes;
    return header;
}

static Step run_extended_opcode(Cursor *cursor, LsLineRow *row)
{
    guint64 length = read_leb128(cursor, FALSE);
    gsize next = position_after(cursor, length);
    guint64 opcode = read_fixed(cursor, 1);
    if (opcode == DW_LNE_set_address)
        row->address = read_fixed(cursor, length - 1);
    cursor->position = next;
    return opcode == DW_LNE_end_sequence ? STEP_LAST_ROW : STEP_NOTHING;
}

static Step run_opcode(Cursor *cursor, const Header *header, LsLineRow *row)
{
    guint opcode = read_fixed(cursor, 1);
    if (opcode >= header->opcode_base) {
        guint special = opcode - header->opcode_base;
        row->address += special / header->line_range * header->instruction_length;
        row->line += header->line_base + special % header->line_range;
        return STEP_ROW;
    }
    switch (opcode) {
    case 0:
        return run_extended_opcode(cursor, row);
    case DW_LNS_copy:
        return STEP_ROW;
    case DW_LNS_advance_pc:
        row->address += read_leb128(cursor, FALSE) * header->instruction_length;
        break;
    case DW_LNS_const_add_pc:
        row->address += (G_MAXUINT8 - header->opcode_base) / header->line_range * header->instruction_length;
        break;
    case DW_LNS_fixed_advance_pc:
        row->address += read_fixed(cursor, 2);
        break;
    case DW_LNS_advance_line:
        row->line += read_leb128(cursor, TRUE);
        break;
    case DW_LNS_set_file:
        row->file = read_leb128(cursor, FALSE);
        break;
    default:
        for (guint i = 0; i < header->operand_counts[opcode]; i++)
            read_leb128(cursor, FALSE);
    }
    return STEP_NOTHING;
}

/* Runs one sequence to its end, or to the row that covers `address`. */
static gboolean find_in_sequence(Cursor *cursor, const Header *header, guint64 address, LsLineRow *found)
{
    LsLineRow row = {.file = 1, .line = 1};
    gboolean begun = FALSE;
    gboolean kept = FALSE;
    for (Step step = STEP_NOTHING; step != STEP_LAST_ROW && cursor->position < cursor->end;) {
        step = run_opcode(cursor, header, &row);
        if (step == STEP_NOTHING)
            continue;
        if (kept && found->address <= address && address < row.address)
            return TRUE;
        if (!begun)
            kept = row.address >= LS_FIRST_KEPT_ADDRESS;
        begun = TRUE;
        *found = row;
    }
    return FALSE;
}

gboolean ls_line_program_find(const guint8 *program, gsize length, guint64 address, LsLineRow *found)
{
    Cursor cursor = {.bytes = program, .end = length};
    Header header = read_header(&cursor);
    while (header.line_range && cursor.position < cursor.end) {
        if (find_in_sequence(&cursor, &header, address, found))
            return TRUE;
    }
    return FALSE;
}
