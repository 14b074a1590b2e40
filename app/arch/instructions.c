#include "arch/instructions.h"

#include "arch/abi.h"

typedef struct {
    csh handle;
    cs_insn *instruction;
} Decoder;

static void free_decoder(gpointer data)
{
    Decoder *decoder = data;
    cs_free(decoder->instruction, 1);
    cs_close(&decoder->handle);
    g_free(decoder);
}

static Decoder *get_decoder(void)
{
    static GPrivate key = G_PRIVATE_INIT(free_decoder);
    static GMutex lock;
    Decoder *decoder = g_private_get(&key);
    if (decoder)
        return decoder;
    /* Capstone 4 fills global tables, without a lock, when it first opens and when it first decodes. */
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    decoder = g_new(Decoder, 1);
    if (cs_open(LS_CAPSTONE_MACHINE, &decoder->handle) != CS_ERR_OK)
        g_error("Capstone cannot decode this processor's instructions");
    cs_option(decoder->handle, CS_OPT_DETAIL, CS_OPT_ON);
    decoder->instruction = cs_malloc(decoder->handle);
    g_private_set(&key, decoder);
    static const guint8 nop[] = {LS_NO_OPERATION};
    cs_disasm_iter(decoder->handle, &(const guint8 *){nop}, &(gsize){sizeof nop}, &(guint64){0},
                   decoder->instruction);
    return decoder;
}

csh ls_decoder_get(void)
{
    return get_decoder()->handle;
}

const cs_insn *ls_instruction_decode(const guint8 *code, gsize size, guint64 address)
{
    Decoder *decoder = get_decoder();
    gboolean is_known = cs_disasm_iter(decoder->handle, &code, &size, &address, decoder->instruction);
    return is_known ? decoder->instruction : NULL;
}
