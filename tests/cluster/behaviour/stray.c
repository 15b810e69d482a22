// A region whose subscripts count from each rank's first element.
#pragma xmp nodes p[2]
#pragma xmp template t[8]
#pragma xmp distribute t[block] onto p
int a[8], b[8];
#pragma xmp align[i] with t[i] ::a, b

int main(void)
{
    const int local[] = {0, 1, 2, 3, 0, 1, 2, 3};
#pragma xmp loop on t[i]
#pragma acc parallel loop
    for (int i = 0; i < 8; i++) {
        const int k = local[i];
        b[i] = a[k];
    }
}
