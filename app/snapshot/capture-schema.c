/* The fields that a capture holds. The writer, the readers and the validator all work from these tables.
 *
 * To save a new field, add its line. In an older capture it is 0, NULL or an empty array. A released name
 * keeps its meaning, whatever becomes of the member. */
#include "snapshot/capture-format.h"

#include "snapshot/explanation.h"

/* Enums are saved as numbers, so new values go after these. */
G_STATIC_ASSERT(LS_PROFILE_ACCESS == 3 && LS_NAMES_MISMATCH == 4 && LS_PROCESS_DETACHED == 4);
G_STATIC_ASSERT(LS_CALL_MMAP == 7 && LS_VERDICT_SUPPRESSED == 4 && LS_HOLDER_BLOCK == 6);
G_STATIC_ASSERT(LS_TRIGGER_SIGNAL == 5);
G_STATIC_ASSERT(LS_CANNOT_FOLLOW == 5 && LS_STEP_DISCARDED == 4 && LS_KEPT_IN_LOCAL == 3);
G_STATIC_ASSERT(LS_LEFT_DESTRUCTOR == 4 && LS_IN_CALL == 3);

// clang-format off
#define MEMBER_OF(value) _Generic(&(value), \
    guint8 *: LS_MEMBER_NUMBER, guint16 *: LS_MEMBER_NUMBER, guint32 *: LS_MEMBER_NUMBER, \
    guint64 *: LS_MEMBER_NUMBER, gint32 *: LS_MEMBER_NUMBER, gint64 *: LS_MEMBER_NUMBER, \
    double *: LS_MEMBER_NUMBER, char **: LS_MEMBER_STRING, const char **: LS_MEMBER_NAME, \
    char (*)[16]: LS_MEMBER_CHARS, char ***: LS_MEMBER_STRV, GPtrArray **: LS_MEMBER_STRINGS)
#define CODING_OF(value) _Generic((value), \
    gint32: LS_CODING_SIGNED, gint64: LS_CODING_SIGNED, double: LS_CODING_REAL, char *: LS_CODING_STRING, \
    const char *: LS_CODING_STRING, char **: LS_CODING_STRINGS, GPtrArray *: LS_CODING_STRINGS, \
    default: LS_CODING_NUMBER)
#define ROWS_OF(value) _Generic((value), \
    GArray *: LS_MEMBER_ARRAY, GPtrArray *: LS_MEMBER_OBJECTS, default: LS_MEMBER_INLINE)
// clang-format on

#define IN(Row, member) ((Row *)NULL)->member
#define PLACE(Row, tag, member) .name = tag, .offset = offsetof(Row, member), .size = sizeof(IN(Row, member))
#define CODED(Row, tag, field, how, ...)                                                                     \
    {                                                                                                        \
        PLACE(Row, tag, field), .member = MEMBER_OF(IN(Row, field)), .coding = (how), __VA_ARGS__            \
    }

/* A number, a string or a list of strings. `.rule` and `.limit` may follow. */
#define FIELD(Row, tag, field, ...) CODED(Row, tag, field, CODING_OF(IN(Row, field)), __VA_ARGS__)
#define TIME(Row, tag, field) FIELD(Row, tag, field, .rule = LS_RULE_TIME)
#define STACK(Row, tag, field) FIELD(Row, tag, field, .rule = LS_RULE_STACK)
#define OPTIONAL_STACK(Row, tag, field) FIELD(Row, tag, field, .rule = LS_RULE_STACK_OR_ROOT)
#define AMOUNT(Row, tag, field) FIELD(Row, tag ".bytes", field.bytes), FIELD(Row, tag ".blocks", field.blocks)
#define ROWS(Row, tag, field, of)                                                                            \
    {                                                                                                        \
        PLACE(Row, tag, field), .member = ROWS_OF(IN(Row, field)), .coding = LS_CODING_TABLE, .table = &(of) \
    }

#define FIELDS(Row, ...)                                                                                     \
    .row_size = sizeof(Row), .fields = (const LsField[]){__VA_ARGS__},                                       \
    .n_fields = sizeof((const LsField[]){__VA_ARGS__}) / sizeof(LsField)

