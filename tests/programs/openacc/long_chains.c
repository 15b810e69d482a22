// Tables and chains of 320 parts, where OpenCL's compilers allow brackets to nest only 256 deep.
// devices: sim opencl
#include "../support/check.h"

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): these are pieces of expressions
#define FOUR(each, n) each(4 * (n)) each(4 * (n) + 1) each(4 * (n) + 2) each(4 * (n) + 3)
#define SIXTEEN(each, n) FOUR(each, 4 * (n)) FOUR(each, 4 * (n) + 1) FOUR(each, 4 * (n) + 2) FOUR(each, 4 * (n) + 3)
#define MANY(each, n) SIXTEEN(each, 4 * (n)) SIXTEEN(each, 4 * (n) + 1) SIXTEEN(each, 4 * (n) + 2) SIXTEEN(each, 4 * (n) + 3)
#define ALL(each) MANY(each, 0) MANY(each, 1) MANY(each, 2) MANY(each, 3) MANY(each, 4)
#define ENTRY(n) 3 * (n),
#define BRANCH(n) if (i == (n)) out[1] = -(n); else
#define OR(n) i == 2 * (n) ||
#define CHOICE(n) i == (n) ? (n) + 1 :
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

int main(void)
{
    int i = 318, out[4];
#pragma acc serial copyout(out)
    {
        const int table[] = {ALL(ENTRY)};
        out[0] = table[i];
        ALL(BRANCH) out[1] = 0;
        out[2] = ALL(OR) 0;
        out[3] = ALL(CHOICE) 0;
    }
    CHECK(out[0] == 3 * i && out[1] == -i && out[2] == 1 && out[3] == i + 1);
}
