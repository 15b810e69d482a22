// What a region cannot do is one error, at the user's line, also where it lies in a library's template.
#include <array>
#include <stdexcept>

struct Counted {
    int count = 1;
};

template <class T> void fill(std::array<T, 4> &values, int n)
{
    Counted counted;
#pragma acc parallel loop private(counted) // error: 'private' does not run the constructors of 'Counted'
    for (int i = 0; i < 4; i++) {
        values.at(i) = counted.count; // error: is in the C++ library, which devices do not have
        if (i == n)
            throw i; // error: an exception is not supported in device code
    }
}

template void fill(std::array<int, 4> &, int);
template void fill(std::array<float, 4> &, int);
