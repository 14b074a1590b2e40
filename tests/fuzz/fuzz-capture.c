/* The capture reader, past its compression, and every report of what it accepts.
 *
 * The first byte chooses a sample's body, and the rest is patches to it: two bytes of offset, a length and
 * that many bytes. With any other first byte, the rest is a whole body, of the current format or of format 1.
 */
#include "snapshot/capture-format.h"
#include "support/capture-bytes.h"
#include "support/made-up.h"

enum { PATCH_HEAD = 3, LONGEST_PATCH = 8, KEPT_ROWS = 11 };

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

/* Long tables are cut, or they would take most of the patches. */
static GByteArray *make_body(LsProfile profile)
{
    g_autoptr(LsSnapshot) snapshot = made_up_sample(profile);
    if (profile == LS_PROFILE_MEMORY)
        made_up_explain_sample(snapshot);
    LsProcess *process = g_ptr_array_index(snapshot->processes, 0);
    GArray *tables[] = {process->timeline, process->cohorts, process->map};
    for (gsize i = 0; i < G_N_ELEMENTS(tables); i++)
        g_array_set_size(tables[i], MIN(tables[i]->len, KEPT_ROWS));
    if (process->checks->len)
        g_ptr_array_remove_range(process->checks, 0, process->checks->len - 1);
    g_autoptr(GByteArray) capture = capture_to_bytes(snapshot);
    return capture_unpack(capture);
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    static GByteArray *samples[LS_N_PROFILES];
    if (size == 0)
        return 0;
    guint choice = data[0] % (LS_N_PROFILES + 2);
    if (choice >= LS_N_PROFILES) {
        capture_exercise(choice == LS_N_PROFILES ? LS_CAPTURE_VERSION : 1, data + 1, size - 1);
        return 0;
    }
    if (!samples[choice])
        samples[choice] = make_body(choice);
    gsize body_size = samples[choice]->len;
    g_autofree guint8 *body = g_memdup2(samples[choice]->data, body_size);
    for (size_t at = 1; at + PATCH_HEAD < size;) {
        gsize offset = (data[at] | data[at + 1] << 8) % body_size;
        gsize length = MIN(1U + data[at + 2] % LONGEST_PATCH, size - at - PATCH_HEAD);
        memcpy(body + offset, data + at + PATCH_HEAD, MIN(length, body_size - offset));
        at += PATCH_HEAD + length;
    }
    capture_exercise(LS_CAPTURE_VERSION, body, body_size);
    return 0;
}
