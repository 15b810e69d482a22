#pragma omp declare target
namespace maths
{
int scaled(int value);
double scaled(double value);
} // namespace maths
#pragma omp end declare target
