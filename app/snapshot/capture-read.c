/* Reads a capture, and trusts nothing in it. After the first failure every read does nothing. */
#include "snapshot/capture.h"

#include "base/error.h"
#include "base/text-safe.h"
#include "snapshot/capture-format.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <zstd.h>

enum { BUFFER_SIZE = 128 * 1024, GROWTH_STEP = 4 * 1024 * 1024, PROCESSES_IN_RUN = 3 };

typedef struct {
    FILE *stream;
    GError *error;
    guint64 left; /* unpacked bytes that the header promises and that are not yet read */
    LsStringSource strings;
    ZSTD_DCtx *unpacker;
    ZSTD_inBuffer in;
    gboolean at_end; /* of the zstd frame, whose checksum has then been verified */
    guint8 packed[BUFFER_SIZE];
} Reader;

static void refuse(Reader *reader, const char *message)
{
    if (!reader->error)
        g_set_error_literal(&reader->error, LS_ERROR, LS_ERROR_INVALID_INPUT, message);
}

static void refuse_damaged(Reader *reader, const char *where)
{
    g_autofree char *message =
        g_strdup_printf(_("The capture is damaged (%s). Copy it again, or record a new one."), where);
    refuse(reader, message);
}

static void refuse_short(Reader *reader)
{
    if (ferror(reader->stream) && !reader->error)
        g_set_error(&reader->error, LS_ERROR, LS_ERROR_FAILED, "%s.", g_strerror(errno));
    refuse(reader, _("The capture is cut short. Copy it again, or record a new one."));
}

/* Fills `out`, unless the frame ends or something fails. */
static void unpack(Reader *reader, ZSTD_outBuffer *out)
{
    while (out->pos < out->size && !reader->at_end && !reader->error) {
        size_t result = ZSTD_decompressStream(reader->unpacker, out, &reader->in);
        reader->at_end = result == 0;
        if (ZSTD_isError(result)) {
            refuse_damaged(reader, ZSTD_getErrorName(result));
        } else if (!reader->at_end && out->pos < out->size && reader->in.pos == reader->in.size) {
            reader->in =
                (ZSTD_inBuffer){reader->packed, fread(reader->packed, 1, BUFFER_SIZE, reader->stream), 0};
            if (!reader->in.size)
                refuse_short(reader);
        }
    }
}

static gboolean get(Reader *reader, gpointer into, gsize size)
{
    ZSTD_outBuffer out = {into, MIN(size, reader->left), 0};
    unpack(reader, &out);
    reader->left -= out.pos;
    if (out.pos < size)
        refuse_damaged(reader, "length");
    return !reader->error;
}

static guint get_count(Reader *reader, gsize record_size)
{
    guint64 count = 0;
    if (get(reader, &count, sizeof count) && count > reader->left / record_size)
        refuse_damaged(reader, "length");
    return reader->error ? 0 : (guint)count;
}

/* The table grows as its records arrive, so a false count costs nothing. */
static void get_table(Reader *reader, GArray *table)
{
    gsize record_size = g_array_get_element_size(table);
    guint count = get_count(reader, record_size);
    g_array_set_size(table, 0);
    while (table->len < count && !reader->error) {
        guint done = table->len;
        guint more = MIN(count - done, GROWTH_STEP / record_size);
        g_array_set_size(table, done + more);
        get(reader, table->data + done * record_size, more * record_size);
    }
}

static void get_stacks(Reader *reader, GArray *stacks)
{
    get_table(reader, stacks);
    for (LsStackId id = 0; id < stacks->len; id++) {
        LsStackNode *node = &g_array_index(stacks, LsStackNode, id);
        node->parent = id - node->parent;
    }
}

static void get_sites(Reader *reader, GArray *sites)
{
    get_table(reader, sites);
    for (guint i = 1; i < sites->len; i++)
        g_array_index(sites, LsSite, i).stack += g_array_index(sites, LsSite, i - 1).stack;
}

static void get_symbols(Reader *reader, LsSymbols *symbols)
{
    get_table(reader, symbols->locations);
    LsFrameRecord record = {0};
    for (guint left = get_count(reader, sizeof record); left && get(reader, &record, sizeof record); left--) {
        LsFrame frame = {ls_string_source_keep(&reader->strings, record.function, symbols),
                         ls_string_source_keep(&reader->strings, record.symbol, symbols),
                         ls_string_source_keep(&reader->strings, record.file, symbols), record.line,
                         record.location};
        g_array_append_val(symbols->frames, frame);
    }
}

static void get_leaks(Reader *reader, GArray *leaks)
{
    LsLeakRecord record = {0};
    for (guint left = get_count(reader, sizeof record); left && get(reader, &record, sizeof record); left--) {
        LsLeak leak = {
            .verdict = record.verdict,
            .stack = record.stack,
            .call = record.call,
            .amount = record.amount,
            .indirect = record.indirect,
            .fresh = record.fresh,
            .suppression = ls_string_source_copy(&reader->strings, record.suppression),
            .blocks = g_array_new(FALSE, FALSE, sizeof(LsListedBlock)),
        };
        get_table(reader, leak.blocks);
        g_array_append_val(leaks, leak);
    }
}

