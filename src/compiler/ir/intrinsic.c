#include "ir/intrinsic.h"

#include "ir/tree.h"

static const struct {
    const char *name; /* in dumps of the IR */
    enum type_kind type;
    bool is_pointer; /* to that type */
    const char *cpu, *gpu;
} intrinsics[INTRINSIC_COUNT] = {
    [INTRINSIC_GANG] = {"gang", TYPE_INT, .cpu = "ferry.gang", .gpu = "ferry.gang"},
    [INTRINSIC_GANGS] = {"gangs", TYPE_INT, .cpu = "ferry.gangs", .gpu = "ferry.gangs"},
    [INTRINSIC_THREAD] = {"thread", TYPE_INT, .cpu = "ferry_thread(ferry)", .gpu = "ferry.thread"},
    [INTRINSIC_THREADS] = {"threads", TYPE_INT, .cpu = "ferry_threads(ferry)", .gpu = "ferry.threads"},
    [INTRINSIC_FORK_DEPTH] = {"fork_depth", TYPE_INT, .cpu = "ferry.level", .gpu = "ferry.level"},
    [INTRINSIC_PLAYED_THREAD] = {"played_thread", TYPE_INT, .cpu = "ferry.played_thread"},
    [INTRINSIC_GPU_BLOCK] = {"gpu_block", TYPE_INT, .gpu = "FERRY_GANG"},
    [INTRINSIC_GPU_THREAD] = {"gpu_thread", TYPE_INT, .gpu = "FERRY_THREAD"},
    [INTRINSIC_GPU_THREADS] = {"gpu_threads", TYPE_INT, .gpu = "FERRY_BLOCK_THREADS"},
    [INTRINSIC_SKIP] = {"skip", TYPE_INT, .gpu = "ferry_skip"},
    [INTRINSIC_DEVICE] = {"device", TYPE_INT, .cpu = "ferry.frame->device", .gpu = "ferry.device"},
    [INTRINSIC_DEVICE_KIND] = {"device_kind", TYPE_INT, .cpu = "ferry_running_on", .gpu = "ferry_running_on"},

    [INTRINSIC_FRAME] = {"frame", TYPE_VOID, .is_pointer = true, .cpu = "ferry.frame", .gpu = "0"},
    [INTRINSIC_RANGE_BEGIN] = {"range_begin", TYPE_ULONG, .cpu = "ferry_arguments->frame.begin",
                               .gpu = "ferry_arguments->frame.begin"},
    [INTRINSIC_RANGE_END] = {"range_end", TYPE_ULONG, .cpu = "ferry_arguments->frame.end",
                             .gpu = "ferry_arguments->frame.end"},
    [INTRINSIC_GANG_STRIDE] = {"gang_stride", TYPE_ULONG, .cpu = "ferry_arguments->frame.gang_stride",
                               .gpu = "ferry_arguments->frame.gang_stride"},
    [INTRINSIC_GANG_SCRATCH] = {"gang_scratch", TYPE_CHAR, .is_pointer = true, .cpu = "ferry_gang_scratch",
                                .gpu = "ferry_gang_scratch"},
    [INTRINSIC_GANG_SCRATCH_BYTES] = {"gang_scratch_bytes", TYPE_LONG,
                                      .cpu = "ferry_scratch_left(ferry, ferry_gang_scratch)"},
    [INTRINSIC_DYNAMIC_SHARED] = {"dynamic_shared", TYPE_CHAR, .is_pointer = true, .gpu = "ferry_dynamic_shared"},
    [INTRINSIC_ASKED_GANGS] = {"asked_gangs", TYPE_LONG, .cpu = "gangs"}, /* after the name of the construct */
    [INTRINSIC_ASKED_THREADS] = {"asked_threads", TYPE_LONG, .cpu = "threads"},
    [INTRINSIC_CONSTRUCT] = {"construct", TYPE_VOID, .is_pointer = true},

    [INTRINSIC_KIND_OF_DEVICE] = {"kind_of_device", .cpu = "ferry_device_place", .gpu = "ferry_device_place"},
    [INTRINSIC_FENCE] = {"fence", TYPE_FUNCTION, .cpu = "ferry_fence", .gpu = "ferry_fence"},
    [INTRINSIC_STREAM_FENCE] = {"stream_fence", TYPE_FUNCTION, .cpu = "ferry_stream_end"},
    [INTRINSIC_YIELD] = {"yield", TYPE_FUNCTION, .cpu = "ferry_yield"},
    [INTRINSIC_SET_TEAM_SIZE] = {"set_team_size", .cpu = "ferry_set_team_size"},
    [INTRINSIC_TEAM_SIZE] = {"team_size", .gpu = "ferry_team_size"},
    [INTRINSIC_ANY_THREAD] = {"any_thread", .gpu = "FERRY_ANY"},
    [INTRINSIC_CHOOSE_LANES] = {"choose_lanes", .cpu = "ferry_choose_lanes"},
    [INTRINSIC_LANES] = {"lanes", .gpu = "ferry_lanes"},
    [INTRINSIC_SYNC_LANES] = {"sync_lanes", .gpu = "ferry_sync_lanes"},
    [INTRINSIC_ZERO] = {"zero"}, /* its spelling depends on where the object lives */
    [INTRINSIC_EXPONENT] = {"exponent", .gpu = "ferry_ctzl"},
    [INTRINSIC_QUOTIENT] = {"quotient", .cpu = "ferry_quotient", .gpu = "ferry_quotient"},
    [INTRINSIC_SHARE] = {"share", .cpu = "ferry_share", .gpu = "ferry_share"},

    [INTRINSIC_WARPS_IN_LANES] = {"warps_in_lanes", .type = TYPE_INT},
    [INTRINSIC_LANE] = {"lane", .type = TYPE_INT},
    [INTRINSIC_PERMUTE] = {.name = "permute"},
    [INTRINSIC_BALLOT] = {.name = "ballot"},

    [INTRINSIC_IN_BLOCKS] = {"in_blocks", TYPE_INT, .gpu = "ferry_in_blocks"},
    [INTRINSIC_WIDTH] = {"width", TYPE_LONG, .gpu = "ferry_width"},
    [INTRINSIC_IN_TILES] = {"in_tiles", TYPE_INT, .gpu = "ferry_in_tiles"},
    [INTRINSIC_TILE_SIDE] = {"tile_side", TYPE_INT, .gpu = "ferry_tile_side"},
    [INTRINSIC_WHOLE_TILES] = {"whole_tiles", TYPE_INT, .gpu = "ferry_whole_tiles"},
    [INTRINSIC_NARROWED] = {"narrowed", .gpu = "ferry_narrowed"},
    [INTRINSIC_RANGE_START] = {"range_start", .gpu = "ferry_range_start"},
    [INTRINSIC_BLOCK_LENGTH] = {"block_length", .gpu = "ferry_block_length"},
    [INTRINSIC_ROW_LENGTH] = {"row_length", .gpu = "ferry_row_length"},
    [INTRINSIC_READ_ONLY_LOAD] = {"read_only_load", .gpu = "FERRY_READ"},
};

