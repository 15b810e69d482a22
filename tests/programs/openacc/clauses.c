// The rarer clauses: gangs in several dimensions, device_type, declare in a function, and lists of device types.
#include "../support/check.h"

static void declared_in_function(int *out)
{
    static int offsets[4] = {5, 6, 7, 8};
#pragma acc declare copyin(readonly : offsets) copyout(zero : out[:5])
#pragma acc parallel loop
    for (int i = 0; i < 4; i++)
        out[i] = offsets[i] * i;
}

int main(void)
{
#pragma acc init device_type(default, host)
    int visits[8][6][4] = {0}, gangs = 0, out[5] = {0};
#pragma acc parallel num_gangs(2, 3, 2)
#pragma acc loop gang(dim : 3)
    for (int i = 0; i < 8; i++)
#pragma acc loop gang(dim : 2)
        for (int j = 0; j < 6; j++)
#pragma acc loop gang(dim : 1)
            for (int k = 0; k < 4; k++)
                visits[i][j][k]++;
    CHECK_EACH(i, 8 * 6 * 4, visits[i / 24][i / 4 % 6][i % 4] == 1);

#pragma acc parallel reduction(+ : gangs) num_gangs(2) device_type(radeon) num_gangs(3) device_type(*) num_gangs(5)
    gangs++;
    CHECK(gangs == 5);

    declared_in_function(out);
    CHECK_EACH(i, 5, out[i] == (i < 4 ? (5 + i) * i : 0));
}
