// What devices do not have is one error, at the user's line.

struct Shape {
    __device__ virtual int sides() const
    {
        return 0;
    }
    int corners;
};

__global__ void kernel(Shape *shape, int *out, int Shape::*member) // error: the type 'int Shape::*' is not supported
{
    out[0] = shape->sides();  // error: a virtual call is not supported in device code
    out[1] = *new int(*out);  // error: 'new' is not supported
    out[2] = Shape().corners; // error: which has virtual functions or bases, cannot be made in device code
    asm("exit;");             // error: inline assembly is not supported
    out[3] = shape->*member;  // error: the operator '->*'
    out[4] = shape->Shape::sides();
}
