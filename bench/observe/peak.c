// Linked into a program, prints its peak memory at exit. getrusage would count the process that started it too.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((destructor)) static void print_peak(void)
{
    char line[256];
    static const char key[] = "VmHWM:";
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, key, strlen(key)) == 0)
            printf("peak: %ld kB\n", strtol(line + strlen(key), NULL, 10));
    if (status)
        fclose(status);
}
