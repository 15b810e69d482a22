// devices: host
// fails: section_counts.c:8: error: a section of 3 elements is assigned to one of 4
int main(int argc, char **argv)
{
    int a[4], b[4] = {0};
    (void)argv;
    /* The counts are known only now. */
    a[:] = b [0:2 + argc];
    return a[0];
}
