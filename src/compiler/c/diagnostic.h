/* diagnostic.h: messages of the form "file:line:col: error: ...", followed by the user's line and a caret. */
#ifndef FERRY_DIAGNOSTIC_H
#define FERRY_DIAGNOSTIC_H

#include "c/token.h"
#include "support/arena.h"

/* Reporting does not stop the compiler. The same message at the same token is printed once. */
void error_at(const struct token *token, const char *format, ...) __attribute__((format(printf, 2, 3)));
void warning_at(const struct token *token, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* For -Minfo: see notes.h. */
void note_at(const struct token *token, const char *format, ...) __attribute__((format(printf, 2, 3)));
int error_count(void);

/* A view is a pointer that a dialect declares in place of a user's array. Its name is this, a number, an underscore and
 * the array's name. */
#define VIEW_PREFIX "ferry_view"
bool is_view_name(const char *name);
/* A subscript of a view may end with a minus sign and a constant whose name starts so. */
#define ORIGIN_PREFIX "ferry_origin"
/* Follows a name of the user's where lowered C++ needs another. Hexadecimal digits come after it. */
#define HIDDEN_SUFFIX "__cxx"
/* The text with each view named as its array and subscripted as that is, and without those suffixes. Messages
 * are printed so. */
const char *with_users_names(const char *text);

/* Runs a trial, whose errors are neither printed nor counted afterwards. Returns the tokens at which they stood. */
typedef LIST(const struct token *) token_list;
token_list errors_of_trial(void (*trial)(void *context), void *context);

/* Finds the nearest spelling: set `wrong`, zero the rest, and offer each candidate. */
struct spelling {
    const char *wrong, *best;
    int distance;
};
void spelling_offer(struct spelling *spelling, const char *candidate);
/* "; did you mean 'x'?", or "" if nothing came near. */
const char *spelling_hint(const struct spelling *spelling);

#endif
