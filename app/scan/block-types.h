/* The types of a graph's blocks. app/types/ fills them in, before the marking. */
#pragma once

#include "symbols/types.h"

typedef enum {
    LS_SHAPE_UNKNOWN,
    LS_SHAPE_STRING,
    LS_SHAPE_ARRAY,  /* or a lone number or pointer */
    LS_SHAPE_NODE,   /* of a container of the standard library */
    LS_SHAPE_STRUCT, /* from here on, objects. This one is of C, C++ or Rust. */
    LS_SHAPE_GOBJECT,
    LS_SHAPE_PYTHON,
} LsShape;

/* Blocks of one type may have several of these, which then have the same `name` pointer. */
typedef struct {
    const char *name;     /* NULL if unknown */
    const LsType *layout; /* of the object, or of an array's element; or NULL */
    guint32 offset;       /* of that in the block */
    guint32 references;   /* 0 if unknown */
    guint32 count_offset; /* in the block, of the count of references */
    guint8 count_width;   /* bytes; 0 if it has no count */
    guint8 shape;         /* LsShape */
    guint8 evidence;      /* private to app/types/ */
    guint8 is_window;     /* a GtkWindow, or of a class derived from that */
} LsBlockType;

typedef enum {
    LS_ROLE_SOURCE,   /* a timeout or the like, which the main loop holds */
    LS_ROLE_HANDLER,  /* of a signal of `instance` */
    LS_ROLE_TOPLEVEL, /* a window that GTK holds until it is destroyed */
} LsRoleKind;

/* What one of GLib's well-known holders is. */
typedef struct {
    LsRoleKind kind;
    guint32 instance;   /* a block */
    const char *words;  /* translated */
    gboolean is_hidden; /* of a toplevel */
} LsRole;

typedef struct {
    guint16 *numbers; /* of each block: its place in `table` */
    GArray *table;    /* LsBlockType */
    GStringChunk *names;
    GHashTable *roles; /* block -> LsRole */
} LsBlockTypes;
