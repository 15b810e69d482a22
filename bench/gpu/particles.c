#include "particles.h"

KERNEL void push(struct problem *p)
{
#pragma acc parallel loop present(p[:1])
    for (int i = 0; i < p->n; i++) {
        float kick = p->interval * p->old[i].charge / p->old[i].mass;
        p->next[i].velocity.x = p->drag * p->old[i].velocity.x + kick * p->field.x;
        p->next[i].velocity.y = p->drag * p->old[i].velocity.y + kick * p->field.y;
        p->next[i].velocity.z = p->drag * p->old[i].velocity.z + kick * p->field.z;
        p->next[i].position.x = p->old[i].position.x + p->interval * p->next[i].velocity.x;
        p->next[i].position.y = p->old[i].position.y + p->interval * p->next[i].velocity.y;
        p->next[i].position.z = p->old[i].position.z + p->interval * p->next[i].velocity.z;
        p->next[i].mass = p->old[i].mass;
        p->next[i].charge = p->old[i].charge;
    }
}

static void step(struct problem *p)
{
    if (!acc_is_present(p, sizeof *p)) {
#pragma acc enter data copyin(p[:1]) attach(p->old, p->next)
    }
    push(p);
}