#define RESIDENT(Row, field)                                                                                 \
    FIELD(Row, "rss", field.rss_bytes), FIELD(Row, "rss.heap", field.parts[LS_RESIDENT_LIVE_HEAP]),          \
        FIELD(Row, "rss.allocator", field.parts[LS_RESIDENT_ALLOCATOR]),                                     \
        FIELD(Row, "rss.mappings", field.parts[LS_RESIDENT_MAPPINGS]),                                       \
        FIELD(Row, "rss.files", field.parts[LS_RESIDENT_FILES]),                                             \
        FIELD(Row, "rss.stacks", field.parts[LS_RESIDENT_STACKS]),                                           \
        FIELD(Row, "rss.helper", field.parts[LS_RESIDENT_HELPER])

/* `in` leads from the row to the holder. */
#define HOLDER(Row, in)                                                                                      \
    FIELD(Row, "kind", in kind, .limit = LS_N_HOLDER_KINDS), FIELD(Row, "name", in name),                    \
        OPTIONAL_STACK(Row, "stack", in stack), FIELD(Row, "count", in count), FIELD(Row, "type", in type),  \
        FIELD(Row, "field", in field)

static gpointer new_check(void)
{
    return ls_check_new();
}

static gpointer new_process(void)
{
    return ls_process_new();
}

/* The reader fills blank rows. */
static gpointer new_explanation(void)
{
    LsExplanation *explanation = ls_explanation_new(0, 0);
    explanation->outcome = 0;
    explanation->drop = 0;
    return explanation;
}

// clang-format off
static const LsSchema modules = {FIELDS(LsModule,
    FIELD(LsModule, "path", path),
    FIELD(LsModule, "build_id", build_id),
    FIELD(LsModule, "modified", modified),
    FIELD(LsModule, "names", names, .limit = LS_NAMES_MISMATCH + 1),
    FIELD(LsModule, "system", system),
    FIELD(LsModule, "real_path", real_path))};

static const LsSchema locations = {FIELDS(LsLocation,
    FIELD(LsLocation, "offset", offset),
    FIELD(LsLocation, "module", module),
    CODED(LsLocation, "first_frame", first_frame, LS_CODING_STEP),
    FIELD(LsLocation, "n_frames", n_frames))};

static const LsSchema frames = {FIELDS(LsFrame,
    FIELD(LsFrame, "function", function),
    FIELD(LsFrame, "symbol", symbol),
    FIELD(LsFrame, "file", file),
    FIELD(LsFrame, "line", line),
    FIELD(LsFrame, "aliases", aliases),
    FIELD(LsFrame, "kind", kind, .limit = LS_N_FUNCTION_KINDS),
    CODED(LsFrame, "location", location, LS_CODING_STEP))};

const LsSchema ls_symbols_schema = {FIELDS(LsSymbols,
    ROWS(LsSymbols, "modules", modules, modules),
    ROWS(LsSymbols, "locations", locations, locations),
    ROWS(LsSymbols, "frames", frames, frames))};

static const LsSchema listed_blocks = {FIELDS(LsListedBlock,
    CODED(LsListedBlock, "address", address, LS_CODING_STEP),
    FIELD(LsListedBlock, "size", size))};

static const LsSchema holders = {FIELDS(LsHolder, HOLDER(LsHolder, )), .new_array = ls_holder_array_new};

static const LsSchema leaks = {FIELDS(LsLeak,
    FIELD(LsLeak, "verdict", verdict, .limit = LS_N_VERDICTS),
    CODED(LsLeak, "stack", stack, LS_CODING_STEP, .rule = LS_RULE_STACK),
    FIELD(LsLeak, "call", call, .limit = LS_N_CALLS),
    FIELD(LsLeak, "suppression", suppression),
    FIELD(LsLeak, "weakly_held", is_weakly_held),
    FIELD(LsLeak, "unloaded_holder", unloaded_holder),
    AMOUNT(LsLeak, "own", amount),
    AMOUNT(LsLeak, "indirect", indirect),
    AMOUNT(LsLeak, "new", fresh),
    FIELD(LsLeak, "type", type.name),
    FIELD(LsLeak, "count_offset", type.count_offset),
    FIELD(LsLeak, "count_width", type.count_width, .limit = sizeof(guint64) + 1),
    FIELD(LsLeak, "references", type.references),
    ROWS(LsLeak, "cycle", cycle, holders),
    ROWS(LsLeak, "blocks", blocks, listed_blocks))};

static const LsSchema types = {FIELDS(LsTypeTotal,
    FIELD(LsTypeTotal, "name", name),
    OPTIONAL_STACK(LsTypeTotal, "stack", stack),
    AMOUNT(LsTypeTotal, "live", amount),
    AMOUNT(LsTypeTotal, "before", before))};

