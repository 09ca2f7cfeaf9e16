/* SPDX-License-Identifier: MIT */
/*
 * Companions are ordinary objects that `run` keeps beside the one it was given:
 * NAME:bg:UID counts background jobs, and NAME:loan:SLOT.DEPTH orders the nested
 * runs that borrow one hold.
 */
#ifndef TOOL_COMPANION_H
#define TOOL_COMPANION_H

#include "cli/cli.h"

#define ROLE_LEDGER ":bg:"
#define ROLE_LOAN ":loan:"

/* `number` is digits and points. The caller frees the result. */
char *companion_name(const char *name, const char *role, const char *number);
bool has_role(const char *name, const char *role);
bool is_companion(const char *name);

/* Sixteen hex digits that stand for a longer text. */
struct short_text digest_text(const char *text);

#endif
