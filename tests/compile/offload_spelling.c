// Misspelt words in offload pragmas.
#pragma offload_attribute(pop) // error: no matching 'push'

void mistakes(int n, float *p)
{
#pragma offload_transfer target(gfx)                    // error: 'target' does not take 'gfx'
#pragma offload_transfer target(mic) in(p : lenght(n))  // error: did you mean 'length'?
#pragma offload_transfer target(mic) signl(p) nocopy(p) // error: did you mean 'signal'?
}
