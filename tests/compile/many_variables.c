// A kernel with more than 4096 bytes of arguments is left out, so that a GPU's compiler accepts the others.
// flags: --emit=cuda
// CHECK: is left out: "more variables than a kernel's arguments hold
// CHECK: FERRY_KERNEL ferry_kernel_few
#define FOUR(each, name) each(name##0) each(name##1) each(name##2) each(name##3)
#define SIXTEEN(each, name) FOUR(each, name##0) FOUR(each, name##1) FOUR(each, name##2) FOUR(each, name##3)
#define MANY(each, name) SIXTEEN(each, name##0) SIXTEEN(each, name##1) SIXTEEN(each, name##2) SIXTEEN(each, name##3)
#define ALL(each) \
    MANY(each, a) MANY(each, b) MANY(each, c) MANY(each, d) MANY(each, e) MANY(each, f) MANY(each, g) MANY(each, h)
#define DECLARE(name) double name = *sum;
#define ADD(name) *sum += name;

void many(double *sum)
{
    ALL(DECLARE)
#pragma acc serial copy(sum[:1])
    {
        ALL(ADD)
    }
}

void few(double *sum)
{
#pragma acc serial copy(sum[:1])
    *sum = 1;
}
