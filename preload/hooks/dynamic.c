#include "hooks/dynamic.h"

#include "build-id.h"
#include "system.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

bool ls_module_find(uintptr_t address, LsLoadedModule *module)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    *module = (LsLoadedModule){
        .range = {(uintptr_t)found.dlfo_map_start, (uintptr_t)found.dlfo_map_end},
        .map = found.dlfo_link_map,
        .unwind_table = found.dlfo_eh_frame,
    };
    return true;
}

static const Elf64_Phdr *program_headers(const LsLoadedModule *module, size_t *count)
{
    *count = 0;
    /* Where an executable has holes between its segments, the loader gives the range of one segment. */
    LsLoadedModule program;
    if (module->map == _r_debug.r_map && ls_module_find(getauxval(AT_PHDR), &program) &&
        program.map == module->map) {
        *count = getauxval(AT_PHNUM);
        return (const Elf64_Phdr *)getauxval(AT_PHDR);
    }
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)ls_page_down(module->range.start);
    if (!ls_is_readable((uintptr_t)header) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) > LS_PAGE_SIZE)
        return NULL;
    *count = header->e_phnum;
    return (const Elf64_Phdr *)((const char *)header + header->e_phoff);
}

size_t ls_module_build_id(const LsLoadedModule *module, uint8_t *id, size_t capacity)
{
    size_t count;
    const Elf64_Phdr *segments = program_headers(module, &count);
    for (size_t i = 0; i < count; i++) {
        if (segments[i].p_type != PT_NOTE)
            continue;
        size_t length = 0;
        const uint8_t *found = ls_find_build_id((const uint8_t *)(module->map->l_addr + segments[i].p_vaddr),
                                                segments[i].p_memsz, segments[i].p_align, &length);
        if (found && length <= capacity) {
            memcpy(id, found, length);
            return length;
        }
    }
    return 0;
}

static uintptr_t dynamic_value(const struct link_map *map, Elf64_Sxword tag)
{
    for (const Elf64_Dyn *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    }
    return 0;
}

static void *dynamic_address(const struct link_map *map, Elf64_Sxword tag)
{
    /* The loader relocates these entries only where the section is writable. */
    uintptr_t address = dynamic_value(map, tag);
    return (void *)(address && address < map->l_addr ? address + map->l_addr : address);
}

typedef struct {
    uint32_t first, end;
} Indices;

/* The symbols that may have this name. */
static Indices find_candidates(const struct link_map *map, const char *name)
{
    const uint32_t *table = dynamic_address(map, DT_GNU_HASH);
    if (!table) {
        /* The older kind of table is rare, so it only gives the number of symbols. */
        table = dynamic_address(map, DT_HASH);
        return (Indices){1, table ? table[1] : 0};
    }
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;

    uint32_t n_buckets = table[0], first_hashed = table[1], bloom_words = table[2];
    const uint32_t *buckets = table + 4 + 2 * (size_t)bloom_words;
    const uint32_t *chain = buckets + n_buckets;
    uint32_t first = buckets[hash % n_buckets], last = first;
    if (!first)
        return (Indices){0};
    while (!(chain[last - first_hashed] & 1))
        last++;
    return (Indices){first, last + 1};
}

static Elf64_Sym *find_export(const struct link_map *map, const char *name)
{
    Elf64_Sym *symbols = dynamic_address(map, DT_SYMTAB), *found = NULL;
    const char *strings = dynamic_address(map, DT_STRTAB);
    const Elf64_Versym *versions = dynamic_address(map, DT_VERSYM), old_version = 0x8000;
    Indices candidates = find_candidates(map, name);
    for (uint32_t i = candidates.first; i < candidates.end; i++) {
        if (symbols[i].st_shndx != SHN_UNDEF && strcmp(strings + symbols[i].st_name, name) == 0 &&
            !(found && versions && versions[i] & old_version))
            found = &symbols[i];
    }
    return found;
}

void *ls_module_export(const LsLoadedModule *module, const char *name)
{
    const Elf64_Sym *symbol = find_export(module->map, name);
    return symbol ? (void *)(module->map->l_addr + symbol->st_value) : NULL;
}

