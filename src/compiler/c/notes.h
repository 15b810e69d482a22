/* notes.h: the listing of -Minfo. Passes make notes in any order, with note_at. They are printed in the order of the
 * source, as one entry for each line:
 *
 *     a.c:9: note: nest of 2. CPU: shared among gangs; vectorised along 'j'. GPU: shared among gangs and their threads
 *
 * A note that starts with "on a CPU, " or "on a GPU, " goes in that part, where it needs no subject. */
#ifndef FERRY_NOTES_H
#define FERRY_NOTES_H

#include "c/token.h"

void keep_note(const struct token *token, const char *text);
/* Prints the notes, and forgets them. */
void print_notes(void);

#endif
