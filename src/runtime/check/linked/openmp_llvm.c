/* openmp_llvm.c: libomp's task scheduling points. */
#include "check/linked/linked.h"

#pragma weak __real___kmpc_omp_taskwait_deps_51 /* since LLVM 16 */

WRAP_TASK_POINT(__kmpc_omp_task_alloc)
WRAP_TASK_POINT(__kmpc_omp_taskwait)
WRAP_TASK_POINT(__kmpc_omp_taskwait_deps_51)
WRAP_TASK_POINT(__kmpc_omp_wait_deps)
WRAP_TASK_POINT(__kmpc_end_taskgroup)
WRAP_TASK_POINT(__kmpc_barrier)
