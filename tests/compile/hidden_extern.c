// The host code for a region names its variables from outside, where this one is hidden.
int level = 7;

int sum(void)
{
    int level = 1, total = 0;
#pragma acc serial copy(total)
    {
        extern int level; // error: a region cannot declare 'level' extern while another variable has that name
        total = level;
    }
    {
        extern int level;
#pragma acc serial copy(total)
        total += level;
    }
    return total + level;
}
