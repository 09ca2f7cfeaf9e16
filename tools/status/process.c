// SPDX-License-Identifier: MIT
/* Naming the processes that use a segment. */
#include <stdlib.h>

#include "jobs/ledger.h"
#include "status.h"

#define NAMED_MAX 10 /* in one report; the rest are only counted */

json_t *process_json(const struct shmcoord_process_info *process)
{
	if (!process)
		return json_pack("{sn sn sn sn sn sn}", "pid", "uid", "user", "command", "stopped",
				 "foreign");
	return json_pack("{si so so so sb sb}", "pid", process->pid, "uid",
			 json_count(process->uid), "user", json_text(user_text(process->uid).text),
			 "command", json_text(process->command), "stopped", process->stopped,
			 "foreign", process->foreign);
}

char *process_text(const struct shmcoord_process_info *process)
{
	return format_text("%s%spid %d (%s: %s)", process->stopped ? "stopped " : "",
			   process->foreign ? "foreign " : "", process->pid,
			   user_text(process->uid).text, process->command);
}

char *holder_text(const struct shmcoord_holder_info *holder)
{
	if (holder->process)
		return process_text(holder->process);
	if (holder->token)
		return format_text("locker '%s'", holder->label);
	return format_text("detached permit %s", id_text(&holder->id).text);
}

/* Frees `who`. */
static void report(const char *name, const char *relation, char *who)
{
	note("'%s' is %s by %s", name, relation, who);
	free(who);
}

static size_t report_rest(const char *name, const char *relation, size_t count)
{
	if (count > NAMED_MAX)
		report(name, relation, format_text("%zu more", count - NAMED_MAX));
	return count;
}

size_t object_report_users(const struct shmcoord_object_info *object)
{
	/* Its jobs are named with the object for which they run. */
	if (is_ledger(object))
		return 0;
	for (size_t i = 0; i < object->holder_count && i < NAMED_MAX; i++)
		report(object->name, "held", holder_text(object->holders[i]));
	size_t holders = report_rest(object->name, "held", object->holder_count);
	for (size_t i = 0; i < object->waiter_count && i < NAMED_MAX; i++)
		report(object->name, "awaited", process_text(object->waiters[i]->process));
	return holders + report_rest(object->name, "awaited", object->waiter_count);
}

size_t report_attached(const struct shmcoord_snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->process_count && i < NAMED_MAX; i++)
		report(snapshot->path, "kept open", process_text(snapshot->processes[i]));
	return report_rest(snapshot->path, "kept open", snapshot->process_count);
}
