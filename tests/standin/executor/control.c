/* Branches, calls and the ends of threads. */
#include "machine.h"

enum {
    PATIENT_POLLS = 256, /* a loop that polls yields this often even while its atomics change memory */
    CALL_BYTES = 16,     /* the least that a GPU's frame takes beside its variables */
    MAX_BUILTIN_ARGUMENTS = 8,
};
static const struct type address_type = {UNSIGNED, 64, false};

/* ---- Branches ---- */

/* At the end of an iteration: whether the loop may be waiting for other threads. */
static bool is_spinning(struct warp *warp)
{
    bool spins = warp->has_polled && (!warp->has_changed || ++warp->polls % PATIENT_POLLS == 0);
    warp->has_polled = warp->has_changed = false;
    return spins;
}

static void run_branch(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    bool repeats = in->target->rank <= in->rank;
    unsigned rank = repeats ? in->target->loop_end_rank : in->target->rank;
    enum state state = repeats && is_spinning(warp) ? YIELDED : READY;
    if (lanes == warp->running.lanes && state == READY && rank < warp->rival_rank) {
        warp->running.next = in->target;
        return;
    }
    branch_off(warp, (struct path){lanes, state, in->target, warp->running.frame, rank});
}

void run_case(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    lanes &= lanes_equal_to(operand_row(warp, in, 0), *operand_row(warp, in, 1), (struct type){UNSIGNED, 32, false});
    if (lanes)
        run_branch(warp, in, lanes);
}

/* ---- Calls ---- */

static void *in_frame(const struct warp *warp, row *frame, int lane, unsigned offset)
{
    return warp->local + (size_t)lane * LOCAL_STRIDE + (uint32_t)frame[LOCAL_BASE][lane] + offset;
}

void enter_frame(struct warp *warp, const struct function *function, row *frame, int lane, uint64_t local_base)
{
    if (frame + function->registers > warp->registers + WARP_REGISTERS ||
        (uint32_t)local_base + (size_t)function->frame_bytes > LOCAL_BYTES)
        fault(CUDA_ERROR_ILLEGAL_ADDRESS, "stack overflow in %s", function->name);
    frame[LOCAL_BASE][lane] = local_base;
    if (function->variable_bytes)
        memset(in_frame(warp, frame, lane, 0), STANDIN_GARBAGE, function->frame_bytes);
}

static void call_builtin(struct warp *warp, const struct instruction *in, const struct function *callee, int lane)
{
    row *frame = warp->running.frame;
    uint64_t arguments[MAX_BUILTIN_ARGUMENTS] = {0};
    for (unsigned i = 0; i < callee->parameter_count && i < MAX_BUILTIN_ARGUMENTS; i++)
        memcpy(&arguments[i], in_frame(warp, frame, lane, in->operands[2 + i].offset), callee->parameters[i].bytes);
    uint64_t result = callee->builtin(warp, lane, arguments);
    if (in->operands[0].number != SINK)
        memcpy(in_frame(warp, frame, lane, in->operands[0].offset), &result, callee->result.bytes);
}

/* The driver sizes the stack for all but recursion, which has to fit its limit. */
static void call(struct warp *warp, const struct instruction *in, const struct function *callee, lane_mask lanes)
{
    row *outer = warp->running.frame, *frame = outer + in->function->registers;
    EACH_LANE(lane, lanes)
    {
        enter_frame(warp, callee, frame, lane, outer[LOCAL_BASE][lane] + in->function->frame_bytes);
        frame[CALL_SITE][lane] = (uint64_t)in;
        frame[STACK_TAKEN][lane] =
            outer[STACK_TAKEN][lane] + (in->flags & RECURSES ? callee->variable_bytes + CALL_BYTES : 0);
        if (frame[STACK_TAKEN][lane] > launch.shape.stack_bytes)
            fault(CUDA_ERROR_ILLEGAL_ADDRESS, "stack overflow: recursion in %s exceeds the limit of %zu bytes",
                  callee->name, launch.shape.stack_bytes);
        for (unsigned i = 0; i < callee->parameter_count; i++)
            memcpy(in_frame(warp, frame, lane, callee->parameters[i].offset),
                   in_frame(warp, outer, lane, in->operands[2 + i].offset), callee->parameters[i].bytes);
    }
    branch_off(warp, (struct path){lanes, READY, callee->code, frame, callee->code->rank});
}

static void run_call(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    const uint64_t *addresses = operand_row(warp, in, 1);
    for (lane_mask same = 0; lanes; lanes &= ~same) {
        uint64_t address = addresses[first_lane(lanes)], number = address - FUNCTION_WINDOW;
        const struct function *callee =
            number < launch.kernel->function_count ? launch.kernel->functions[number] : NULL;
        if (!callee || callee->parameter_count + 2 != in->operand_count)
            fault(CUDA_ERROR_LAUNCH_FAILED, "address %#lx is not that of a function with these parameters", address);
        same = lanes & lanes_equal_to(addresses, address, address_type);
        if (!callee->builtin) {
            call(warp, in, callee, same);
            continue;
        }
        EACH_LANE(lane, same)
        call_builtin(warp, in, callee, lane);
    }
}

static void run_exit(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    (void)in;
    warp->alive &= ~lanes;
    warp->running.lanes &= ~lanes;
}

static void run_return(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    row *frame = warp->running.frame;
    if (frame == warp->registers) {
        run_exit(warp, in, lanes);
        return;
    }
    for (lane_mask same = 0; lanes; lanes &= ~same) {
        const struct instruction *site = pointer_from(frame[CALL_SITE][first_lane(lanes)]);
        row *outer = frame - site->function->registers;
        same = lanes & lanes_equal_to(frame[CALL_SITE], (uint64_t)site, address_type);
        EACH_LANE(lane, site->operands[0].number == SINK ? 0 : same)
        memcpy(in_frame(warp, outer, lane, site->operands[0].offset),
               in_frame(warp, frame, lane, in->function->result.offset), in->function->result.bytes);
        branch_off(warp, (struct path){same, READY, site + 1, outer, site[1].rank});
    }
}

/* ---- The rest ---- */

static void run_trap(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    (void)warp, (void)in, (void)lanes;
    fault(CUDA_ERROR_LAUNCH_FAILED, "the kernel trapped");
}

static void run_sleep(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    divert(warp, lanes, YIELDED, in + 1);
}

const struct form control_forms[] = {
    {"bra", run_branch, UNTYPED, 1, ORDERING, .flags = ENDS_FLOW},
    {"brx.idx", run_trap, UNTYPED, 2, ORDERING, .flags = ENDS_FLOW}, /* reached if no case was taken */
    {"call", run_call, UNTYPED, .classes = ORDERING},
    {"ret", run_return, UNTYPED, 0, ORDERING, .flags = ENDS_FLOW},
    {"exit", run_exit, UNTYPED, .flags = ENDS_FLOW},
    {"trap", run_trap, UNTYPED, .flags = ENDS_FLOW},
    {"nanosleep", run_sleep, UNSIGNED, .operands = 1},
    {0},
};
