/* A program's functions and variables, and which of them each one refers to. All addresses are link-time
 * ones.
 */
#pragma once

#include "arch/references.h"
#include "symbols/elf-file.h"

typedef enum { LS_PART_FUNCTION, LS_PART_VARIABLE, LS_PART_THREAD_LOCAL, LS_PART_IMPORT } LsPartKind;

/* What has one symbol, or several with one address. */
typedef struct {
    LsRange range; /* offsets, if it is thread-local */
    const char *name;
    LsPartKind kind;
    gboolean is_writable;
    GPtrArray *aliases; /* its other names, or NULL */

    /*< private >*/
    GPtrArray *uses, *calls;
} LsPart;

typedef struct {
    GArray *parts;         /* the functions and variables, in order */
    GArray *thread_locals; /* likewise */
    gboolean has_failed;   /* to read some of the file, so any answer may lack something */

    /*< private >*/
    const LsElfFile *file;
    gboolean is_fixed;
    GHashTable *functions, *imports; /* by name */
    GArray *pointers, *segments;
} LsProgramCode;

/* `symbols` has the symbol table: it is `file` itself, or its debug file. Both must outlive the result. */
LsProgramCode *ls_program_code_new(const LsElfFile *file, const LsElfFile *symbols);
void ls_program_code_free(LsProgramCode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsProgramCode, ls_program_code_free)

/* A symbol without the scope that newer versions of rustc give to the allocator's functions. */
const char *ls_plain_symbol(const char *symbol);

/* By any of its plain symbols; or NULL. */
LsPart *ls_program_code_find_function(const LsProgramCode *code, const char *name);

/* The parts that its instructions or its initial value refer to, also by way of the linker's tables. */
const GPtrArray *ls_part_list_uses(LsProgramCode *code, LsPart *part);

/* Those that it calls or jumps to. */
const GPtrArray *ls_part_list_calls(LsProgramCode *code, LsPart *part);

/* A function that has no symbol, such as an inlined call. Clear it afterwards. */
static inline LsPart ls_part_of_code(LsRange range)
{
    return (LsPart){range, "", LS_PART_FUNCTION};
}
void ls_part_clear(LsPart *part);

/* The functions that use one of the set, and are not in `except`. */
GPtrArray *ls_program_code_find_users(LsProgramCode *code, GHashTable *parts, GHashTable *except);

/* Whether nothing can call a function: no other part, no library, and not the loader. */
gboolean ls_part_is_unused(LsProgramCode *code, LsPart *function);

/* A function's code, and the padding after it. Its `bytes` are NULL if the file lacks them. */
LsCode ls_program_code_read(LsProgramCode *code, const LsPart *function);

/* An array of the LsRange that a set's parts of one kind take up, with neighbours joined. */
GArray *ls_program_code_list_ranges(const LsProgramCode *code, GHashTable *parts, LsPartKind kind);
