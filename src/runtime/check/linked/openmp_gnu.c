/* openmp_gnu.c: libgomp's task scheduling points. */
#include "check/linked/linked.h"

WRAP_TASK_POINT(GOMP_task)
WRAP_TASK_POINT(GOMP_taskwait)
WRAP_TASK_POINT(GOMP_taskwait_depend)
WRAP_TASK_POINT(GOMP_taskgroup_end)
WRAP_TASK_POINT(GOMP_barrier)
