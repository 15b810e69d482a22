// In C++, characters and truth values are narrower than int.
// CHECK-NOT: error
#ifdef CONTRAST
static_assert(sizeof 'x' == sizeof(int), "as in C");
#endif
auto letter = 'x';
const int width = 4;
static_assert(width == 4, "a constant");

__global__ void measure(int n, char c, short s)
{
    auto holds = n > 2;
    const auto done = false;
    static_assert(sizeof('a') == 1 && sizeof 'a' == 1 && sizeof letter == 1, "characters");
    static_assert(sizeof(n < 2) == 1 && sizeof !n == 1 && sizeof holds == 1 && sizeof done == 1, "truth values");
    static_assert(sizeof(n ? c : 'a') == 1 && sizeof(n ? s : s) == 2, "choices between equal types");
    static_assert(sizeof(n ? c : s) == 4 && sizeof(+'a') == 4 && sizeof((int)'a') == 4, "promotions");
}
