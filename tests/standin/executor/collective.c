/* Instructions that the lanes of a warp perform together. Each lane waits until the live lanes of its mask have reached
 * an instruction of the same form with the same mask. Operand 1 is what a lane gives, and the last is the mask. */
#include "machine.h"

enum shuffle { UP, DOWN, BUTTERFLY, INDEXED };
enum vote { BALLOT, ANY, ALL, UNIFORM };

static void run_meeting(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    const uint64_t *given = operand_row(warp, in, 1), *masks = operand_row(warp, in, in->operand_count - 1);
    EACH_LANE(lane, lanes)
    {
        warp->given[lane] = given[lane];
        warp->masks[lane] = (lane_mask)masks[lane];
        if (!(masks[lane] >> lane & 1))
            fault(CUDA_ERROR_LAUNCH_FAILED, "lane %u is missing from its own mask", lane);
    }
    divert(warp, lanes, MEETING, in);
}

static void finish_meeting(struct warp *warp, const struct path *path, lane_mask group)
{
    const struct form *form = path->next->form;
    EACH_LANE(lane, form->finish ? path->lanes : 0)
    form->finish(warp, path->next, path->frame, lane, group);
}

static bool is_complete(const struct warp *warp, lane_mask group, lane_mask mask)
{
    const struct form *form = NULL;
    for (const struct path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        if (!(path->lanes & group))
            continue;
        if (path->state != MEETING || (form && form != path->next->form))
            return false;
        form = path->next->form;
    }
    EACH_LANE(lane, group)
    if (warp->masks[lane] != mask)
        return false;
    return true;
}

void settle_meetings(struct warp *warp)
{
    for (lane_mask waiting = lanes_in_state(warp, MEETING); waiting;) {
        lane_mask mask = warp->masks[first_lane(waiting)], group = mask & warp->alive;
        if (is_complete(warp, group, mask))
            resume(warp, group, MEETING, finish_meeting);
        EACH_LANE(lane, waiting)
        waiting &= ~((lane_mask)(warp->masks[lane] == mask) << lane);
    }
}

/* ---- What each lane takes ---- */

/* Reading a lane that does not take part gives an undefined value. */
static void finish_shuffle(const struct warp *warp, const struct instruction *in, row *frame, int lane, lane_mask group)
{
    int operand = (int)(row_in(frame, &in->operands[2])[lane] % WARP);
    uint64_t packed = row_in(frame, &in->operands[3])[lane];
    int segment = (int)(packed >> 8) & (WARP - 1), bound = (lane & segment) | ((int)(packed % WARP) & ~segment);
    const int sources[] = {[UP] = lane - operand,
                           [DOWN] = lane + operand,
                           [BUTTERFLY] = lane ^ operand,
                           [INDEXED] = (lane & segment) | (operand & ~segment)};
    int source = sources[in->form->detail];
    bool is_in_range = in->form->detail == UP ? source >= bound : source <= bound;
    source = is_in_range ? source : lane;
    frame[in->second_result][lane] = is_in_range;
    row_in(frame, in->operands)[lane] = group >> source & 1 ? warp->given[source] : STANDIN_GARBAGE * 0x01010101U;
}

static void finish_vote(const struct warp *warp, const struct instruction *in, row *frame, int lane, lane_mask group)
{
    lane_mask votes = true_lanes(warp->given) & group;
    const lane_mask results[] = {
        [BALLOT] = votes, [ANY] = votes != 0, [ALL] = votes == group, [UNIFORM] = !votes || votes == group};
    row_in(frame, in->operands)[lane] = results[in->form->detail];
}

static void finish_match(const struct warp *warp, const struct instruction *in, row *frame, int lane, lane_mask group)
{
    lane_mask same = lanes_equal_to(warp->given, warp->given[lane], in->type) & group;
    frame[in->second_result][lane] = same == group;
    row_in(frame, in->operands)[lane] = in->form->detail == ANY || same == group ? same : 0;
}

static void finish_reduction(const struct warp *warp, const struct instruction *in, row *frame, int lane,
                             lane_mask group)
{
    uint64_t result = warp->given[lane];
    EACH_LANE(other, group & ~(1U << lane))
    result = combine(in->operation, in->type, result, warp->given[other]);
    row_in(frame, in->operands)[lane] = result;
}

/* ---- activemask: the lanes that get here before the warp has nothing else to run ---- */

static void run_active_mask(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    if (warp->runs_apart)
        divert(warp, lanes, GATHERING, in);
    else
        ACROSS(lanes, operand_row(warp, in, 0)[lane] = lanes);
}

static void finish_gathering(struct warp *warp, const struct path *path, lane_mask lanes)
{
    (void)warp, (void)lanes;
    EACH_LANE(lane, path->lanes)
    row_in(path->frame, path->next->operands)[lane] = path->lanes;
}

void settle_gathering(struct warp *warp)
{
    if (!lanes_in_state(warp, READY))
        resume(warp, ALL_LANES, GATHERING, finish_gathering);
}

const struct form collective_forms[] = {
    {"shfl.up", run_meeting, UNSIGNED, 5, ORDERING, .detail = UP, .finish = finish_shuffle},
    {"shfl.down", run_meeting, UNSIGNED, 5, ORDERING, .detail = DOWN, .finish = finish_shuffle},
    {"shfl.bfly", run_meeting, UNSIGNED, 5, ORDERING, .detail = BUTTERFLY, .finish = finish_shuffle},
    {"shfl.idx", run_meeting, UNSIGNED, 5, ORDERING, .detail = INDEXED, .finish = finish_shuffle},
    {"vote.ballot", run_meeting, UNSIGNED, 3, ORDERING, .detail = BALLOT, .finish = finish_vote},
    {"vote.any", run_meeting, UNSIGNED, 3, ORDERING, .detail = ANY, .finish = finish_vote},
    {"vote.all", run_meeting, UNSIGNED, 3, ORDERING, .detail = ALL, .finish = finish_vote},
    {"vote", run_meeting, UNSIGNED, 3, ORDERING, .detail = UNIFORM, .finish = finish_vote}, /* vote.uni */
    {"match.any", run_meeting, UNSIGNED, 3, ORDERING, .detail = ANY, .finish = finish_match},
    {"match.all", run_meeting, UNSIGNED, 3, ORDERING, .detail = ALL, .finish = finish_match},
    {"redux", run_meeting, INTEGERS, 3, ORDERING | OPERATION, .finish = finish_reduction},
    {"bar.warp", run_meeting, UNTYPED, 1, .classes = ORDERING},
    {"activemask", run_active_mask, UNSIGNED, .operands = 1},
    {0},
};
