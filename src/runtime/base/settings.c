#include "base/settings.h"

#include "base/entry.h"

#include <stdlib.h>

const ferry_setting ferry_settings[FERRY_SETTING_COUNT] = {
    [FERRY_SETTING_DEVICES] =
        {.name = "FERRY_DEVICES",
         .help = "The accelerators, in order, such as cuda, cuda:1, opencl, cpu or sim,sim; host for none",
         .if_unset = "the CUDA GPUs, else the OpenCL GPUs"},
    [FERRY_SETTING_REPORT] =
        {.name = "FERRY_REPORT",
         .help = "1 prints a summary at exit, and calls one by call site; a file name (%r is the rank) gets it as JSON",
         .if_unset = "no report"},
    [FERRY_SETTING_TRACE] = {.name = "FERRY_TRACE",
                             .help = "A file name (%r is the rank); gets a timeline that Perfetto opens",
                             .if_unset = "no trace"},
    [FERRY_SETTING_CACHE] = {.name = "FERRY_CACHE",
                             .help = "The folder of compiled kernels",
                             .if_unset = "under XDG_CACHE_HOME"},
    [FERRY_SETTING_CACHE_SIZE] =
        {.name = "FERRY_CACHE_SIZE",
         .help = "The most that the folder holds, as 64M or 1G; kernels unused for longest go first",
         .if_unset = "256M"},
    [FERRY_SETTING_SPECIALISE] = {.name = "FERRY_SPECIALISE",
                                  .help = "Whether a GPU launch compiles a variant of its kernel: always or never",
                                  .if_unset = "large launches do"},
    [FERRY_SETTING_STACK_SIZE] = {.name = "FERRY_STACK_SIZE",
                                  .help = "The stack of each CUDA thread once a kernel recurses, as 32K",
                                  .if_unset = "all share a sixteenth of the GPU's memory, up to 64K each"},
    [FERRY_SETTING_FARM_WORKERS] = {.name = "FERRY_FARM_WORKERS",
                                    .help = "Host threads that take batches of a farm; may be 0",
                                    .if_unset = "the host's threads less one for each accelerator, and at least 1"},
    [FERRY_SETTING_HALO] = {.name = "FERRY_HALO",
                            .help = "Forces a path for halos: direct, persistent or staged",
                            .if_unset = "the shortest there is"},
    [FERRY_SETTING_MESSAGE_BYTES] = {.name = "FERRY_MESSAGE_BYTES",
                                     .help =
                                         "The most data in one MPI call of the cluster library; more goes in pieces",
                                     .if_unset = "1073741824"},
    [FERRY_SETTING_CHECK_ACCESSES] =
        {.name = "FERRY_CHECK_ACCESSES",
         .help = "Under -fsanitize=offload, how many million accesses of each kernel are searched for conflicts",
         .if_unset = "10"},
    [FERRY_SETTING_MPI] = {.name = "FERRY_MPI",
                           .help = "The MPI that ferrycc and ferry run use: openmpi or mpich",
                           .if_unset = "the one behind mpicc when Ferry was built"},
    [FERRY_SETTING_CC] = {.name = "FERRY_CC",
                          .help = "The host compiler that ferrycc runs: a gcc or a clang",
                          .if_unset = "cc"},
    [FERRY_SETTING_ACC_DEVICE_TYPE] = {.name = "ACC_DEVICE_TYPE",
                                       .help = "OpenACC's first device type: host, not_host, nvidia or radeon",
                                       .if_unset = "an accelerator if there is one"},
    [FERRY_SETTING_ACC_DEVICE_NUM] = {.name = "ACC_DEVICE_NUM",
                                      .help = "OpenACC's first device number",
                                      .if_unset = "0"},
    [FERRY_SETTING_ACC_PROFLIB] = {.name = "ACC_PROFLIB",
                                   .help = "Libraries that use OpenACC's profiling interface, with ; between",
                                   .if_unset = "none"},
    [FERRY_SETTING_OMP_DEFAULT_DEVICE] = {.name = "OMP_DEFAULT_DEVICE",
                                          .help = "OpenMP's first default device",
                                          .if_unset = "0"},
    [FERRY_SETTING_OMP_TARGET_OFFLOAD] = {.name = "OMP_TARGET_OFFLOAD",
                                          .help = "mandatory forbids falling back to the host; disabled hides the "
                                                  "accelerators from OpenMP",
                                          .if_unset = "default"},
    [FERRY_SETTING_OMP_NUM_THREADS] = {.name = "OMP_NUM_THREADS",
                                       .help = "Threads of the host, and of each sim device without threads=",
                                       .if_unset = "one for each CPU"},
    [FERRY_SETTING_OFFLOAD_DEVICES] = {.name = "OFFLOAD_DEVICES",
                                       .help = "Which of the accelerators to use, by number; none for none",
                                       .if_unset = "all"},
    [FERRY_SETTING_OFFLOAD_REPORT] = {.name = "OFFLOAD_REPORT",
                                      .help = "1 to 3: lines on standard error for each offload pragma",
                                      .if_unset = "silent"},
    [FERRY_SETTING_MIC_ENV_PREFIX] = {.name = "MIC_ENV_PREFIX",
                                      .help = "Offloaded code sees only the variables with this prefix",
                                      .if_unset = "it sees all"},
    [FERRY_SETTING_CUDA_VISIBLE_DEVICES] = {.name = "CUDA_VISIBLE_DEVICES",
                                            .help = "The GPUs that the CUDA driver shows",
                                            .if_unset = "all"},
};

FERRY_API const char *ferry_setting_value(ferry_setting_id id)
{
    const char *value = getenv(ferry_settings[id].name);
    return value && *value ? value : NULL;
}
