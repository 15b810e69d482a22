// default(none) names the array that has no clause.
float first(void)
{
    float samples[8];
    // error+1: samples
    _Pragma("acc serial default(none)") samples[0] = 1;
    return samples[0];
}
