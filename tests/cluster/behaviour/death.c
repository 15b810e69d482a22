// Rank 1 is killed, or exits with 7, while the others spin for its halo. Usage: death killed|exits FILE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xmp.h>

#pragma xmp nodes p[*]
#pragma xmp template t[12]
#pragma xmp distribute t[block] onto p
int a[12];
#pragma xmp align a[i] with t[i]
#pragma xmp shadow a[1]

// Into a file, because a launcher may drop the output of a job that dies.
static void note_shared_mappings(const char *path)
{
    FILE *notes = fopen(path, "a");
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[512]; fgets(line, sizeof line, maps);)
        if (strstr(line, " rw-s "))
            fputs(line, notes);
    fclose(maps);
    fclose(notes);
}

int main(int argc, char **argv)
{
#pragma acc data copy(a)
    for (int step = 0;; step++) {
#pragma xmp reflect(a) acc
        if (step == 0)
            note_shared_mappings(argv[argc - 1]);
        if (step == 3 && xmpc_node_num() == 1 && strcmp(argv[1], "killed") == 0)
            raise(SIGKILL);
        if (step == 3 && xmpc_node_num() == 1)
            exit(7);
    }
}
