// Teams cannot order their iterations, which a conditional lastprivate needs.
int last(int n)
{
    int found = 0;
    // error+1: 'conditional' is not implemented together with 'distribute'
#pragma omp target teams distribute lastprivate(conditional : found)
    for (int i = 0; i < n; i++)
        found = i;
    return found;
}
