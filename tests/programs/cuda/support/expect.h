/* expect.h: checks that name their line. */
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition) expect((condition) != 0, #condition, __LINE__)
#define OK(call) EXPECT((call) == cudaSuccess)
/* The call fails with this code, which is then the last error, once. */
#define FAILS(call, error) EXPECT((call) == (error) && cudaGetLastError() == (error) && !cudaGetLastError())

static void expect(int holds, const char *condition, int line)
{
    if (holds)
        return;
    fprintf(stderr, "line %d: %s does not hold\n", line, condition);
    exit(1);
}
