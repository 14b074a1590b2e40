#include "support/capture-bytes.h"

#include "analysis/leak-tree.h"
#include "report/diff-text.h"
#include "snapshot/capture-format.h"
#include "snapshot/capture.h"

#include <zstd.h>

GByteArray *capture_to_bytes(const LsSnapshot *snapshot)
{
    char *data = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&data, &size);
    g_assert_true(ls_capture_write(snapshot, stream, NULL));
    fclose(stream);
    return g_byte_array_new_take((guint8 *)data, size);
}

LsSnapshot *capture_from_bytes(const guint8 *data, gsize size, GError **error)
{
    FILE *stream = fmemopen((void *)data, size, "r");
    g_assert_nonnull(stream);
    LsSnapshot *snapshot = ls_capture_read(stream, error);
    fclose(stream);
    return snapshot;
}

GByteArray *capture_unpack(const GByteArray *capture)
{
    const LsCaptureHeader *header = (const LsCaptureHeader *)capture->data;
    GByteArray *body = g_byte_array_set_size(g_byte_array_new(), header->unpacked_size);
    size_t size = ZSTD_decompress(body->data, body->len, header + 1, capture->len - sizeof *header);
    g_assert_cmpuint(size, ==, body->len);
    return body;
}

GByteArray *capture_pack(guint32 version, const guint8 *body, gsize size)
{
    LsCaptureHeader header = {LS_CAPTURE_MAGIC, version, 0, size};
    GByteArray *capture = g_byte_array_append(g_byte_array_new(), (const guint8 *)&header, sizeof header);
    g_byte_array_set_size(capture, sizeof header + ZSTD_compressBound(size));
    size_t packed = ZSTD_compress(capture->data + sizeof header, capture->len - sizeof header, body, size, 1);
    return g_byte_array_set_size(capture, sizeof header + packed);
}

char *report_to_text(const LsSnapshot *snapshot, LsFormat format)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    g_assert_true(ls_report_write(snapshot, format, stream, NULL));
    fclose(stream);
    g_assert_true(g_utf8_validate_len(text, size, NULL));
    return text;
}

static void exercise_leaks(const LsSnapshot *snapshot)
{
    const LsProcess *process = g_ptr_array_index(snapshot->processes, 0);
    const LsCheck *check = ls_process_last_check(process);
    if (!check || !check->leaks->len)
        return;
    g_autoptr(LsFunctions) functions = ls_functions_new(snapshot->symbols, NULL);
    g_autoptr(LsCallRow) root = ls_leak_tree_new(functions, process, check, LS_VERDICT_LOST, "a");
    for (LsCallRow *row = root; row->has_children;)
        row = g_ptr_array_index(ls_call_row_children(row), 0);
    g_free(ls_report_leak_text(snapshot, process, &g_array_index(check->leaks, LsLeak, 0)));
}

static void exercise_diff(LsSnapshot *snapshot)
{
    g_autoptr(LsDiff) diff = ls_diff_new(snapshot, snapshot, NULL);
    if (!diff)
        return;
    g_assert_false(ls_diff_is_worse(diff));
    FILE *nowhere = fopen("/dev/null", "we");
    g_assert_true(ls_diff_write_text(diff, nowhere, NULL));
    fclose(nowhere);
}

gboolean capture_exercise(guint32 version, const guint8 *body, gsize size)
{
    g_autoptr(GByteArray) capture = capture_pack(version, body, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(LsSnapshot) snapshot = capture_from_bytes(capture->data, capture->len, &error);
    g_assert_true((snapshot == NULL) == (error != NULL));
    if (!snapshot)
        return FALSE;
    for (LsFormat format = 0; format < LS_N_FORMATS; format++) {
        if (ls_format_check_profile(format, snapshot->profile, NULL))
            g_free(report_to_text(snapshot, format));
    }
    exercise_leaks(snapshot);
    exercise_diff(snapshot);
    return TRUE;
}
