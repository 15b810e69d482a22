// Prints each rank's number, devices, count of threads and CPUs. It asks MPI for threads too late.
#define _GNU_SOURCE
#include <omp.h>
#include <openacc.h>
#include <sched.h>
#include <stdio.h>
#include <xmp.h>

#pragma xmp nodes p[*]

int main(void)
{
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
    int omp_device = omp_get_num_devices() ? omp_get_default_device() : -1;
    printf("%d %d %d %d", xmpc_node_num(), acc_get_device_num(acc_device_not_host), omp_device, omp_get_max_threads());
    cpu_set_t mask;
    sched_getaffinity(0, sizeof mask, &mask);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &mask))
            printf(" %d", cpu);
    printf("\n");
}