static const LsSchema chains = {FIELDS(LsChain,
    STACK(LsChain, "stack", stack),
    FIELD(LsChain, "cycle", cycle),
    ROWS(LsChain, "holders", steps, holders))};

static const LsSchema retained = {FIELDS(LsRetained,
    FIELD(LsRetained, "parent", parent),
    HOLDER(LsRetained, holder.),
    AMOUNT(LsRetained, "own", own),
    AMOUNT(LsRetained, "retained", retained))};

static const LsSchema checks = {.new_object = new_check, FIELDS(LsCheck,
    FIELD(LsCheck, "number", number),
    FIELD(LsCheck, "trigger", trigger, .limit = LS_N_TRIGGERS),
    TIME(LsCheck, "time", time),
    TIME(LsCheck, "pause_seconds", pause_seconds),
    TIME(LsCheck, "seconds", seconds),
    TIME(LsCheck, "holders_seconds", holders_seconds),
    FIELD(LsCheck, "holders_unasked", holders_unasked),
    FIELD(LsCheck, "complete", complete),
    FIELD(LsCheck, "threads_stopped", threads_stopped),
    FIELD(LsCheck, "from_copy", from_copy),
    FIELD(LsCheck, "bytes_scanned", bytes_scanned),
    FIELD(LsCheck, "bytes_unreadable", bytes_unreadable),
    FIELD(LsCheck, "blind_spots", blind_spots),
    AMOUNT(LsCheck, "lost", totals[LS_VERDICT_LOST]),
    AMOUNT(LsCheck, "indirect", totals[LS_VERDICT_INDIRECT]),
    AMOUNT(LsCheck, "possible", totals[LS_VERDICT_POSSIBLE]),
    AMOUNT(LsCheck, "reachable", totals[LS_VERDICT_REACHABLE]),
    AMOUNT(LsCheck, "suppressed", totals[LS_VERDICT_SUPPRESSED]),
    ROWS(LsCheck, "leaks", leaks, leaks),
    FIELD(LsCheck, "types_base", types_base),
    ROWS(LsCheck, "types", types, types),
    ROWS(LsCheck, "chains", chains, chains),
    ROWS(LsCheck, "retained", retained, retained))};

static const LsSchema growth_points = {FIELDS(LsGrowthPoint,
    TIME(LsGrowthPoint, "time", time),
    FIELD(LsGrowthPoint, "bytes", bytes))};

static const LsSchema growth_parts = {.new_array = ls_growth_part_array_new, FIELDS(LsGrowthPart,
    STACK(LsGrowthPart, "stack", stack),
    FIELD(LsGrowthPart, "type", type),
    AMOUNT(LsGrowthPart, "gain", gain))};

static const LsSchema growth = {FIELDS(LsGrowth,
    STACK(LsGrowth, "stack", stack),
    AMOUNT(LsGrowth, "gain", gain),
    FIELD(LsGrowth, "bytes_per_second", bytes_per_second),
    FIELD(LsGrowth, "type", type.name),
    FIELD(LsGrowth, "count_offset", type.count_offset),
    FIELD(LsGrowth, "count_width", type.count_width, .limit = sizeof(guint64) + 1),
    FIELD(LsGrowth, "references", type.references),
    FIELD(LsGrowth, "hidden_window", is_hidden_window),
    FIELD(LsGrowth, "owners", owners),
    FIELD(LsGrowth, "pace", pace, .limit = LS_N_PACES),
    TIME(LsGrowth, "last_gain", last_gain),
    ROWS(LsGrowth, "parts", parts, growth_parts),
    ROWS(LsGrowth, "history", history, growth_points),
    ROWS(LsGrowth, "holders", held_by, holders))};

static const LsSchema stacks = {FIELDS(LsStackNode,
    CODED(LsStackNode, "parent", parent, LS_CODING_BACK),
    FIELD(LsStackNode, "location", location))};

static const LsSchema threads = {FIELDS(LsThread,
    FIELD(LsThread, "tid", tid),
    FIELD(LsThread, "name", name))};

static const LsSchema buckets = {FIELDS(LsBucket,
    CODED(LsBucket, "stack", stack, LS_CODING_STEP, .rule = LS_RULE_STACK),
    FIELD(LsBucket, "thread", thread),
    FIELD(LsBucket, "call", call, .limit = LS_N_CALLS),
    FIELD(LsBucket, "count", allocations),
    FIELD(LsBucket, "bytes", bytes),
    FIELD(LsBucket, "temporaries", temporaries),
    FIELD(LsBucket, "live_bytes", live_bytes),
    FIELD(LsBucket, "peak_bytes", peak_bytes),
    FIELD(LsBucket, "live_blocks", live_blocks))};