LsRange ls_module_function(const LsLoadedModule *module, const char *name)
{
    const Elf64_Sym *symbol = find_export(module->map, name);
    if (!symbol || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
        return (LsRange){0};
    uintptr_t start = module->map->l_addr + symbol->st_value;
    return (LsRange){start, start + symbol->st_size};
}

const struct link_map *ls_module_find_provider(const struct link_map *map, const struct link_map *except,
                                               const char *name)
{
    while (map && (map == except || !find_export(map, name)))
        map = map->l_next;
    return map;
}

void *ls_module_default_version(const LsLoadedModule *module, const char *name, void *function)
{
    const Elf64_Sym *symbol =
        ls_range_contains(module->range, (uintptr_t)function) ? find_export(module->map, name) : NULL;
    return symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC
               ? (void *)(module->map->l_addr + symbol->st_value)
               : function;
}

/* Pages of a module that have one protection. */
typedef struct {
    LsRange pages;
    int protection;
} Region;

static Region find_region(const LsLoadedModule *module, uintptr_t address)
{
    size_t count;
    const Elf64_Phdr *segments = program_headers(module, &count);
    Region region = {0};
    for (size_t i = 0; i < count; i++) {
        uintptr_t start = module->map->l_addr + segments[i].p_vaddr;
        uintptr_t end = start + segments[i].p_memsz;
        if (segments[i].p_type == PT_GNU_RELRO && address >= start && address < ls_page_down(end))
            return (Region){{ls_page_down(start), ls_page_down(end)}, PROT_READ};
        if (segments[i].p_type != PT_LOAD || address < start || address >= end)
            continue;
        region =
            (Region){{ls_page_down(start), ls_page_up(end)},
                     PROT_READ | (segments[i].p_flags & PF_X
                                      ? PROT_EXEC | ls_code_protection(segments, count, module->map->l_addr)
                                      : 0)};
        /* A part of a writable segment may be RELRO. */
        if (segments[i].p_flags & PF_W)
            region = (Region){{ls_page_down(address), ls_page_down(address) + LS_PAGE_SIZE},
                              region.protection | PROT_WRITE};
    }
    return region;
}

static bool protect(Region region, int more)
{
    return region.pages.end &&
           ls_syscall(SYS_mprotect, region.pages.start, region.pages.end - region.pages.start,
                      region.protection | more) == 0;
}

static Region writable;
static bool is_batching;

static void restore_protection(void)
{
    protect(writable, 0);
    writable = (Region){0};
}

void ls_module_batch_edits(void (*edit)(void))
{
    is_batching = true;
    edit();
    is_batching = false;
    restore_protection();
}

bool ls_module_make_writable(const LsLoadedModule *module, uintptr_t address)
{
    if (ls_range_contains(writable.pages, address))
        return true;
    restore_protection();
    Region region = find_region(module, address);
    if (!protect(region, PROT_WRITE))
        return false;
    writable = region;
    return true;
}

static void overwrite(const LsLoadedModule *module, uintptr_t *word, uintptr_t value)
{
    if (ls_module_make_writable(module, (uintptr_t)word))
        *word = value;
    if (!is_batching)
        restore_protection();
}

void ls_module_redirect_export(const LsLoadedModule *module, const char *name, void *target)
{
    Elf64_Sym *symbol = find_export(module->map, name);
    /* The loader passes over a symbol whose value is 0. */
    if (symbol)
        overwrite(module, &symbol->st_value, target ? (uintptr_t)target - module->map->l_addr : 0);
}

typedef struct {
    const LsLoadedModule *provider;
    LsRange targets;
} Rebinding;

static void rebind(const LsLoadedModule *user, Elf64_Sxword table_tag, Elf64_Sxword size_tag,
                   const Rebinding *rebinding)
{
    const Elf64_Rela *relocations = dynamic_address(user->map, table_tag);
    const Elf64_Sym *symbols = dynamic_address(user->map, DT_SYMTAB);
    const char *strings = dynamic_address(user->map, DT_STRTAB);
    size_t count = dynamic_value(user->map, size_tag) / sizeof *relocations;
    /* The relocations that have no symbol come first, and are most. */
    size_t first = table_tag == DT_RELA ? dynamic_value(user->map, DT_RELACOUNT) : 0;
    for (size_t i = first; i < count; i++) {
        uintptr_t *reference = (uintptr_t *)(user->map->l_addr + relocations[i].r_offset);
        size_t symbol = ELF64_R_SYM(relocations[i].r_info);
        if (!symbol || (uintptr_t)reference % sizeof *reference != 0 ||
            !ls_range_contains(rebinding->provider->range, *reference))
            continue;
        uintptr_t target =
            (uintptr_t)ls_module_export(rebinding->provider, strings + symbols[symbol].st_name);
        if (ls_range_contains(rebinding->targets, target))
            overwrite(user, reference, target);
    }
}

void ls_module_rebind_users(const LsLoadedModule *provider, LsRange targets)
{
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
        LsLoadedModule user;
        if (map == provider->map || !ls_module_find((uintptr_t)map->l_ld, &user))
            continue;
        rebind(&user, DT_RELA, DT_RELASZ, &(Rebinding){provider, targets});
        rebind(&user, DT_JMPREL, DT_PLTRELSZ, &(Rebinding){provider, targets});
    }
}

void *ls_module_swap_import(const LsLoadedModule *module, const char *name, void *target)
{
    const Elf64_Rela *relocations = dynamic_address(module->map, DT_JMPREL);
    const Elf64_Sym *symbols = dynamic_address(module->map, DT_SYMTAB);
    const char *strings = dynamic_address(module->map, DT_STRTAB);
    for (size_t i = 0; i < dynamic_value(module->map, DT_PLTRELSZ) / sizeof *relocations; i++) {
        if (strcmp(strings + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name, name) != 0)
            continue;
        uintptr_t *reference = (uintptr_t *)(module->map->l_addr + relocations[i].r_offset),
                  before = *reference;
        overwrite(module, reference, (uintptr_t)target);
        return (void *)before;
    }
    return NULL;
}
