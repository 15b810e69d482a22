// What a shared variable cannot do.
_Cilk_shared int total;
int *alias = &total; // error: the address of the shared variable 'total' is not a constant

int mistakes(void)
{
    _Cilk_shared int local = 0; // error: 'local' is not declared at file scope
    return local;
}
