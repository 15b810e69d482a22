// Collectives on more sets of nodes than the library keeps communicators for. It counts them through MPI's profiling
// interface.
// ranks: 10
// launches: none
#include "support/language.h"

#include <mpi.h>
#include <stdbool.h>

#pragma xmp nodes p[10]

static int made, freed;

int MPI_Comm_create_group(MPI_Comm whole, MPI_Group members, int tag, MPI_Comm *out)
{
    made++;
    return PMPI_Comm_create_group(whole, members, tag, out);
}

int MPI_Comm_free(MPI_Comm *communicator)
{
    freed++;
    return PMPI_Comm_free(communicator);
}

static void use_set(int first, int count, int step)
{
    int me = xmpc_node_num(), sum = 1, sent = me;
    bool is_member = me >= first && (me - first) % step == 0 && (me - first) / step < count;
#pragma xmp reduction(+ : sum) on p[first : count : step]
#pragma xmp barrier on p[first : count : step]
#pragma xmp bcast(sent) from p[first] on p[first : count : step]
    EXPECT(sum == (is_member ? count : 1) && sent == (is_member ? first : me));
}

int main(void)
{
    for (int step = 1; step < 10; step++)
        for (int first = 0; first < 10; first++)
            for (int count = 2; first + (count - 1) * step < 10; count++)
                use_set(first, count, step);
    EXPECT(made - freed <= 32 && (xmpc_node_num() != 4 || freed > 0));

    // One that is still in use outlives the directive.
    int sum = 1;
#pragma xmp reduction(+ : sum) on p[4 : 2 : 5] async(1)
#pragma xmp wait_async(1)
    EXPECT(sum == (xmpc_node_num() % 5 == 4 ? 2 : 1));
}
