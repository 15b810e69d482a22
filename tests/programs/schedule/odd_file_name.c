// A source's name stays text on its way through each device's compiler.
#line 1 "o d\"d\\.c"
int main(void)
{
    int sum = 0;
#pragma acc parallel loop reduction(+ : sum)
    for (int i = 0; i < 100; i++)
        sum += i;
    return sum != 4950;
}
