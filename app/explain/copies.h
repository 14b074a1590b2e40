/* Finds the pointer in a frame, and the variable that has it. */
#pragma once

#include "explain/pursuit-private.h"

/* The copy in the outermost variable, or else any. */
LsCopy ls_find_copy(const LsPursuit *pursuit, const LsUnwoundFrame *frame, gboolean with_red_zone);

/* Not an opaque context that comes after the object, nor the address of a member that points to one. */
gboolean ls_may_be_destroyed(const LsLocal *parameter, gboolean is_first);

/* The copy in the outermost function whose name says that it frees what it is given; if there is one. */
LsCopy ls_find_copy_in_destructor(const LsPursuit *pursuit, const LsUnwoundFrame *frame);

typedef enum {
    LS_VARIABLE_HOLDS,
    LS_VARIABLE_CHANGED,
    LS_VARIABLE_PLACELESS,
    LS_VARIABLE_OUT_OF_SCOPE
} LsVariableState;

/* Updates the copy's place and value, if the variable has any. */
LsVariableState ls_judge_variable(const LsPursuit *pursuit, const LsUnwoundFrame *frame, LsCopy *copy);

/* A step that names the copy's variable. The caller frees its strings. */
LsStep ls_name_copy(const LsCopy *copy);

/* The type of a variable, or of a member of one, in any of the first frames that points to the start of a
 * block; or NULL. Appends its name to `path`, if it is in the user's own code. */
const LsType *ls_find_pointer_to(const LsPursuit *pursuit, const GArray *frames, guint64 block,
                                 GString *path);

/* A struct that a variable is, or points to. */
typedef struct {
    LsLocal variable;
    gboolean is_pointed_to;
    const LsType *type;
    guint64 start, word; /* its address, and that of the pointer in it */
} LsRecord;

/* Among the variables of the function that is inlined that deep: the struct that covers `word` and `slot`;
 * or else one that has the pointer, and `other` too. */
gboolean ls_find_record(const LsPursuit *pursuit, const LsUnwoundFrame *frame, guint inline_depth,
                        guint64 word, guint64 slot, guint64 other, LsRecord *record);

/* Makes borrowers of the frame's variables that have the pointer. */
void ls_add_borrowers(LsPursuit *pursuit, const LsUnwoundFrame *frame, gboolean with_red_zone);

/* A borrower that is still used after the block has lost its other holders is its owner after all. */
void ls_note_read(LsPursuit *pursuit, guint64 address);
