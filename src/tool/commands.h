/* commands.h: the subcommands of `ferry`. Each takes the null-terminated words after its name, and gives the exit
 * status. */
#ifndef FERRY_COMMANDS_H
#define FERRY_COMMANDS_H

#include <limits.h>

int command_run(char **words);
int command_cuda(char **words);
int command_devices(char **words);
int command_config(char **words);
int command_cache(char **words);

enum { EXIT_USAGE = 2 };

/* Prints the message as an error, and returns `status`. */
int complain(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* `name` is relative to the folder of this command. Complains, and gives 1, if that is unknown. */
int find_beside(const char *name, char path[PATH_MAX]);

#endif