static LsProcess *get_process(Reader *reader, GVariant *description)
{
    LsProcess *process = ls_capture_restore_process(description, &reader->strings);
    get(reader, process->size_classes, sizeof process->size_classes);
    get_stacks(reader, process->stacks);
    get_table(reader, process->threads);
    get_sites(reader, process->sites);
    get_sites(reader, process->mapping_sites);
    get_table(reader, process->accesses);
    get_table(reader, process->timeline);
    get_table(reader, process->check_marks);
    get_table(reader, process->cohorts);
    get_table(reader, process->map);
    for (guint i = 0; i < process->checks->len; i++)
        get_leaks(reader, ((LsCheck *)g_ptr_array_index(process->checks, i))->leaks);
    return process;
}

static void get_header(Reader *reader)
{
    LsCaptureHeader header = {0};
    size_t length = fread(&header, 1, sizeof header, reader->stream);
    g_autofree char *message = NULL;
    if (memcmp(header.magic, LS_CAPTURE_MAGIC, MIN(length, sizeof header.magic)) != 0) {
        refuse(reader,
               _("This is not a Leakscope capture. “leakscope-cli run --output” and the window’s Save "
                 "make one."));
    } else if (length < sizeof header) {
        refuse_short(reader);
    } else if (header.version > LS_CAPTURE_VERSION) {
        message =
            g_strdup_printf(_("The capture has format %u, and this Leakscope reads format %u. Open it with a "
                              "newer Leakscope."),
                            header.version, LS_CAPTURE_VERSION);
        refuse(reader, message);
    } else if (header.version != LS_CAPTURE_VERSION || header.reserved) {
        refuse_damaged(reader, "header");
    } else if (header.unpacked_size > LS_CAPTURE_LIMIT) {
        g_autofree char *size = ls_format_size(header.unpacked_size),
                        *limit = ls_format_size(LS_CAPTURE_LIMIT);
        message =
            g_strdup_printf(_("The capture would unpack to %s, and the limit is %s. Record fewer processes, "
                              "or use a lower --max-depth."),
                            size, limit);
        refuse(reader, message);
    }
    reader->left = header.unpacked_size;
}

static void get_end(Reader *reader)
{
    guint8 extra = 0;
    ZSTD_outBuffer out = {&extra, sizeof extra, 0};
    unpack(reader, &out);
    if (out.pos || reader->left)
        refuse_damaged(reader, "length");
}

static LsSnapshot *get_snapshot(Reader *reader)
{
    g_autoptr(GArray) bytes = g_array_new(FALSE, FALSE, 1);
    get_table(reader, bytes);
    if (reader->error)
        return NULL;
    g_autoptr(GVariant) description = g_variant_ref_sink(g_variant_new_from_data(
        G_VARIANT_TYPE(LS_VARIANT_DESCRIPTION), bytes->data, bytes->len, FALSE, NULL, NULL));
    g_autoptr(GVariant) strings = g_variant_get_child_value(description, 0);
    g_autoptr(GVariant) run = g_variant_get_child_value(description, 1);
    g_autoptr(GVariant) processes = g_variant_get_child_value(run, PROCESSES_IN_RUN);
    gsize n_strings = 0;
    g_autofree const char **list = g_variant_get_bytestring_array(strings, &n_strings);
    g_autofree const char **kept = g_new0(const char *, n_strings);
    reader->strings = (LsStringSource){list, kept, n_strings, .budget = LS_CAPTURE_LIMIT - reader->left};

    LsSnapshot *snapshot = ls_capture_restore_run(run, &reader->strings);
    get_symbols(reader, snapshot->symbols);
    for (gsize i = 0; i < g_variant_n_children(processes) && !reader->error && !reader->strings.damaged;
         i++) {
        g_autoptr(GVariant) process = g_variant_get_child_value(processes, i);
        g_ptr_array_add(snapshot->processes, get_process(reader, process));
    }
    if (reader->strings.damaged)
        refuse_damaged(reader, "description");
    return snapshot;
}

LsSnapshot *ls_capture_read(FILE *stream, GError **error)
{
    g_autofree Reader *reader = g_new0(Reader, 1);
    reader->stream = stream;
    reader->unpacker = ZSTD_createDCtx();
    get_header(reader);
    g_autoptr(LsSnapshot) snapshot = get_snapshot(reader);
    get_end(reader);
    ZSTD_freeDCtx(reader->unpacker);

    const char *fault = reader->error ? NULL : ls_snapshot_find_fault(snapshot);
    if (fault)
        refuse_damaged(reader, fault);
    if (reader->error) {
        g_propagate_error(error, reader->error);
        return NULL;
    }
    return g_steal_pointer(&snapshot);
}

LsSnapshot *ls_capture_load(const char *path, GError **error)
{
    LsSnapshot *snapshot = NULL;
    FILE *stream = fopen(path, "rbe");
    if (stream) {
        snapshot = ls_capture_read(stream, error);
        fclose(stream);
    } else {
        g_set_error(error, LS_ERROR, LS_ERROR_FAILED, "%s.", g_strerror(errno));
    }
    if (!snapshot) {
        g_autofree char *name = ls_text_safe(path);
        g_prefix_error(error, _("Cannot open “%s”: "), name);
    }
    return snapshot;
}

gboolean ls_capture_recognize(const char *path)
{
    FILE *stream = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : NULL;
    if (!stream)
        return FALSE;
    char magic[sizeof LS_CAPTURE_MAGIC - 1];
    gboolean found =
        fread(magic, sizeof magic, 1, stream) == 1 && memcmp(magic, LS_CAPTURE_MAGIC, sizeof magic) == 0;
    fclose(stream);
    return found;
}
