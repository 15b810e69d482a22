// `acc loop` needs a compute region around it, or a function that devices call.
// CHECK: orphaned_loop.c:28:13: warning: this 'loop' is in no compute region and no routine
// CHECK-NOT: orphaned_loop.c:17:
// CHECK-NOT: orphaned_loop.c:10:
#ifndef CONTRAST
#pragma acc routine vector
#endif
void declared(int *a)
{
#pragma acc loop vector
    for (int i = 0; i < 9; i++)
        a[i] = i;
}

static void called(int *a)
{
#pragma acc loop seq
    for (int i = 0; i < 9; i++)
        a[i] = i;
}

void caller(int *a)
{
#ifndef CONTRAST
#pragma acc serial copy(a [0:9])
#endif
    called(a);
#pragma acc loop gang
    for (int i = 0; i < 9; i++)
        a[i] = i;
}
