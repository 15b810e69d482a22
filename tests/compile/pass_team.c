// A team with a barrier becomes two loops on a CPU. On a GPU it gets shared memory, and the barrier leaves its branch.
// flags: -O1 --dump-after=schedule,thread-loops,placement,barriers
// CHECK: after schedule:
// CHECK: on a CPU
// CHECK: fork {
// CHECK: barrier;
// CHECK: after thread-loops:
// CHECK: on a CPU
// CHECK: fork {
// CHECK: for (int thread_
// CHECK: for (int thread_
// CHECK: after placement:
// CHECK: in CUDA
// CHECK: home shared staged
// CHECK: if ((teams > 1)) {
// CHECK: barrier;
// CHECK: after barriers:
// CHECK: in CUDA
// CHECK: if (((!@skip) && (!(teams > 1)))) {
// CHECK: @skip = 1;
// CHECK: barrier;
// CHECK: if ((@skip == 1)) {
#include <omp.h>

void reverse(int teams, int *a)
{
#pragma omp target teams num_teams(teams) thread_limit(256) map(a[:teams * 256])
    {
        int staged[256];
#pragma omp parallel
        {
            int me = omp_get_thread_num(), *own = a + omp_get_team_num() * 256;
            if (teams > 1) {
                staged[me] = own[me];
#pragma omp barrier
                own[me] = staged[255 - me];
            }
        }
    }
}
