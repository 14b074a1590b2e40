/* The members of a struct are freed together as a rule. So the code that frees a neighbour, a block whose
 * pointer lies next to the watched word, shows who owns the struct now, and who should have freed the block.
 */
#pragma once

#include "explain/pursuit-private.h"

/* Gives at most `most` neighbours of the first watched word, the nearest first. Returns how many. */
guint ls_neighbours_list(LsPursuit *pursuit, guint64 *blocks, guint most);

gboolean ls_is_neighbour(const LsPursuit *pursuit, guint64 block);

/* The thread that stopped last is about to free or resize a neighbour. If it frees it through a copy of the
 * struct, the block has moved there: this then sets the pursuit's `move`, and returns TRUE. */
gboolean ls_neighbours_note_release(LsPursuit *pursuit, guint64 block, gboolean is_resize);

/* The thread that stopped last has used the struct that the block has moved out of. */
void ls_neighbours_note_use(LsPursuit *pursuit);

/* The block itself was used after the copy had dropped it, so some other holder owns it after all. */
void ls_neighbours_refute_move(LsPursuit *pursuit);

/* `word` has lost the pointer by `loss`. Returns whether it was only a leftover. */
gboolean ls_neighbours_end_leftover(LsPursuit *pursuit, const LsWord *word, const LsStep *loss);

/* Makes a destructor the answer, if it freed the neighbours as part of the drop. */
void ls_neighbours_blame_destructor(LsPursuit *pursuit);
