/* Writes a capture. The tables pass through one small buffer, since they can be most of our memory. */
#include "snapshot/capture.h"

#include "base/error.h"
#include "snapshot/capture-format.h"

#include <zstd.h>

enum { BUFFER_SIZE = 128 * 1024, JOB_SIZE = 1 << 20, COMPRESSION_LEVEL = 1 };

typedef struct {
    LsStringTable strings;
    guint64 size;      /* of all that was put */
    ZSTD_CCtx *packer; /* NULL in the first pass, which only measures and collects the strings */
    size_t failure;    /* a zstd error code, or 0 */
    FILE *stream;
    gsize used;
    guint8 plain[BUFFER_SIZE];
    guint8 packed[BUFFER_SIZE];
} Writer;

static void pack(Writer *writer, ZSTD_EndDirective directive)
{
    ZSTD_inBuffer in = {writer->plain, writer->used, 0};
    size_t pending = 1;
    while (!writer->failure && !ferror(writer->stream) &&
           (directive == ZSTD_e_end ? pending > 0 : in.pos < in.size)) {
        ZSTD_outBuffer out = {writer->packed, sizeof writer->packed, 0};
        pending = ZSTD_compressStream2(writer->packer, &out, &in, directive);
        writer->failure = ZSTD_isError(pending) ? pending : 0;
        fwrite(out.dst, 1, out.pos, writer->stream);
    }
    writer->used = 0;
}

static void put_across_buffers(Writer *writer, const guint8 *data, gsize size)
{
    while (size) {
        gsize part = MIN(size, BUFFER_SIZE - writer->used);
        memcpy(writer->plain + writer->used, data, part);
        writer->used += part;
        data += part;
        size -= part;
        if (writer->used == BUFFER_SIZE)
            pack(writer, ZSTD_e_continue);
    }
}

static inline void put(Writer *writer, gconstpointer data, gsize size)
{
    writer->size += size;
    if (!writer->packer || !size)
        return;
    if (writer->used + size >= BUFFER_SIZE) {
        put_across_buffers(writer, data, size);
        return;
    }
    memcpy(writer->plain + writer->used, data, size);
    writer->used += size;
}

static void put_count(Writer *writer, guint64 count)
{
    put(writer, &count, sizeof count);
}

static void put_table(Writer *writer, GArray *table)
{
    put_count(writer, table ? table->len : 0);
    if (table)
        put(writer, table->data, (gsize)table->len * g_array_get_element_size(table));
}

/* Starts a table whose records are put one by one. FALSE in the first pass, which need not look at them. */
static gboolean begin_table(Writer *writer, GArray *table)
{
    if (writer->packer)
        put_count(writer, table->len);
    else
        put_table(writer, table);
    return writer->packer != NULL;
}

/* Stacks and sites hold differences, which repeat, and so pack small and fast. */
static void put_stacks(Writer *writer, GArray *stacks)
{
    if (!begin_table(writer, stacks))
        return;
    for (LsStackId id = 0; id < stacks->len; id++) {
        LsStackNode node = g_array_index(stacks, LsStackNode, id);
        node.parent = id - node.parent;
        put(writer, &node, sizeof node);
    }
}

static void put_sites(Writer *writer, GArray *sites)
{
    if (!begin_table(writer, sites))
        return;
    for (guint i = 0; i < sites->len; i++) {
        LsSite site = g_array_index(sites, LsSite, i);
        site.stack -= i ? g_array_index(sites, LsSite, i - 1).stack : 0;
        site.traits = 0;
        site.peak_number = 0;
        put(writer, &site, sizeof site);
    }
}

/* Padding may hold anything that was once in our memory. */
#define ZERO_PADDING_AFTER(record, field)                                                                    \
    memset((char *)&(record).field + sizeof(record).field, 0, sizeof(guint32))

static void put_timeline(Writer *writer, GArray *timeline)
{
    if (!begin_table(writer, timeline))
        return;
    for (guint i = 0; i < timeline->len; i++) {
        LsTimelinePoint point = g_array_index(timeline, LsTimelinePoint, i);
        for (guint j = 0; j < LS_TIMELINE_TOP; j++)
            ZERO_PADDING_AFTER(point.top[j], stack);
        put(writer, &point, sizeof point);
    }
}