struct expr *build_external(const char *name, const struct type *type, const struct token *at)
{
    struct symbol *symbol =
        symbol_create(type->kind == TYPE_FUNCTION ? SYMBOL_FUNCTION : SYMBOL_VARIABLE, name, type, at);
    facts_of(symbol)->spelling = name;
    return build_name(symbol, at);
}

static struct expr *named(enum intrinsic which, const struct type *type, const struct token *at)
{
    struct expr *name = build_external(arena_format("@%s", intrinsics[which].name), type, at);
    facts_of(name->symbol)->intrinsic = which;
    return name;
}

static const struct type *returning(const struct type *result)
{
    return NEW(struct type, .kind = TYPE_FUNCTION, .base = result);
}

static struct expr *call_of(struct expr *callee, expr_list arguments)
{
    struct expr *call = NEW(struct expr, .kind = EXPR_CALL, .type = callee->type->base, .first = callee->first,
                            .last = callee->first, .operands = EXPRS(callee));
    LIST_EACH(argument, arguments)
        LIST_PUSH(call->operands, *argument);
    return call;
}

struct expr *build_external_call(const char *name, const struct type *result, expr_list arguments)
{
    return call_of(build_external(name, returning(result), arguments.items[0]->first), arguments);
}

struct expr *build_intrinsic(enum intrinsic which, const struct token *at)
{
    if (intrinsics[which].type == TYPE_FUNCTION)
        return call_of(named(which, returning(type_basic(TYPE_VOID)), at), (expr_list){0});
    const struct type *type = type_basic(intrinsics[which].type);
    return named(which, intrinsics[which].is_pointer ? type_pointer(type) : type, at);
}

struct expr *build_intrinsic_call(enum intrinsic which, const struct type *result, expr_list arguments)
{
    return call_of(named(which, returning(result), arguments.items[0]->first), arguments);
}

enum intrinsic intrinsic_of(const struct expr *expr)
{
    const struct symbol *symbol = expr->kind == EXPR_NAME ? expr->symbol : called_function(expr);
    return symbol && symbol->facts ? symbol->facts->intrinsic : INTRINSIC_NONE;
}

/* Code that a device cannot run is still printed for it, and then dropped. */
const char *intrinsic_spelling(enum intrinsic which, bool for_gpu)
{
    const char *spelling = for_gpu ? intrinsics[which].gpu : intrinsics[which].cpu;
    return spelling ? spelling : intrinsics[which].name;
}
