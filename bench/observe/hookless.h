// Included before a file of the runtime, makes its flags constants, so that the compiler drops every hook of the
// report, the trace, NVTX and the checker. A later `extern` declaration refers to these (C11 6.2.2).
#include <stdbool.h>

static bool ferry_events_wanted, ferry_nvtx_wanted, ferry_checking;