static void put_symbols(Writer *writer, const LsSymbols *symbols)
{
    put_count(writer, symbols->locations->len);
    for (guint i = 0; i < symbols->locations->len; i++) {
        LsLocation location = *ls_symbols_location(symbols, i);
        ZERO_PADDING_AFTER(location, n_frames);
        put(writer, &location, sizeof location);
    }
    put_count(writer, symbols->frames->len);
    for (guint i = 0; i < symbols->frames->len; i++) {
        const LsFrame *frame = ls_symbols_frame(symbols, i);
        LsFrameRecord record = {.line = frame->line, .location = frame->location};
        record.function = ls_string_table_number(&writer->strings, frame->function);
        record.symbol = ls_string_table_number(&writer->strings, frame->symbol);
        record.file = ls_string_table_number(&writer->strings, frame->file);
        put(writer, &record, sizeof record);
    }
}

static void put_leaks(Writer *writer, const GArray *leaks)
{
    put_count(writer, leaks->len);
    for (guint i = 0; i < leaks->len; i++) {
        const LsLeak *leak = &g_array_index(leaks, LsLeak, i);
        guint32 suppression = ls_string_table_number(&writer->strings, leak->suppression);
        LsLeakRecord record = {leak->verdict, leak->stack,    leak->call, suppression,
                               leak->amount,  leak->indirect, leak->fresh};
        put(writer, &record, sizeof record);
        put_table(writer, leak->blocks);
    }
}

static void put_tables(Writer *writer, const LsSnapshot *snapshot)
{
    put_symbols(writer, snapshot->symbols);
    for (guint i = 0; i < snapshot->processes->len; i++) {
        const LsProcess *process = g_ptr_array_index(snapshot->processes, i);
        put(writer, process->size_classes, sizeof process->size_classes);
        put_stacks(writer, process->stacks);
        put_table(writer, process->threads);
        put_sites(writer, process->sites);
        put_sites(writer, process->mapping_sites);
        put_table(writer, process->accesses);
        put_timeline(writer, process->timeline);
        put_table(writer, process->check_marks);
        put_table(writer, process->cohorts);
        put_table(writer, process->map);
        for (guint j = 0; j < process->checks->len; j++)
            put_leaks(writer, ((const LsCheck *)g_ptr_array_index(process->checks, j))->leaks);
    }
}

gboolean ls_capture_write(const LsSnapshot *snapshot, FILE *stream, GError **error)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) strings = g_ptr_array_new();
    g_autofree Writer *writer = g_new0(Writer, 1);
    writer->strings = (LsStringTable){numbers, strings};
    writer->stream = stream;

    put_tables(writer, snapshot);
    GVariant *run = ls_capture_describe(snapshot, &writer->strings);
    g_autoptr(GVariant) description = g_variant_ref_sink(g_variant_new(
        "(@aay@*)", g_variant_new_bytestring_array((const char *const *)strings->pdata, strings->len), run));
    gsize description_size = g_variant_get_size(description);

    LsCaptureHeader header = {LS_CAPTURE_MAGIC, LS_CAPTURE_VERSION, 0,
                              sizeof(guint64) + description_size + writer->size};
    fwrite(&header, sizeof header, 1, stream);
    writer->packer = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(writer->packer, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(writer->packer, ZSTD_c_checksumFlag, 1);
    if (writer->size > 8UL * JOB_SIZE) {
        ZSTD_CCtx_setParameter(writer->packer, ZSTD_c_nbWorkers, 2);
        ZSTD_CCtx_setParameter(writer->packer, ZSTD_c_jobSize, JOB_SIZE);
    }
    put_count(writer, description_size);
    put(writer, g_variant_get_data(description), description_size);
    put_tables(writer, snapshot);
    pack(writer, ZSTD_e_end);
    ZSTD_freeCCtx(writer->packer);

    if (writer->failure) {
        g_set_error(error, LS_ERROR, LS_ERROR_FAILED, "%s.", ZSTD_getErrorName(writer->failure));
        return FALSE;
    }
    return ls_output_flush(stream, error);
}

static gboolean write_capture(FILE *stream, gconstpointer snapshot, GError **error)
{
    return ls_capture_write(snapshot, stream, error);
}

gboolean ls_capture_save(const LsSnapshot *snapshot, const char *path, GError **error)
{
    return ls_output_save(path, write_capture, snapshot, error);
}
