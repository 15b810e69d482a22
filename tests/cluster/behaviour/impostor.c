/* Poses as an MPI of the version in IMPOSTOR that was built for CUDA, with UCX loaded if IMPOSTOR_UCX is set.
 * It tells what Ferry has set for Open MPI, and stops when it is given a halo. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#pragma xmp nodes p[2]
#pragma xmp template t[8]
#pragma xmp distribute t[block] onto p
int a[8];
#pragma xmp align a[i] with t[i]
#pragma xmp shadow a[1]

int MPIX_Query_cuda_support(void)
{
    return 1;
}

int MPI_Get_library_version(char *version, int *length)
{
    *length = snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "%s", getenv("IMPOSTOR"));
    return MPI_SUCCESS;
}

int MPI_Start(MPI_Request *request)
{
    (void)request;
    puts("MPI gets the halo");
    fflush(stdout);
    return MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(void)
{
    printf("components for windows: %s\n", getenv("OMPI_MCA_osc") ? "all" : "the site's");
    if (getenv("IMPOSTOR_UCX") && !dlopen("libucp.so.0", RTLD_LAZY))
        puts("there is no UCX");
    fflush(stdout);
#pragma acc data copy(a)
    {
#pragma xmp reflect(a) acc
    }
}
