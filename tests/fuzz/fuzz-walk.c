/* The walk of glibc's heap, and the check that follows it, on a real process's image with words replaced.
 *
 * The input is patches of PATCH_BYTES each. Three bytes choose a word that a walk of the sound heap reads,
 * and one how the other eight change it. */
#include "process/heap-walk.h"
#include "record/walked-check.h"
#include "sample-core.h"
#include "snapshot/capture-format.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

enum { PATCH_BYTES = 12, MOST_PATCHES = 16 };

typedef struct {
    guint64 address, value;
} Word;

static LsImage *core;
static const LsImageClass *core_class;
static GArray *words; /* Word: those that the sound walk read, and are not 0 */
static gboolean is_learning;
static Word patches[MOST_PATCHES];
static guint n_patches;

static gsize read_patched(const LsImage *image, guint64 address, gpointer buffer, gsize size)
{
    gsize unreadable = core_class->read(image, address, buffer, size);
    for (gsize at = 0; is_learning && address % 8 == 0 && at + 8 <= size; at += 8) {
        Word word = {address + at};
        memcpy(&word.value, (char *)buffer + at, sizeof word.value);
        if (word.value)
            g_array_append_val(words, word);
    }
    for (guint i = 0; i < n_patches; i++) {
        if (size >= 8 && patches[i].address - address <= size - 8)
            memcpy((char *)buffer + (patches[i].address - address), &patches[i].value, 8);
    }
    return unreadable;
}

static void keep_image(LsImage *image)
{
}

static void prepare(void)
{
    static LsImageClass class;
    g_autoptr(GBytes) bytes = sample_core_make();
    core = sample_core_open(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    core_class = core->class;
    class = *core_class;
    class.read = read_patched;
    class.free = keep_image;
    core->class = &class;
    words = g_array_new(FALSE, FALSE, sizeof(Word));
    is_learning = TRUE;
    g_autoptr(LsHeapWalk) walk = ls_heap_walk(core, NULL);
    is_learning = FALSE;
    g_assert_true(walk && walk->blocks->len > 50 && walk->heaps->len > 1 && !walk->lacks_mapped_chunks);
}

static Word read_patch(const guint8 *data)
{
    guint64 operand;
    memcpy(&operand, data + 4, sizeof operand);
    Word word = g_array_index(words, Word, (data[0] | data[1] << 8 | data[2] << 16) % words->len);
    Word other = g_array_index(words, Word, operand % words->len);
    const guint64 values[] = {
        operand,     (guint16)operand, word.value + (gint8)operand * 8L,  word.value ^ 1UL << operand % 64,
        other.value, other.address,    other.address ^ word.address >> 12};
    return (Word){word.address + (data[3] & 0x80 ? 8 : 0), values[data[3] % G_N_ELEMENTS(values)]};
}

static void assert_order(const LsHeapWalk *walk)
{
    guint64 end = 0;
    for (guint i = 0; i < walk->blocks->len; i++) {
        LsWalkedBlock block = g_array_index(walk->blocks, LsWalkedBlock, i);
        g_assert_true(block.address >= end && block.address % 16 == 0 && block.size);
        end = block.address + block.size;
        g_assert_cmphex(end >> LS_ADDRESS_BITS, ==, 0);
    }
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    if (!core)
        prepare();
    for (n_patches = 0; n_patches < MIN(size / PATCH_BYTES, MOST_PATCHES); n_patches++)
        patches[n_patches] = read_patch(data + (gsize)n_patches * PATCH_BYTES);
    g_autoptr(GError) error = NULL;
    g_autoptr(LsHeapWalk) walk = ls_heap_walk(core, &error);
    g_assert_true(!walk != !error);
    if (walk)
        assert_order(walk);
    /* The rest takes far longer. */
    if (walk && size % 32 == 0) {
        g_auto(LsWalkedCheck) job = ls_walked_check_begin(LS_TRIGGER_CORE);
        job.image = core;
        g_autoptr(LsSnapshot) snapshot =
            ls_walked_check_read(&job, NULL) ? ls_walked_check_finish(&job) : NULL;
        g_assert_true(!snapshot || !ls_snapshot_find_fault(snapshot));
    }
    return 0;
}
