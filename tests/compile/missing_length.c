// A section of a pointer has no length to default to.
void enter(float *a)
{
    // error+1: length
#pragma acc enter data copyin(a [0:])
}
