// Cilk's keywords where they do not fit.
_Cilk_shared int twice(int value);

int mistakes(int sum)
{
    _Cilk_offload sum;                         // error: must be followed by a call
    sum += _Cilk_spawn _Cilk_offload twice(1); // error: needs a call that is a statement
    return sum;
}
