// XcalableMP that is well formed, and has no meaning.
// clang-format off
#pragma xmp nodes p[*]
#pragma xmp template t[8]
#pragma xmp template round[8]
#pragma xmp distribute t[block] onto p
#pragma xmp distribute round[cyclic] onto p
double a[8], plain[8], square[8][8], remote[8]:[*];
double filled[8] = {1}; // error: the aligned array 'filled' cannot have an initializer
int whole[8];
#pragma xmp align [i] with t[i] :: a, filled, whole

double f(double *pointer, double x)
{
    int local:[*]; // error: the coarray 'local' must be declared at file scope
#pragma xmp reflect (plain) // error: 'plain' is not an aligned array
#pragma xmp reflect (a) width(1, 1) // error: 'width' needs one entry for each of the 1 axes of 'a'
#pragma xmp reduction (&: x) // error: this reduction cannot combine values of type 'double'
#pragma xmp bcast (square[0:2][0:2]) // error: a section here must be contiguous
#pragma xmp gmove
    plain[:] = a[:] + 1; // error: each side of a 'gmove' must be a variable, an element or a section
#pragma xmp gmove
    a[:] = whole[:]; // error: 'gmove' does not convert 'int' to 'double'
#pragma xmp loop on t[i]
    for (int i = 1; i < 8; i *= 2) a[i] = 0; // error: this loop cannot be split over nodes, because its step
#pragma xmp loop on t[0] // error: 'on' has no subscript that is the index of a loop here
    for (int i = 0; i < 8; i++) a[i] = 0;
#pragma xmp loop on round[i] expand(1)
    for (int i = 0; i < 8; i++) a[i] = 0; // error: a distribution that is not cyclic
#pragma acc parallel private(a) // error: the aligned array 'a' cannot be private
    {
#pragma xmp barrier // error: 'barrier' is not allowed in a compute region
        x = remote[0]:[1]; // error: another image cannot be reached from a compute region
    }
#pragma xmp loop on t[i]
#pragma acc parallel loop default(none) // error: 'a' needs a data clause, because of default(none)
    for (int i = 0; i < 8; i++) a[i] = 0;
    double *moving, **holder;
#pragma xmp align moving[i] with t[i]
    moving++; // error: 'moving' must stay at the start of an aligned array
    holder = &moving; // error: the address of the aligned pointer 'moving' may only be an argument of a call
#pragma acc serial
    moving = pointer; // error: the aligned pointer 'moving' must keep its value in a compute region
    plain[0:4] = plain[0:5]; // error: this section has 5 elements, but the target has 4
    plain[:] = square[:][:]; // error: this has 2 sections, but the other operand has 1
    pointer[:] = 0; // error: this section needs a count
    plain[0]:[1] = 0; // error: 'plain' is not a coarray
    remote[0]:[1][2] = 0; // error: 'remote' needs 1 cosubscript
    return plain[0:2]; // error: a section is allowed only in an assignment statement or a directive
}
