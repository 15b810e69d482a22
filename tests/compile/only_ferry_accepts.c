// Code that other compilers refuse, or that only old ones run as meant, gets a warning at its line.
// flags: -c -o /dev/null
// CHECK: only_ferry_accepts.c:16:
// CHECK: warning: OpenACC allows no gang loop inside a worker or vector loop
// CHECK: warning: OpenMP needs a 'declare reduction' for 'struct pair'
// CHECK: warning: the result of this reduction is lost
struct pair {
    int a, b;
};

void run(int *x, struct pair sum, int lost)
{
#pragma acc parallel copy(x [0:100])
#pragma acc loop vector
    for (int i = 0; i < 10; i++)
#pragma acc loop gang
        for (int j = 0; j < 10; j++)
            x[10 * i + j] = 0;
#pragma omp target parallel for reduction(+ : sum)
    for (int i = 0; i < 10; i++)
        sum.a += i;
#pragma omp target
#pragma omp parallel for reduction(+ : lost)
    for (int i = 0; i < 10; i++)
        lost += i;
}
