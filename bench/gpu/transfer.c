#include "transfer.h"

static void step(struct problem *p)
{
    before_copy(p);
#pragma acc update device(p->values[:p->n]) if (!p->downloads)
#pragma acc update self(p->values[:p->n]) if (p->downloads)
    after_copy(p);
}
