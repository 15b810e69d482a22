/* Generated code compiles under the oldest standard. */
// flags: -std=gnu89
// devices: host sim
int main(void)
{
    int i, sum = 0;
#pragma acc parallel loop reduction(+ : sum)
    for (i = 0; i < 100; i++)
        sum += i;
    return sum != 4950;
}
