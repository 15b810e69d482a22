/* statements.h: where statements begin and end, for the rewriters that run before any parser. */
#ifndef FERRY_STATEMENTS_H
#define FERRY_STATEMENTS_H

#include "c/token.h"

bool may_start_statement(const struct token *token);
/* The token after the statement that starts here, with the pragmas that govern it. */
const struct token *after_statement(const struct token *token);

#endif