static const LsSchema accesses = {FIELDS(LsAccess,
    FIELD(LsAccess, "accesses", accesses),
    FIELD(LsAccess, "blocks", blocks),
    FIELD(LsAccess, "bytes", bytes),
    FIELD(LsAccess, "untouched_blocks", untouched_blocks),
    TIME(LsAccess, "least_lifetime", least_lifetime),
    FIELD(LsAccess, "total_lifetime", total_lifetime),
    TIME(LsAccess, "most_lifetime", most_lifetime))};

static const LsSchema size_classes = {FIELDS(LsSizeClass,
    AMOUNT(LsSizeClass, "allocated", allocated),
    AMOUNT(LsSizeClass, "live", live))};

static const LsSchema shares = {FIELDS(LsStackBytes,
    FIELD(LsStackBytes, "bytes", bytes),
    OPTIONAL_STACK(LsStackBytes, "stack", stack))};

static const LsSchema timeline = {FIELDS(LsTimelinePoint,
    TIME(LsTimelinePoint, "time", time),
    FIELD(LsTimelinePoint, "live_bytes", live_bytes),
    FIELD(LsTimelinePoint, "peak_bytes", peak_bytes),
    ROWS(LsTimelinePoint, "top", top, shares),
    RESIDENT(LsTimelinePoint, resident))};

static const LsSchema check_marks = {FIELDS(LsCheckMark,
    TIME(LsCheckMark, "time", time),
    FIELD(LsCheckMark, "lost_bytes", lost_bytes))};

static const LsSchema cohorts = {FIELDS(LsCohort,
    CODED(LsCohort, "stack", stack, LS_CODING_STEP, .rule = LS_RULE_STACK),
    FIELD(LsCohort, "point", point),
    AMOUNT(LsCohort, "live", amount))};

static const LsSchema map = {FIELDS(LsMapRun,
    CODED(LsMapRun, "address", address, LS_CODING_STEP),
    FIELD(LsMapRun, "length", length),
    FIELD(LsMapRun, "used_bytes", used_bytes),
    FIELD(LsMapRun, "lost_bytes", lost_bytes),
    FIELD(LsMapRun, "blocks", blocks),
    CODED(LsMapRun, "stack", stack, LS_CODING_STEP, .rule = LS_RULE_STACK))};

static const LsSchema processes = {.new_object = new_process, FIELDS(LsProcess,
    FIELD(LsProcess, "id", status.id),
    FIELD(LsProcess, "pid", status.pid),
    FIELD(LsProcess, "parent_pid", status.parent_pid),
    FIELD(LsProcess, "state", status.state, .limit = LS_N_PROCESS_STATES),
    FIELD(LsProcess, "status", status.status),
    FIELD(LsProcess, "forked", status.forked),
    FIELD(LsProcess, "bystander", status.bystander),
    FIELD(LsProcess, "paused", status.paused),
    TIME(LsProcess, "start_time", status.start_time),
    TIME(LsProcess, "end_time", status.end_time),
    FIELD(LsProcess, "allocations", status.heap.allocations),
    FIELD(LsProcess, "frees", status.heap.frees),
    FIELD(LsProcess, "unknown_frees", status.heap.unknown_frees),
    FIELD(LsProcess, "bytes", status.heap.bytes),
    FIELD(LsProcess, "live_blocks", status.heap.live_blocks),
    FIELD(LsProcess, "live_bytes", status.heap.live_bytes),
    FIELD(LsProcess, "peak_bytes", status.heap.peak_bytes),
    TIME(LsProcess, "peak_time", status.heap.peak_time),
    FIELD(LsProcess, "samples", status.samples),
    FIELD(LsProcess, "n_checks", status.n_checks),
    FIELD(LsProcess, "mark", status.mark),
    FIELD(LsProcess, "lost_bytes", status.lost_bytes),
    FIELD(LsProcess, "threads_live", status.threads_live),
    FIELD(LsProcess, "threads_total", status.threads_total),
    RESIDENT(LsProcess, status.resident),
    FIELD(LsProcess, "command", command),
    FIELD(LsProcess, "executable", executable),
    FIELD(LsProcess, "problem", problem),
    FIELD(LsProcess, "walked", is_walked),
    FIELD(LsProcess, "older_blocks", older_blocks, .limit = LS_N_OLDER),
    FIELD(LsProcess, "instrumented", instrumented),
    FIELD(LsProcess, "stack_table_bytes", stack_table_bytes),
    ROWS(LsProcess, "stacks", stacks, stacks),
    ROWS(LsProcess, "threads", threads, threads),
    ROWS(LsProcess, "sites", buckets, buckets),
    ROWS(LsProcess, "mapping_sites", mapping_buckets, buckets),
    ROWS(LsProcess, "accesses", accesses, accesses),
    ROWS(LsProcess, "size_classes", size_classes, size_classes),
    ROWS(LsProcess, "timeline", timeline, timeline),
    ROWS(LsProcess, "check_marks", check_marks, check_marks),
    ROWS(LsProcess, "cohorts", cohorts, cohorts),
    ROWS(LsProcess, "map", map, map),
    ROWS(LsProcess, "checks", checks, checks),
    ROWS(LsProcess, "growth", growth, growth))};

