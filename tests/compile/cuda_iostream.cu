// A header of C++ gets one error, at its line.
#include <iostream> // error: <iostream> is C++, which ferrycc does not compile; build this file with nvcc

int main()
{
    std::cout << 1;
}
