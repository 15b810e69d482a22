// A variable that exists only on devices cannot start as the address of one that need not be there.
int table[4];

int first(void)
{
    int seen = 0;
#pragma acc serial copyout(seen)
    {
        // error+1: starts as the address of 'table', which does not
        static int *cursor = table + 1;
        seen = *cursor;
    }
    return seen;
}
