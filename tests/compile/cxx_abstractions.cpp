// Classes, operators, std::max and lambdas leave nothing that keeps a loop from being vectorised.
// flags: -O2 -Minfo
#include <algorithm>

struct Vector {
    float x, y;
    Vector(float first, float second) : x(first), y(second)
    {
    }
    Vector operator*(const float &by) const
    {
        return {x * by, y * by};
    }
    Vector &operator+=(const Vector &other)
    {
        x += other.x, y += other.y;
        return *this;
    }
};

template <class Body> void for_each(int n, Body body)
{
// CHECK: cxx_abstractions.cpp:26:
// CHECK: ; vectorised
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++)
        body(i);
}

void step(int n, const float *a, const float *b, float *out, float by)
{
    for_each(n, [=](int i) {
        Vector v(a[i], b[i]);
        v += v * by;
        out[i] = std::max(v.x * v.y, 0.0F);
    });
}
