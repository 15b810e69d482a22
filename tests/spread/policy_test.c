/* policy_test.c: the scheduling policy in simulated time, with no threads and no devices. */
#include "../programs/support/check.h"
#include "spread/balance.h"

#include <math.h>
#include <string.h>

enum { MOST_DEVICES = 64, MOST_ITERATIONS = 1 << 20 };

typedef double cost_rule(double position);

typedef struct device {
    double speed, latency, ready_at;
    int fails_after; /* chunks; 0 for never */
    ferry_chunk chunk;
    double started, ends;
    int chunks;
    bool is_late;
} device;

typedef struct machine {
    int count;
    device devices[MOST_DEVICES];
    ferry_worker workers[MOST_DEVICES];
    ferry_pace paces[MOST_DEVICES];
    ferry_policy settings;
    ferry_balance balance;
    int runs;
    long moved; /* iterations that another device ran last time */
} machine;

static double cost_before[MOST_ITERATIONS + 1];
static unsigned char times_run[MOST_ITERATIONS], ran_on[MOST_ITERATIONS];

static double flat(double x)
{
    return 1 + 0 * x;
}

static double rising(double x)
{
    return x;
}

static double falling(double x)
{
    return exp(-5 * x);
}

static double hump(double x)
{
    return 0.01 + (x > 0.4 && x < 0.7);
}

/* The whole loop takes `seconds` at speed 1. */
static void set_loop(machine *m, long total, cost_rule *rule, double seconds)
{
    m->settings.total = total;
    for (long i = 0; i < total; i++)
        cost_before[i + 1] = cost_before[i] + rule(((double)i + 0.5) / (double)total);
    double scale = seconds / cost_before[total];
    for (long i = 1; i <= total; i++)
        cost_before[i] *= scale;
}

static machine *new_machine(int count, const double *speeds)
{
    machine *m = zeroed(1, sizeof *m);
    m->count = count;
    for (int i = 0; i < count; i++)
        m->devices[i] = (device){.speed = speeds ? speeds[i] : pow(100, (i * 37 % 64) / 63.0), .latency = 10e-6};
    return m;
}

static void hand_out(machine *m, ferry_policy *policy, double now)
{
    for (int i = 0; i < m->count; i++) {
        device *d = &m->devices[i];
        if (isfinite(d->ends) || !ferry_policy_next(policy, i, &d->chunk))
            continue;
        CHECK(ferry_chunk_size(d->chunk) > 0 && ferry_chunk_size(d->chunk) <= m->workers[i].most);
        d->started = now;
        d->ends = now + d->latency + (cost_before[d->chunk.end] - cost_before[d->chunk.begin]) / d->speed;
    }
}

static void arrive(machine *m, ferry_policy *policy, int index)
{
    device *d = &m->devices[index];
    if (d->is_late) {
        d->is_late = false;
        m->workers[index].is_available = true;
    } else if (d->fails_after && d->chunks == d->fails_after) {
        ferry_policy_fail(policy, index, d->chunk);
    } else {
        ferry_policy_done(policy, index, d->chunk, d->ends - d->started, 0);
        d->chunks++;
        for (long i = d->chunk.begin; i < d->chunk.end; i++) {
            times_run[i]++;
            m->moved += ran_on[i] != index;
            ran_on[i] = (unsigned char)index;
        }
    }
    d->ends = INFINITY;
}

static ferry_policy start(machine *m)
{
    ferry_policy policy = m->settings;
    policy.workers = m->workers;
    policy.count = m->count;
    policy.is_repeat = m->runs > 0;
    for (int i = 0; i < m->count; i++) {
        device *d = &m->devices[i];
        d->is_late = d->ready_at > 0;
        d->ends = d->is_late ? d->ready_at : INFINITY;
        d->chunks = 0;
        policy.expects_more |= d->is_late;
        m->workers[i] =
            (ferry_worker){.pace = m->paces[i],
                           .is_available = !d->is_late,
                           .grain = 1,
                           .multiple = m->count <= 2 ? 32 : 0, /* as CPUs beside each other; many devices are GPUs */
                           .most = policy.total,
                           .least_seconds = 100e-6};
    }
    ferry_balance_weigh(&m->balance, &policy, m->runs++ > 0);
    ferry_policy_start(&policy);
    m->moved = 0;
    memset(times_run, 0, (size_t)policy.total);
    return policy;
}

