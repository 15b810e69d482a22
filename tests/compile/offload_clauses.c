// Mistakes in the clauses of offload pragmas.
void mistakes(int n, float *p, float *q, float **rows)
{
#pragma offload_transfer in(p : length(n))           // error: needs a clause 'target(mic)'
#pragma offload_transfer target(mic) in(p)           // error: 'p' is a pointer, so it needs 'length'
#pragma offload_wait target(mic : 0)                 // error: needs 'wait' or 'stream'
#pragma offload_transfer target(mic) status(n) in(n) // error: _Offload_status
    // error+1: 'into' is allowed only in 'in' and 'out'
#pragma offload_transfer target(mic) inout(p [0:n] : into(q [0:n]))
    // error+1: through an array of pointers
#pragma offload_transfer target(mic) in(rows [0:n] [0:n])
    // error+1: 'alloc' must name a section of 'p'
#pragma offload_transfer target(mic) in(p [0:1] : alloc(q [0:n]))
#pragma offload target(mic) mandatory optional // error: both 'mandatory' and 'optional'
    q = p;                                     // error: the region changes the pointer 'q'
}
