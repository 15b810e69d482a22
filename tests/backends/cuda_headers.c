/* Ferry's own declarations of the CUDA driver and NVRTC agree with the toolkit's headers. */
#include "backends/cuda/functions.h"
#include "cuda_layout.h"
#include "fixture.h"

#include <stdio.h>

#if __has_include(<cuda.h>) && __has_include(<nvrtc.h>)
#include <cuda.h>
#include <cudaTypedefs.h>
#include <nvrtc.h>
#endif

#if CUDA_VERSION >= 12000

static void constants_agree(void **state)
{
    (void)state;
#define FERRY_CUDA_CONSTANT(name, value) assert_int_equal(name, value);
#include "backends/cuda/constants.h"
}

static void layouts_agree(void **state)
{
    (void)state;
    const size_t toolkit[] = {CUDA_LAYOUT};
    assert_memory_equal(ferry_cuda_layout, toolkit, sizeof toolkit);
}

/* The header turns a name that has a newer version into a macro, so the two spellings would differ.
 * The second versions of these three came with CUDA 12.2 and 12.8, so Ferry binds the first, which cudaTypedefs.h
 * still describes. */
#undef cuEventElapsedTime
#undef cuMemPrefetchAsync
#undef cuMemAdvise
__typeof__(*(PFN_cuMemPrefetchAsync_v8000)NULL) cuMemPrefetchAsync;
__typeof__(*(PFN_cuMemAdvise_v8000)NULL) cuMemAdvise;
__typeof__(*(PFN_cuEventElapsedTime_v2000)NULL) cuEventElapsedTime;

#define SPELLING(symbol) #symbol
#define CHECK_FUNCTION(result, symbol, ...)         \
    assert_string_equal(#symbol, SPELLING(symbol)); \
    assert_true(__builtin_types_compatible_p(__typeof__(symbol), result(__VA_ARGS__)));

static void functions_agree(void **state)
{
    (void)state;
    FERRY_CUDA_FUNCTIONS(CHECK_FUNCTION)
    FERRY_NVRTC_FUNCTIONS(CHECK_FUNCTION)
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_agree),
        cmocka_unit_test(layouts_agree),
        cmocka_unit_test(functions_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

int main(void)
{
    puts("skipped: the headers of CUDA 12 or later are not installed");
    return SKIPPED;
}

#endif
