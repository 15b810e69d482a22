// cudaMemcpy, which stages pageable memory itself. An upload may return before the data has arrived.
#include "../gpu/transfer.h"

static void step(problem *p)
{
    before_copy(p);
    if (p->downloads)
        check(cudaMemcpy(p->values, on_device(p->values), p->n * sizeof(int), cudaMemcpyDeviceToHost));
    else
        check(cudaMemcpy(on_device(p->values), p->values, p->n * sizeof(int), cudaMemcpyHostToDevice));
    finish();
    after_copy(p);
}
