// Runs XcalableMP on the odd and on the even ranks of three, as two separate jobs.
#include <xmp.h>

int count_nodes(void);

int main(int argc, char **argv)
{
    int rank = 0;
    MPI_Comm half;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    xmp_init(half);
    int wrong = count_nodes() != 2 - rank % 2 || xmpc_all_node_num() != rank / 2;
    PMPI_Finalize(); // as in a file that knows nothing of XcalableMP; the reports must be gathered all the same
    return wrong;
}
