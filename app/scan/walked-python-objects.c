#include "scan/walked-python-objects.h"

#include "process/module-exports.h"
#include "scan/immortals.h"

enum { MOST_REFERENCES = 1 << 22, HAS_GC = 1 << 14, LARGEST_BASE = 1024 };

/* The sizes of PyUnicodeObject. */
enum { STR_BEFORE_3_12 = 80, STR_SINCE_3_12 = 64 };

/* None of these is ever given more memory than its type says, and a subclass has a type of its own. Floats
 * are left out: any small struct that begins with a count and a pointer to their type could pass for one. */
static const struct {
    const char *symbol;
    LsPythonKind kind;
} known_types[] = {
    {"PyUnicode_Type", LS_PYTHON_STR},
    {"PyLong_Type", LS_PYTHON_INT},
    {"PyTuple_Type", LS_PYTHON_TUPLE},
    {"PyDict_Type"},
    {"PyList_Type"},
    {"PyBytes_Type"},
    {"PyCode_Type"},
    {"PyFunction_Type"},
    {"PyCFunction_Type"},
    {"PyMethod_Type"},
    {"PyClassMethod_Type"},
    {"PyStaticMethod_Type"},
    {"PyCell_Type"},
    {"PySet_Type"},
};

G_STATIC_ASSERT(G_N_ELEMENTS(known_types) <= LS_PYTHON_MOST_TYPES);

/* How PyTypeObject begins, in a build with the global lock. */
typedef struct {
    guint64 references, type, size, name, base_size, item_size;
    guint64 slots[15];
    guint64 flags;
} TypeObject;

static void read_types(LsPython *python, const LsExports *exports)
{
    guint64 metatype = ls_exports_find(exports, "PyType_Type");
    for (gsize i = 0; metatype && i < G_N_ELEMENTS(known_types); i++) {
        TypeObject type;
        guint64 address = ls_exports_find(exports, known_types[i].symbol);
        if (!ls_image_read(python->image, address, &type, sizeof type) && type.type == metatype &&
            type.base_size - 1 < LARGEST_BASE && type.item_size <= sizeof(guint64))
            python->types[python->n_types++] =
                (LsPythonType){address, type.base_size, type.item_size,
                               type.flags & HAS_GC ? LS_PYTHON_GC_HEADER : 0, known_types[i].kind};
    }
}

gboolean ls_python_open(LsPython *python, const LsImage *image, const LsAreas *areas)
{
    for (guint i = 0; i < areas->modules->len; i++) {
        LsExports exports;
        if (!ls_exports_open(&exports, image, &g_array_index(areas->modules, LsMappedModule, i)) ||
            !ls_exports_find(&exports, "Py_Initialize"))
            continue;
        *python = (LsPython){image, areas->mappings, ls_exports_find_range(&exports, "_PyRuntime")};
        read_types(python, &exports);
        const LsPythonType *str = python->types;
        python->is_before_3_12 = str->base_size == STR_BEFORE_3_12;
        return str->kind == LS_PYTHON_STR && (python->is_before_3_12 || str->base_size == STR_SINCE_3_12);
    }
    return FALSE;
}

const LsPythonType *ls_python_find_type(const LsPython *python, guint64 address)
{
    for (guint i = 0; i < python->n_types; i++) {
        if (python->types[i].address == address)
            return &python->types[i];
    }
    return NULL;
}

/* A compact string has its characters after its header, which is shorter if they are ASCII. */
static LsPythonExtent measure_str(const LsPython *python, const LsPythonType *type, const guint64 *object)
{
    const guint state_field = 4, compact = 1 << 5, ascii = 1 << 6;
    guint state = object[state_field], width = state >> 2 & 7;
    guint64 header = !(state & ascii) ? type->base_size - sizeof(guint64) : python->is_before_3_12 ? 48 : 40;
    if (!(state & compact) || object[2] > G_MAXUINT32)
        return (LsPythonExtent){0};
    return (LsPythonExtent){header + (object[2] + 1) * width, state_field};
}

/* Only one of one or two digits, of 30 bits each. An address may be a digit, so their word counts whole. */
static LsPythonExtent measure_int(const LsPython *python, const LsPythonType *type, const guint64 *object)
{
    guint64 n_digits = python->is_before_3_12 ? MIN(object[2], -object[2]) : object[2] >> 3;
    guint32 last_digit = n_digits == 1 ? object[3] : n_digits == 2 ? object[3] >> 32 : 0;
    return (LsPythonExtent){last_digit && last_digit >> 30 == 0 ? type->base_size + sizeof *object : 0};
}

LsPythonExtent ls_python_measure(const LsPython *python, const guint64 words[LS_PYTHON_HEAD_WORDS])
{
    for (guint offset = 0; offset <= LS_PYTHON_GC_HEADER; offset += LS_PYTHON_GC_HEADER) {
        const guint64 *object = words + offset / sizeof *words;
        const LsPythonType *type = ls_python_find_type(python, object[1]);
        gboolean is_live = object[0] - 1 < MOST_REFERENCES || ls_may_be_immortal(object[0]);
        if (!type || type->offset != offset || !is_live)
            continue;
        if (type->kind == LS_PYTHON_STR && !offset)
            return measure_str(python, type, object);
        if (type->kind == LS_PYTHON_INT && !offset)
            return measure_int(python, type, object);
        if (!type->item_size || object[2] - 1 < G_MAXUINT32)
            return (LsPythonExtent){offset + type->base_size + object[2] * type->item_size};
    }
    return (LsPythonExtent){0};
}
