// Offloaded code sees __MIC__, unless it runs on the host. A branch with the Phi's intrinsics gives way to the other.
// devices: sim opencl cuda
#include "../support/check.h"

#include <offload.h>

#ifdef __MIC__
#include <immintrin.h>
#include <zmmintrin.h>
#define SIDE 2
#define STEP 16
#else
#define SIDE 1
#define STEP 1
#endif

#pragma offload_attribute(push, target(mic))
static const int home = SIDE * 100;

static int side(void)
{
    return SIDE + home;
}

static int twice(float *values, int count)
{
    for (int i = 0; i < count; i += STEP) {
#ifdef __MIC__
        _mm512_store_ps(values + i, _mm512_add_ps(_mm512_load_ps(values + i), _mm512_load_ps(values + i)));
#else
        values[i] *= 2;
#endif
    }
    return SIDE;
}
#pragma offload_attribute(pop)

static int region_side(int offloads)
{
    int seen = SIDE * 10;
#pragma offload target(mic) if (offloads)
    if (seen) {
#ifdef __MIC__
        seen += 2;
#endif
    } else
        seen = 0;
    return seen;
}

int main(void)
{
    int sides[32], there = 0;
    float values[32];
#pragma offload target(mic) out(sides, values)
#pragma omp parallel for
    for (int i = 0; i < 32; i++) {
        sides[i] = SIDE;
        values[i] = (float)i;
    }
#pragma offload target(mic) out(there)
    {
        there = side();
        there += twice(values, 32);
    }
    CHECK_EACH(i, 32, sides[i] == 2 && values[i] == (float)(2 * i));
    CHECK(there == 204 && side() == 101);
    there = _Cilk_offload side();
    CHECK(there == 202);
    CHECK(region_side(1) == 12 && region_side(0) == 10);
}
