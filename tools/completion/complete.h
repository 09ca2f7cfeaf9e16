/* SPDX-License-Identifier: MIT */
/*
 * `shmcoord --complete WORD...` is how the shells ask what the last WORD may
 * become, so that they need no copy of the command table. The words have no quotes.
 *
 * The answer's first line is one of:
 *   words N     each further line is a candidate, a tab and a description
 *   files N
 *   groups N    N is the length of the "--option=" that starts the word, or 0
 *   program N   the last N words are a command of their own
 */
#ifndef TOOL_COMPLETE_H
#define TOOL_COMPLETE_H

#include "cli/cli.h"

#define COMPLETE_OPTION "--complete"

void complete(const struct command *root, char **words, size_t count);

#endif
