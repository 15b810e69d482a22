// Mistakes in XcalableMP directives that show as they are read.
// clang-format off
#pragma xmp nodes p[*]
#pragma xmp nodes p[2] // error: 'p' is already declared
#pragma xmp node q[2] // error: unknown XcalableMP directive 'node'; did you mean 'nodes'?
#pragma xmp template grid[8][8]
#pragma xmp template half[:][8] // error: unless all are ':'
#pragma xmp template t[8]
#pragma xmp distribute grid[block] onto p // error: 'grid' has 2 dimensions, but the number of formats is 1
#pragma xmp distribute grid[block][block] onto p // error: 'p' has 1 dimension, but the number of formats other than '*' is 2
#pragma xmp distribute grid[blok][*] onto p // error: unknown distribution 'blok'; did you mean 'block'?
#pragma xmp distribute gird[block][*] onto p // error: 'gird' is not a node array or a template; did you mean 'grid'?
#pragma xmp distribute t[block] onto p
double a[8], b[8][8], c[8];
#pragma xmp align a[i] with t[i]
#pragma xmp align a[i] with t[i] // error: 'a' is already aligned
#pragma xmp align b[i] with t[i] // error: 'b' has 2 dimensions, but the number of subscripts is 1
#pragma xmp align b[i][j] with grid[i][j] // error: the template 'grid' is not distributed
#pragma xmp align c[i] with t[j] // error: 'j' matches no further subscript of 'c'
#pragma xmp align c[i] with t[i * 2] // error: expected ']' before '*'
#pragma xmp shadow c[1] // error: 'c' is not aligned with a template
#pragma xmp barrier // error: 'barrier' must be inside a function
int images:[2]; // error: the last codimension must be '*'

void f(double x)
{
#pragma xmp reflect (a) widht(1) // error: 'widht' is not a clause of 'reflect'; did you mean 'width'?
#pragma xmp reflect (a) async(x) // error: expected an integer, but this has type 'double'
#pragma xmp reduction (firstmax: x) // error: 'firstmax' is allowed only in a loop's reduction
#pragma xmp bcast (x) from p[0][0] // error: 'p' needs 1 subscript
#pragma xmp loop on t[2 * i] // error: a loop's index must stand alone here
    for (int i = 0; i < 4; i++) a[i] = 0;
#pragma xmp loop on t[i] expand(1) margin(1) // error: 'margin' repeats or contradicts an earlier clause
    for (int i = 0; i < 4; i++) a[i] = 0;
#pragma xmp task // error: 'task' needs an 'on' clause
    x = 0;
#pragma xmp task on p[0] // error: 'task' must be followed by a statement
}
