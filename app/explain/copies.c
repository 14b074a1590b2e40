#include "explain/copies.h"

enum {
    WORD = sizeof(guint64),
    LARGEST_FRAME = 1 << 20,
    LONGEST_FUNCTION = 1 << 18,
    NEAREST_FRAMES = 24,
    LARGEST_STRUCT = 256
};

/* 0 unless it lies in memory, and the frame tells where. */
static guint64 address_of(const LsLocal *local, const LsUnwoundFrame *frame)
{
    if (local->storage == LS_AT_CFA)
        return frame->end ? frame->end + local->displacement : 0;
    return local->storage == LS_AT_REGISTER && ls_frame_knows(&frame->registers, local->dwarf_register)
               ? frame->registers.values[local->dwarf_register] + local->displacement
               : 0;
}

/* Reads the word at an offset within the variable. Returns FALSE if this piece does not tell it. */
static gboolean read_variable(const LsProbe *probe, const LsUnwoundFrame *frame, const LsLocal *local,
                              LsCopy *copy)
{
    guint64 address = address_of(local, frame), offset = copy->offset - local->offset;
    gboolean is_in_register =
        local->storage == LS_IN_REGISTER && ls_frame_knows(&frame->registers, local->dwarf_register);
    if (offset >= MAX(local->size, WORD) || !(address || (is_in_register && offset == 0)))
        return FALSE;
    copy->slot = address ? address + offset : 0;
    copy->dwarf_register = address ? LS_NO_REGISTER : local->dwarf_register;
    copy->value =
        address ? ls_probe_read_word(probe, copy->slot) : frame->registers.values[local->dwarf_register];
    return TRUE;
}

/* Unoptimised code gives a variable its slot for the whole function, and an earlier call may have left the
 * pointer there. So some instruction before this one must refer to the variable. */
static gboolean may_be_initialised(LsProbe *probe, const LsUnwoundFrame *frame, const LsLocal *local)
{
    guint64 start = ls_probe_find_function(probe, frame->pc);
    gboolean has_frame_pointer = frame->registers.values[LS_DWARF_FP] + WORD == frame->return_slot;
    if (!has_frame_pointer || frame->pc - start > LONGEST_FUNCTION)
        return TRUE;
    for (LsEffect effect = {.next = start}; effect.next < frame->pc;) {
        ls_probe_decode(probe, effect.next, &effect);
        /* Where a call pushes nothing, neither does other code, and the stack pointer stays put. */
        gboolean is_in_frame = effect.base == LS_DWARF_FP || (effect.base == LS_DWARF_SP && !LS_CALL_PUSHES);
        if (!effect.size || !is_in_frame)
            continue;
        guint64 first_word = frame->registers.values[effect.base] + effect.displacement,
                last_word = first_word + (effect.size - 1) / WORD * WORD, variable = address_of(local, frame);
        if (last_word >= variable && first_word < variable + MAX(local->size, WORD))
            return TRUE;
    }
    /* The caller has put it on the stack. */
    return address_of(local, frame) >= frame->end;
}

static gboolean is_borrower(const LsPursuit *pursuit, const LsUnwoundFrame *frame, const LsLocal *local)
{
    for (guint i = 0; i < pursuit->borrowers->len; i++) {
        const LsBorrower *borrower = &g_array_index(pursuit->borrowers, LsBorrower, i);
        if (borrower->id == local->id && borrower->frame_end == frame->end)
            return TRUE;
    }
    return g_str_equal(local->name, "this");
}

/* A buffer of bytes on the stack is full of old pointers. */
static gboolean can_hold_pointer(const LsLocal *local, guint64 offset)
{
    const LsType *member = ls_type_find_member(local->type, offset, NULL);
    return member && ls_type_size(member) >= WORD;
}

static gboolean is_owner(const LsPursuit *pursuit, const LsUnwoundFrame *frame, const LsLocal *local,
                         const LsCopy *copy)
{
    return can_hold_pointer(local, copy->offset) && !is_borrower(pursuit, frame, local) &&
           ls_probe_is_own(pursuit->probe, frame->pc, local->inline_depth) &&
           (!copy->slot || may_be_initialised(pursuit->probe, frame, local));
}

