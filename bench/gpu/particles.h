/* particles.h: pushes SIZE particles, which are structs that a struct of parameters leads to. */
#include "harness.h"

struct vector {
    float x, y, z;
};

struct particle {
    struct vector position;
    float mass;
    struct vector velocity;
    float charge;
};

static struct problem {
    int n;
    struct particle *old, *next;
    struct vector field;
    float drag, interval;
} posed;

static struct problem *pose(int n, int shape)
{
    require(!shape, "there is no SHAPE");
    struct particle *old = (struct particle *)random_array(n * sizeof(struct particle) / sizeof(float), 1, 2);
    posed = (struct problem){n, old, NEW_ARRAY(struct particle, n), {1, -2, 3}, 0.875f, 0.125f};
    return &posed;
}

static double verify(const struct problem *p)
{
    for (const struct particle *old = p->old, *next = p->next; old < p->old + p->n; old++, next++) {
        double kick = p->interval * old->charge / old->mass, vx = p->drag * old->velocity.x + kick * p->field.x;
        double vy = p->drag * old->velocity.y + kick * p->field.y, vz = p->drag * old->velocity.z + kick * p->field.z;
        double error = fabs(next->velocity.x - vx) + fabs(next->position.x - old->position.x - p->interval * vx) +
                       fabs(next->velocity.y - vy) + fabs(next->position.y - old->position.y - p->interval * vy) +
                       fabs(next->velocity.z - vz) + fabs(next->position.z - old->position.z - p->interval * vz);
        expect("a particle's error", error + (next->mass != old->mass) + (next->charge != old->charge), 0, 1e-5);
    }
    return 2.0 * sizeof(struct particle) * p->n;
}
