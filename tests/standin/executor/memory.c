/* Loads, stores, and conversions between address spaces. */
#include "machine.h"

#define EACH_WIDTH(bytes, statement) \
    switch (bytes) {                 \
    case 1:                          \
        statement(uint8_t);          \
        break;                       \
    case 2:                          \
        statement(uint16_t);         \
        break;                       \
    case 4:                          \
        statement(uint32_t);         \
        break;                       \
    default:                         \
        statement(uint64_t);         \
    }

static void run_load(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    struct type type = in->type;
    row pointers;
    locate(warp, in, &in->operands[in->elements], in->space, LOAD, bytes_of(type) * in->elements, lanes, pointers);
    for (int element = 0; element < in->elements; element++) {
        uint64_t *values = operand_row(warp, in, element);
#define LOAD_AS(T) ACROSS(lanes, values[lane] = ((const T *)pointer_from(pointers[lane]))[element])
        EACH_WIDTH(bytes_of(type), LOAD_AS)
        if (type.kind == SIGNED)
            ACROSS(lanes, values[lane] = extend(values[lane], type));
    }
    if (in->flags & POLLS)
        note_poll(warp, in, lanes);
}

static void run_store(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    row pointers;
    locate(warp, in, in->operands, in->space, STORE, bytes_of(in->type) * in->elements, lanes, pointers);
    for (int element = 0; element < in->elements; element++) {
        const uint64_t *values = operand_row(warp, in, 1 + element);
#define STORE_AS(T) ACROSS(lanes, ((T *)pointer_from(pointers[lane]))[element] = (T)values[lane])
        EACH_WIDTH(bytes_of(in->type), STORE_AS)
    }
    if (in->flags & POLLS && warp->runs_apart)
        note_poll(warp, in, lanes);
}

/* cp.async [shared], [global], bytes, source_bytes? It is done at once. Bytes that the source lacks become zero. */
static void run_copy(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    unsigned bytes = (unsigned)*operand_row(warp, in, 2);
    const uint64_t *source_bytes = operand_row(warp, in, in->operand_count - 1);
    lane_mask reading = lanes & ~lanes_equal_to(source_bytes, 0, (struct type){UNSIGNED, 32, false});
    row to, from;
    locate(warp, in, &in->operands[0], SHARED, STORE, bytes, lanes, to);
    locate(warp, in, &in->operands[1], GLOBAL, LOAD, bytes, reading, from);
    EACH_LANE(lane, lanes)
    memset(pointer_from(to[lane]), 0, bytes);
    EACH_LANE(lane, reading)
    {
        if ((uint32_t)source_bytes[lane] > bytes)
            fault(CUDA_ERROR_LAUNCH_FAILED, "the source of a copy is larger than the copy");
        memcpy(pointer_from(to[lane]), pointer_from(from[lane]), (uint32_t)source_bytes[lane]);
    }
}

static void run_nothing(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    (void)warp, (void)in, (void)lanes;
}

/* ---- Address spaces ---- */

static void run_to_generic(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    uint64_t *result = operand_row(warp, in, 0), window = window_for(in->space);
    const uint64_t *address = operand_row(warp, in, 1), kept = window ? UINT32_MAX : UINT64_MAX;
    ACROSS(lanes, result[lane] = (address[lane] & kept) | window);
}

static void run_from_generic(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    uint64_t *result = operand_row(warp, in, 0), window = window_for(in->space);
    const uint64_t *address = operand_row(warp, in, 1);
    ACROSS(lanes, result[lane] = address[lane] - window);
}

static void run_is_in_space(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    if (in->space == CONSTANT || in->space == PARAMETER)
        fault(CUDA_ERROR_INVALID_PTX, "the executor does not tell this space from global memory");
    uint64_t *result = operand_row(warp, in, 0), window = window_for(in->space);
    const uint64_t *address = operand_row(warp, in, 1);
    ACROSS(lanes, result[lane] = window_of(address[lane]) == window);
}

const struct form memory_forms[] = {
    {"ld", run_load, ANY_TYPE, 2, .classes = ADDRESSED | ORDERING},
    {"ldu", run_load, ANY_TYPE, 2, ADDRESSED, .flags = READ_ONLY},
    {"st", run_store, ANY_TYPE, 2, .classes = ADDRESSED | ORDERING},
    {"cp.async", run_copy, UNTYPED, 4, .classes = ADDRESSED},
    {"cp.async.commit_group", run_nothing, .kinds = UNTYPED},
    {"cp.async.wait_group", run_nothing, UNTYPED, .operands = 1},
    {"cp.async.wait_all", run_nothing, .kinds = UNTYPED},
    {"prefetch", run_nothing, UNTYPED, 1, .classes = ADDRESSED},
    {"prefetchu", run_nothing, UNTYPED, 1, .classes = ADDRESSED},
    {"membar", run_nothing, UNTYPED, .classes = ORDERING},
    {"fence", run_nothing, UNTYPED, .classes = ORDERING},
    {"cvta", run_to_generic, UNSIGNED, 2, .classes = ADDRESSED},
    {"cvta.to", run_from_generic, UNSIGNED, 2, .classes = ADDRESSED},
    {"isspacep", run_is_in_space, UNTYPED, 2, .classes = ADDRESSED},
    {0},
};