/* `slots` are the frame's words that point into the block. */
static gboolean find_in_variable(const LsPursuit *pursuit, const LsUnwoundFrame *frame, const LsLocal *local,
                                 const GArray *slots, LsCopy *copy)
{
    guint64 address = address_of(local, frame);
    for (guint i = 0; i <= slots->len; i++) {
        guint64 offset = i < slots->len ? g_array_index(slots, guint64, i) - address : 0;
        if (i < slots->len && (!address || offset >= local->size))
            continue;
        *copy = (LsCopy){.variable = *local, .offset = local->offset + offset};
        if (read_variable(pursuit->probe, frame, local, copy) && ls_is_handle(pursuit, copy->value) &&
            is_owner(pursuit, frame, local, copy))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_saved_register(const LsUnwoundFrame *frame, guint64 address)
{
    for (guint i = 0; i < LS_N_DWARF_REGISTERS; i++) {
        if (frame->slots[i] == address)
            return TRUE;
    }
    return FALSE;
}

static GArray *list_slots(const LsPursuit *pursuit, const LsUnwoundFrame *frame, gboolean with_red_zone)
{
    GArray *slots = g_array_new(FALSE, FALSE, WORD);
    guint64 start =
        (frame->registers.values[LS_DWARF_SP] - (with_red_zone ? LS_RED_ZONE : 0)) & -(guint64)WORD;
    gsize size = frame->end > start ? MIN(frame->end - start, LARGEST_FRAME) : 0;
    g_autofree guint64 *words = g_malloc(size);
    ls_probe_read(pursuit->probe, start, words, size);
    for (gsize i = 0; i < size / WORD; i++) {
        guint64 address = start + i * WORD;
        if (ls_points_into(pursuit->block, words[i]) && !is_saved_register(frame, address))
            g_array_append_val(slots, address);
    }
    return slots;
}

LsCopy ls_find_copy(const LsPursuit *pursuit, const LsUnwoundFrame *frame, gboolean with_red_zone)
{
    g_autoptr(GArray) slots = list_slots(pursuit, frame, with_red_zone);
    g_autoptr(GArray) locals = g_array_ref((GArray *)ls_probe_list_scope(pursuit->probe, frame->pc));
    LsCopy copy;
    for (guint i = 0; i < locals->len; i++) {
        if (find_in_variable(pursuit, frame, &g_array_index(locals, LsLocal, i), slots, &copy))
            return copy;
    }
    /* A preserved register that the frame has not saved is its caller's. */
    for (guint i = 0; i < LS_DWARF_PC; i++) {
        gboolean counts = !(LS_PRESERVED_REGISTERS >> i & 1) || frame->slots[i];
        if (counts && ls_frame_knows(&frame->registers, i) &&
            ls_points_into(pursuit->block, frame->registers.values[i]))
            return (LsCopy){frame->registers.values[i], .dwarf_register = i};
    }
    guint64 slot = slots->len ? g_array_index(slots, guint64, slots->len - 1) : 0;
    return (LsCopy){slot ? ls_probe_read_word(pursuit->probe, slot) : 0, slot, LS_NO_REGISTER};
}

gboolean ls_may_be_destroyed(const LsLocal *parameter, gboolean is_first)
{
    const LsType *target = ls_type_target(parameter->type);
    const LsType *inner = target && ls_type_kind(target) == LS_TYPE_POINTER ? ls_type_target(target) : NULL;
    return target ? !inner || ls_type_kind(inner) != LS_TYPE_STRUCT : is_first;
}

LsCopy ls_find_copy_in_destructor(const LsPursuit *pursuit, const LsUnwoundFrame *frame)
{
    g_autoptr(GArray) locals = g_array_ref((GArray *)ls_probe_list_scope(pursuit->probe, frame->pc));
    for (guint i = 0; i < locals->len; i++) {
        LsCopy copy = {.variable = g_array_index(locals, LsLocal, i)};
        const LsLocal *local = &copy.variable;
        if (read_variable(pursuit->probe, frame, local, &copy) && copy.value == pursuit->block.start &&
            local->function &&
            g_regex_match_simple("free|destroy|delete|dispose|release|close|cleanup", local->function,
                                 G_REGEX_CASELESS | G_REGEX_RAW, 0) &&
            (local->is_parameter
                 ? ls_may_be_destroyed(local,
                                       i == 0 || local[0].inline_depth !=
                                                     g_array_index(locals, LsLocal, i - 1).inline_depth)
                 : !pursuit->question->holds_blocks) &&
            is_owner(pursuit, frame, local, &copy))
            return copy;
    }
    return (LsCopy){0};
}

LsVariableState ls_judge_variable(const LsPursuit *pursuit, const LsUnwoundFrame *frame, LsCopy *copy)
{
    const GArray *locals = ls_probe_list_scope(pursuit->probe, frame->pc);
    LsVariableState state = LS_VARIABLE_OUT_OF_SCOPE;
    for (guint i = 0; i < locals->len; i++) {
        const LsLocal *local = &g_array_index(locals, LsLocal, i);
        if (local->id != copy->variable.id)
            continue;
        LsCopy now = *copy;
        if (local->storage == LS_CONSTANT && copy->offset - local->offset < local->size) {
            copy->slot = 0;
            copy->dwarf_register = LS_NO_REGISTER;
            return LS_VARIABLE_CHANGED;
        }
        state = LS_VARIABLE_PLACELESS;
        if (!read_variable(pursuit->probe, frame, local, &now))
            continue;
        *copy = now;
        return ls_points_into(pursuit->block, now.value) ? LS_VARIABLE_HOLDS : LS_VARIABLE_CHANGED;
    }
    return state;
}

LsStep ls_name_copy(const LsCopy *copy)
{
    if (!copy->variable.name)
        return (LsStep){0};
    GString *path = g_string_new(copy->variable.name);
    ls_type_find_member(copy->variable.type, copy->offset, path);
    return (LsStep){.keeper = LS_KEPT_IN_LOCAL,
                    .holder = g_string_free(path, FALSE),
                    .owner = g_strdup(copy->variable.function)};
}

/* Sets the offset of the pointer within the variable. */
static const LsType *find_typed_pointer(const LsProbe *probe, const LsUnwoundFrame *frame,
                                        const LsLocal *local, guint64 block, guint64 *offset)
{
    for (*offset = local->offset; *offset < local->offset + MIN(local->size, LARGEST_STRUCT);
         *offset += WORD) {
        const LsType *type = ls_type_find_member(local->type, *offset, NULL);
        const LsType *target = type && ls_type_kind(type) == LS_TYPE_POINTER ? ls_type_target(type) : NULL;
        LsCopy copy = {.offset = *offset};
        if (target && ls_type_size(target) >= WORD && read_variable(probe, frame, local, &copy) &&
            copy.value == block)
            return type;
    }
    return NULL;
}

const LsType *ls_find_pointer_to(const LsPursuit *pursuit, const GArray *frames, guint64 block, GString *path)
{
    const LsType *in_library = NULL;
    for (guint depth = 0; depth < MIN(frames->len, NEAREST_FRAMES); depth++) {
        const LsUnwoundFrame *frame = ls_frame_at(frames, depth);
        const GArray *locals = ls_probe_list_scope(pursuit->probe, frame->pc);
        for (guint i = 0; i < locals->len; i++) {
            const LsLocal *local = &g_array_index(locals, LsLocal, i);
            guint64 offset;
            const LsType *type = find_typed_pointer(pursuit->probe, frame, local, block, &offset);
            if (type && ls_probe_is_own(pursuit->probe, frame->pc, local->inline_depth)) {
                ls_type_find_member(local->type, offset, g_string_append(path, local->name));
                return type;
            }
            in_library = in_library ?: type;
        }
    }
    return in_library;
}

static gboolean locate_record(LsProbe *probe, const LsUnwoundFrame *frame, const LsLocal *local,
                              LsRecord *record)
{
    LsCopy copy = {0};
    if (!read_variable(probe, frame, local, &copy) || (copy.slot && !may_be_initialised(probe, frame, local)))
        return FALSE;
    gboolean is_pointer = ls_type_kind(local->type) == LS_TYPE_POINTER;
    *record = (LsRecord){*local, is_pointer, is_pointer ? ls_type_target(local->type) : local->type,
                         is_pointer ? copy.value : copy.slot};
    return record->start && record->type && ls_type_kind(record->type) == LS_TYPE_STRUCT &&
           (is_pointer || local->size == ls_type_size(local->type));
}

static gboolean has_both(const LsPursuit *pursuit, LsRecord *record, guint64 other)
{
    guint64 words[LARGEST_STRUCT / WORD];
    gsize count = ls_type_size(record->type) <= sizeof words ? ls_type_size(record->type) / WORD : 0;
    ls_probe_read(pursuit->probe, record->start, words, count * WORD);
    gboolean has_other = FALSE;
    for (gsize i = count; i-- > 0;) {
        has_other |= words[i] == other;
        if (words[i] == pursuit->block.start)
            record->word = record->start + i * WORD;
    }
    return has_other && record->word;
}

gboolean ls_find_record(const LsPursuit *pursuit, const LsUnwoundFrame *frame, guint inline_depth,
                        guint64 word, guint64 slot, guint64 other, LsRecord *record)
{
    g_autoptr(GArray) locals = g_array_ref((GArray *)ls_probe_list_scope(pursuit->probe, frame->pc));
    *record = (LsRecord){0};
    for (guint i = 0; i < locals->len; i++) {
        const LsLocal *local = &g_array_index(locals, LsLocal, i);
        LsRecord found;
        if (local->inline_depth != inline_depth || !locate_record(pursuit->probe, frame, local, &found))
            continue;
        if (MAX(word - found.start, slot - found.start) < ls_type_size(found.type)) {
            *record = found;
            record->word = word;
            return TRUE;
        }
        /* A finalizer is given its object as one of the base class. */
        if (found.start == pursuit->words[0].block && word - found.start >= ls_type_size(found.type) &&
            local->is_parameter && ls_type_find_count(found.type, &(guint64){0})) {
            *record = found;
            record->word = word;
        }
        if (!record->word && has_both(pursuit, &found, other) && found.word != word)
            *record = found;
    }
    return record->word != 0;
}

void ls_add_borrowers(LsPursuit *pursuit, const LsUnwoundFrame *frame, gboolean with_red_zone)
{
    for (LsCopy copy; frame->end && (copy = ls_find_copy(pursuit, frame, with_red_zone)).variable.name;)
        g_array_append_vals(pursuit->borrowers, &(LsBorrower){frame->end, copy.variable.id, copy.slot}, 1);
}

void ls_note_read(LsPursuit *pursuit, guint64 address)
{
    for (guint i = pursuit->borrowers->len; address && i-- > 0;) {
        if (g_array_index(pursuit->borrowers, LsBorrower, i).slot == address)
            g_array_remove_index_fast(pursuit->borrowers, i);
    }
}
