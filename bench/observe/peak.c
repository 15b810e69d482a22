// Linked into a program, prints its peak memory at exit. getrusage would count the process that started it too.
#include <stdio.h>

__attribute__((destructor)) static void print_peak(void)
{
    char line[256];
    long kilobytes = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (sscanf(line, "VmHWM: %ld", &kilobytes) == 1)
            printf("peak: %ld kB\n", kilobytes);
    if (status)
        fclose(status);
}
