// With a shared heap, regions use what `new` and the library's containers allocate.
// flags: -fmanaged
// devices: sim
#include "../support/check.h"

#include <vector>

int main()
{
    auto *values = new std::vector<int>(100, 2);
#pragma acc parallel loop
    for (size_t i = 0; i < values->size(); i++)
        (*values)[i] *= int(i);
    CHECK_EACH(i, 100, (*values)[i] == 2 * i);
    delete values;
}
