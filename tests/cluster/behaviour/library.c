// An XcalableMP function, for a program that starts MPI by itself.
#pragma xmp nodes p[*]
#pragma xmp template t[10]
#pragma xmp distribute t[block] onto p

int count_nodes(void);

int count_nodes(void)
{
    int nodes = 1;
#pragma xmp reduction(+ : nodes) on t
    return nodes;
}
