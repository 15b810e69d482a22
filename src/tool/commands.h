/* commands.h: the subcommands of `ferry`. Each takes the null-terminated words after its name, and gives the exit
 * status. */
#ifndef FERRY_COMMANDS_H
#define FERRY_COMMANDS_H

int command_run(char **words);
int command_devices(char **words);
int command_config(char **words);
int command_cache(char **words);

enum { EXIT_USAGE = 2 };

/* Prints the message as an error, and returns `status`. */
int complain(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
