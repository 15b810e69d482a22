// A header of C++ gets one error, at its line.
#include <iostream> // error: <iostream> is C++, which needs clang

int main()
{
    std::cout << 1;
}
// clang: none