static const LsSchema steps = {FIELDS(LsStep,
    FIELD(LsStep, "kind", kind, .limit = LS_N_STEP_KINDS),
    FIELD(LsStep, "keeper", keeper, .limit = LS_N_KEEPERS),
    FIELD(LsStep, "leaving", leaving, .limit = LS_N_LEAVINGS),
    FIELD(LsStep, "precision", precision, .limit = LS_N_PRECISIONS),
    FIELD(LsStep, "holder", holder),
    FIELD(LsStep, "owner", owner),
    OPTIONAL_STACK(LsStep, "owner_stack", owner_stack),
    OPTIONAL_STACK(LsStep, "stack", stack),
    FIELD(LsStep, "site", site))};

static const LsSchema references = {FIELDS(LsReference,
    FIELD(LsReference, "change", change),
    FIELD(LsReference, "is_first", is_first),
    OPTIONAL_STACK(LsReference, "stack", stack),
    FIELD(LsReference, "site", site))};

static const LsSchema explanations = {.new_object = new_explanation, FIELDS(LsExplanation,
    FIELD(LsExplanation, "process", process_id),
    FIELD(LsExplanation, "subject", subject),
    FIELD(LsExplanation, "outcome", outcome, .limit = LS_N_EXPLANATION_OUTCOMES),
    FIELD(LsExplanation, "problem", problem),
    ROWS(LsExplanation, "stacks", stacks, stacks),
    ROWS(LsExplanation, "history", history, steps),
    FIELD(LsExplanation, "drop", drop),
    ROWS(LsExplanation, "references", references, references),
    FIELD(LsExplanation, "count", count),
    FIELD(LsExplanation, "balanced", n_balanced))};

const LsSchema ls_run_schema = {FIELDS(LsSnapshot,
    FIELD(LsSnapshot, "profile", profile, .limit = LS_N_PROFILES),
    FIELD(LsSnapshot, "rate", rate),
    FIELD(LsSnapshot, "leak_check", leak_check),
    FIELD(LsSnapshot, "started", started),
    FIELD(LsSnapshot, "directory", directory),
    FIELD(LsSnapshot, "finished", finished),
    FIELD(LsSnapshot, "exit_status", exit_status),
    FIELD(LsSnapshot, "skip", skip),
    ROWS(LsSnapshot, "processes", processes, processes),
    ROWS(LsSnapshot, "explanations", explanations, explanations))};
// clang-format on

const LsField *ls_schema_find_field(const LsSchema *table, const char *name)
{
    for (guint i = 0; i < table->n_fields; i++) {
        if (g_str_equal(table->fields[i].name, name))
            return &table->fields[i];
    }
    return NULL;
}

LsRows ls_field_rows(const LsField *field, gconstpointer parent)
{
    gsize row_size = field->table->row_size;
    if (field->member == LS_MEMBER_INLINE)
        return (LsRows){(char *)parent + field->offset, field->size / row_size, row_size};
    if (field->member == LS_MEMBER_OBJECTS) {
        const GPtrArray *objects = LS_FIELD_VALUE(GPtrArray *, field, parent);
        return (LsRows){(char *)objects->pdata, objects->len, 0};
    }
    const GArray *array = LS_FIELD_VALUE(GArray *, field, parent);
    return array ? (LsRows){array->data, array->len, row_size} : (LsRows){0};
}
