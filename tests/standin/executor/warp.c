/* Chooses which of a warp's lanes run next.
 *
 * A GPU promises no lock step within a warp, and lock step would hide a missing barrier between its lanes. So for a
 * kernel's first instructions the lanes run apart, each as far as it can. After that, and whenever the launch is
 * counted, lanes at the same point run together, which is many times faster. */
#include "machine.h"

#include <limits.h>

enum { INSTRUCTIONS_APART = 1 << 21 };

void add_path(struct warp *warp, struct path path)
{
    for (struct path *other = warp->paths; other < warp->paths + warp->path_count; other++) {
        if (other->next == path.next && other->frame == path.frame && other->state == path.state &&
            other->rank == path.rank) {
            other->lanes |= path.lanes;
            return;
        }
    }
    warp->paths[warp->path_count++] = path;
}

static void remove_lanes(struct warp *warp, struct path *path, lane_mask lanes)
{
    path->lanes &= ~lanes;
    if (!path->lanes)
        *path = warp->paths[--warp->path_count];
}

void branch_off(struct warp *warp, struct path path)
{
    warp->running.lanes &= ~path.lanes;
    warp->rival_rank = 0;
    add_path(warp, path);
}

void divert(struct warp *warp, lane_mask lanes, enum state state, const struct instruction *next)
{
    branch_off(warp, (struct path){lanes, state, next, warp->running.frame, next->rank});
}

lane_mask lanes_in_state(const struct warp *warp, enum state state)
{
    lane_mask lanes = 0;
    for (const struct path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        lanes |= path->state == state ? path->lanes : 0;
    return lanes;
}

void resume(struct warp *warp, lane_mask lanes, enum state state,
            void (*finish)(struct warp *warp, const struct path *path, lane_mask lanes))
{
    for (int i = warp->path_count - 1; i >= 0; i--) {
        struct path path = warp->paths[i];
        path.lanes &= lanes;
        if (path.state != state || !path.lanes)
            continue;
        remove_lanes(warp, &warp->paths[i], lanes);
        if (finish)
            finish(warp, &path, lanes);
        add_path(warp, (struct path){path.lanes, READY, path.next + 1, path.frame, path.next[1].rank});
    }
}

void note_poll(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    if (warp->runs_apart)
        divert(warp, lanes, YIELDED, in + 1);
    else
        warp->has_polled = true;
}

/* ---- Choosing ---- */

static bool choose_lane(struct warp *warp)
{
    lane_mask ready = lanes_in_state(warp, READY);
    if (!ready)
        return false;
    lane_mask lane = 1U << (warp->block->runs_backwards ? WARP - 1 - __builtin_clz(ready) : first_lane(ready));
    struct path *path = warp->paths;
    while (!(path->lanes & lane))
        path++;
    warp->running = *path;
    warp->running.lanes = lane;
    remove_lanes(warp, path, lane);
    return true;
}

/* Callees go before their callers, and then the lower rank. */
static bool choose_path(struct warp *warp)
{
    struct path *best = NULL;
    for (struct path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (path->state == READY &&
            (!best || path->frame > best->frame || (path->frame == best->frame && path->rank < best->rank)))
            best = path;
    if (!best)
        return false;
    warp->running = *best;
    remove_lanes(warp, best, ALL_LANES);
    for (const struct path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (path->state == READY && path->frame == warp->running.frame && path->rank < warp->rival_rank)
            warp->rival_rank = path->rank;
    return true;
}

static bool choose(struct warp *warp)
{
    warp->runs_apart =
        !launch.shape.is_counted && launch.kernel->instructions_run + launch.counts.instructions < INSTRUCTIONS_APART;
    warp->rival_rank = UINT_MAX;
    return warp->runs_apart ? choose_lane(warp) : choose_path(warp);
}

/* ---- Running ---- */

static void run_path(struct warp *warp)
{
    struct path *path = &warp->running;
    do {
        const struct instruction *in = launch.instruction = path->next++;
        lane_mask lanes = path->lanes;
        if (in->guard != SINK)
            lanes &= true_lanes(path->frame[in->guard]) ^ (in->is_guard_negated ? ALL_LANES : 0);
        launch.counts.instructions += in->is_counted;
        if (lanes)
            in->run(warp, in, lanes);
    } while (path->lanes && path->next->rank < warp->rival_rank);
    if (path->lanes)
        divert(warp, path->lanes, READY, path->next);
}

static void wake_yielded(struct warp *warp)
{
    for (int i = warp->path_count - 1; i >= 0; i--) {
        struct path path = warp->paths[i];
        if (path.state != YIELDED)
            continue;
        remove_lanes(warp, &warp->paths[i], ALL_LANES);
        path.state = READY;
        add_path(warp, path);
    }
}

bool take_turn(struct warp *warp)
{
    bool has_run = false;
    launch.warp = warp;
    wake_yielded(warp);
    for (; choose(warp); has_run = true) {
        run_path(warp);
        settle_meetings(warp);
        settle_gathering(warp);
    }
    if (has_run && !warp->alive) {
        warp->block->live_warps--;
        settle_barriers(warp->block);
    } else if (has_run && lanes_in_state(warp, AT_BARRIER) == warp->alive) {
        arrive(warp);
    }
    return has_run;
}
