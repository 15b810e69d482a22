// What a shared variable cannot do.
_Cilk_shared int total;
int *alias = &total; // error: the address of the shared variable 'total' is not a constant

int mistakes(void)
{
    _Cilk_shared int local = 0;               // error: 'local' is not declared at file scope
#pragma omp parallel for reduction(+ : total) // error: 'reduction' cannot take the shared variable 'total'
    for (int i = 0; i < 4; i++)
        total += i;
    return local;
}
