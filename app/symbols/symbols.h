/* The names of code addresses: an immutable table that all processes of a snapshot share.
 *
 *   module    an executable or shared library
 *   location  a place in a module's code; stacks are made of locations
 *   frame     a function, file and line; a location has several where calls were inlined
 *
 * Strings are the bytes that the binary holds, and need not be UTF-8. */
#pragma once

#include <glib.h>

#define LS_NO_MODULE G_MAXUINT32

typedef enum {
    LS_NAMES_LINES,     /* debug information was found, or the module has no location to name */
    LS_NAMES_FUNCTIONS, /* a full symbol table, but no lines */
    LS_NAMES_EXPORTS,   /* stripped: exported functions only */
    LS_NAMES_MISSING,   /* the file could not be read */
    LS_NAMES_MISMATCH,  /* the file is not the one that ran */
} LsNameQuality;

typedef struct {
    const char *path;
    const char *build_id; /* hexadecimal, or NULL */
    gint64 modified;      /* seconds since the epoch, or 0 */
    LsNameQuality names;
    gboolean system;       /* installed with the system, and so not the user's own code */
    const char *real_path; /* with symbolic links resolved; NULL if that is `path`, or unknown */
    const char *needed;    /* as from ls_elf_file_list_needed(); NULL if unknown, as in a capture */
} LsModule;

/* As far as debug information tells. */
typedef enum {
    LS_FUNCTION_PLAIN,
    LS_FUNCTION_LAMBDA,
    LS_FUNCTION_ALLOCATOR, /* named and declared as malloc or strdup are */
    LS_N_FUNCTION_KINDS,
} LsFunctionKind;

typedef struct {
    const char *function; /* demangled, or NULL */
    const char *symbol;   /* as linked, or NULL */
    const char *file;     /* or NULL */
    guint32 line;         /* or 0 */
    guint32 location;
    /* Other symbols at the function's address, with newlines between them; of an inlined function, its name
     * without scopes. Or NULL. */
    const char *aliases;
    LsFunctionKind kind;
} LsFrame;

typedef struct {
    guint64 offset; /* link-time address of a byte of the call instruction; absolute with LS_NO_MODULE */
    guint32 module;
    guint32 first_frame;  /* innermost first: all but the last are inlined calls */
    guint32 n_frames;     /* at least 1 */
    gboolean is_exported; /* other modules can call its function by name; FALSE in a capture */
} LsLocation;

typedef struct {
    GArray *modules;        /* LsModule */
    GArray *locations;      /* LsLocation */
    GArray *frames;         /* LsFrame */
    GStringChunk **strings; /* counted, as successive tables of a run share it */
} LsSymbols;

LsSymbols *ls_symbols_new(void);
LsSymbols *ls_symbols_copy(const LsSymbols *symbols);
LsSymbols *ls_symbols_ref(LsSymbols *symbols);
void ls_symbols_unref(LsSymbols *symbols);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LsSymbols, ls_symbols_unref)

/* For whoever builds the table: a copy of `text` (which may be NULL) that lives as long as the table and
 * its copies. Equal texts get the same copy. */
const char *ls_symbols_keep_string(LsSymbols *symbols, const char *text);

/* Likewise. Both append a copy, with its strings; `location` has its frames in `from`. */
void ls_symbols_add_module(LsSymbols *symbols, LsModule module);
void ls_symbols_add_location(LsSymbols *symbols, const LsSymbols *from, LsLocation location);

static inline const LsLocation *ls_symbols_location(const LsSymbols *symbols, guint32 location)
{
    return &g_array_index(symbols->locations, LsLocation, location);
}

static inline const LsFrame *ls_symbols_frame(const LsSymbols *symbols, guint32 frame)
{
    return &g_array_index(symbols->frames, LsFrame, frame);
}

/* Blocks whose allocation was not recorded have a stack of one location, with LS_NO_MODULE and this offset.
 * It stands for all of one `kind` whose size is up to `size`. */
static inline guint64 ls_unrecorded_offset(guint64 size, guint16 kind)
{
    return G_GUINT64_CONSTANT(1) << 63 | size << 16 | kind;
}

/* That size, or 0 for a frame of code. */
guint64 ls_frame_unrecorded_size(const LsSymbols *symbols, const LsFrame *frame);

/* Whether any module is not the system's. */
gboolean ls_symbols_have_own_code(const LsSymbols *symbols);

/* libglib or libgobject. `module` may be NULL. */
gboolean ls_module_is_glib(const LsModule *module);

/* NULL for generated code. */
const LsModule *ls_frame_module(const LsSymbols *symbols, const LsFrame *frame);

gboolean ls_frame_is_inlined(const LsSymbols *symbols, const LsFrame *frame);

/* "module+0xoffset". */
char *ls_module_label(const LsModule *module, guint64 offset);

/* The function's name, or else "module+0xoffset". */
char *ls_frame_label(const LsSymbols *symbols, const LsFrame *frame);