/* Checks that each iteration runs once, and returns the part of the devices' summed speed that the run reached. */
static double simulate(machine *m)
{
    ferry_policy policy = start(m);
    double now = 0;
    double speed = 0;
    for (long done = 0; done < policy.total;) {
        hand_out(m, &policy, now);
        int first = 0;
        for (int i = 1; i < m->count; i++)
            first = m->devices[i].ends < m->devices[first].ends ? i : first;
        now = m->devices[first].ends;
        CHECK(isfinite(now));
        done -= m->workers[first].done;
        arrive(m, &policy, first);
        done += m->workers[first].done;
    }
    CHECK_EACH(i, (int)policy.total, times_run[i] == 1);
    ferry_balance_learn(&m->balance, &policy);
    ferry_policy_end(&policy);
    for (int i = 0; i < m->count; i++) {
        m->paces[i] = m->workers[i].pace;
        speed += m->devices[i].speed;
    }
    return cost_before[policy.total] / speed / now;
}

static void discard(machine *m)
{
    free(m->balance.weights);
    free(m->balance.rates);
    free(m);
}

static void require(const char *what, double reached, double wanted)
{
    printf("%s: %.3f\n", what, reached);
    CHECK(reached >= wanted);
}

static void unequal_devices_finish_together(int count, const double *speeds, double seconds)
{
    cost_rule *rules[] = {flat, rising, falling, hump};
    for (int rule = 0; rule < 4; rule++) {
        machine *m = new_machine(count, speeds);
        set_loop(m, MOST_ITERATIONS, rules[rule], seconds);
        printf("%d devices, costs %d\n", count, rule);
        require("  first run", simulate(m), 0.92);
        require("  second run", simulate(m), 0.95);
        discard(m);
    }
}

static void few_dear_iterations_keep_all_busy(void)
{
    static const double equal[8] = {1, 1, 1, 1, 1, 1, 1, 1};
    for (long total = 1; total <= 16; total++) {
        machine *m = new_machine(8, equal);
        set_loop(m, total, flat, (double)total);
        for (int run = 0; run < 2; run++)
            CHECK(simulate(m) > 0.99 * (double)total / 8 / ceil((double)total / 8));
        discard(m);
    }
}

static void a_useless_device_holds_nobody_up(void)
{
    machine *m = new_machine(2, (const double[]){1, 0.001});
    set_loop(m, 100000, flat, 0.1);
    require("beside a very slow device", simulate(m), 0.97);
    require("and again", simulate(m), 0.995);
    CHECK(m->devices[0].chunks == 1 && m->devices[1].chunks == 0);
    m->devices[1].speed = 1;
    double reached = 0;
    for (int run = 0; run < 70; run++)
        reached = simulate(m);
    require("once it has become fast", reached, 0.95);
    discard(m);
}

static void late_and_lost_devices(void)
{
    machine *m = new_machine(3, (const double[]){1, 1, 1});
    set_loop(m, 100000, rising, 3);
    m->devices[1].ready_at = 1;
    m->devices[2].ready_at = 1000;
    require("with devices that compile", simulate(m), 0.98 / 2);
    discard(m);
    for (int dealing = FERRY_DEAL_FREELY; dealing <= FERRY_DEAL_BY_DATA; dealing++) {
        m = new_machine(MOST_DEVICES, NULL);
        m->settings.dealing = (ferry_dealing)dealing;
        set_loop(m, 100000, hump, 100);
        for (int i = 1; i < MOST_DEVICES; i++)
            m->devices[i].fails_after = 1 + i % 3;
        simulate(m);
        discard(m);
    }
}

static void resident_data_moves_only_when_that_pays(void)
{
    machine *m = new_machine(2, (const double[]){1, 1.05});
    m->settings = (ferry_policy){.dealing = FERRY_DEAL_BY_DATA, .iteration_bytes = 16000};
    set_loop(m, 4000, flat, 4e-3);
    simulate(m);
    for (int run = 0; run < 50; run++) {
        simulate(m);
        CHECK(m->moved == 0);
    }
    m->devices[1].speed = 3;
    int moves = 0;
    for (int run = 0; run < 50; run++) {
        simulate(m);
        moves += m->moved > 0;
    }
    CHECK(moves == 1);
    require("resident, bound by memory", simulate(m), 0.95);
    discard(m);

    m = new_machine(MOST_DEVICES, NULL);
    m->settings = (ferry_policy){.dealing = FERRY_DEAL_BY_DATA, .iteration_bytes = 8};
    set_loop(m, MOST_ITERATIONS, rising, 1000);
    require("resident, bound by computation", simulate(m), 0.92);
    discard(m);
}

int main(void)
{
    unequal_devices_finish_together(2, (const double[]){1, 1.0 / 3}, 0.2);
    unequal_devices_finish_together(MOST_DEVICES, NULL, 1000);
    few_dear_iterations_keep_all_busy();
    a_useless_device_holds_nobody_up();
    late_and_lost_devices();
    resident_data_moves_only_when_that_pays();
}
