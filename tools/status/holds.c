// SPDX-License-Identifier: MIT
/* The holders and waiters of a semaphore, mutex or TTL lock. */
#include <inttypes.h>

#include "status.h"

void holds_summarize(const struct shmcoord_object_info *object)
{
	printf(", %s", object->holder_count ? "held" : "free");
	if (object->waiter_count)
		printf(", %zu waiting", object->waiter_count);
}

static void add_process_cells(struct table *table, const struct shmcoord_process_info *process)
{
	if (!process) {
		table_skip(table);
		table_skip(table);
		return;
	}
	table_cell(table, "%d%s", process->pid, process->foreign ? " (foreign)" : "");
	table_cell(table, "%s", user_text(process->uid).text);
}

static void add_state_cell(struct table *table, const struct shmcoord_process_info *process,
			   bool wanted)
{
	bool stopped = process && process->stopped;

	table_cell(table, "%s%s%s", stopped ? "stopped" : "", stopped && wanted ? ", " : "",
		   wanted ? "asked back" : "");
	if (stopped || wanted)
		table_style_row(table, STYLE_WARNING);
}

static void add_holder_row(struct table *table, enum shmcoord_kind kind,
			   const struct shmcoord_holder_info *holder)
{
	bool is_permit = kind == SHMCOORD_KIND_SEM;
	bool is_lock = kind == SHMCOORD_KIND_LOCK;
	bool is_leased = holder->lease_left != SHMCOORD_FOREVER;

	table_cell(table, "%s", is_permit ? slot_text(holder).text : "");
	add_process_cells(table, holder->process);
	table_cell(table, "%s%s", holder->age_is_bound ? "<" : "", duration_text(holder->age).text);
	table_cell(table, "%s", is_leased ? duration_text(holder->lease_left).text : "");
	table_cell(table, "%s", is_lock ? short_text("%" PRIu64, holder->token).text : "");
	table_cell(table, "%s", is_lock && !holder->process ? holder->label : "");
	add_state_cell(table, holder->process, holder->wanted);
	if (is_permit && !holder->process)
		table_cell(table, "(detached permit %s)", id_text(&holder->id).text);
	else
		table_cell(table, "%s", holder->process ? holder->process->command : "");
}

static void print_holders(const struct shmcoord_object_info *object)
{
	struct table *table =
		table_new("SLOT\tPID\tUSER\tHELD\tLEASE LEFT\tTOKEN\tLOCKER\tSTATE\tCOMMAND");

	for (size_t i = 0; i < object->holder_count; i++)
		add_holder_row(table, object->kind, object->holders[i]);
	table_print(table, STATUS_INDENT);
}

static void print_waiters(const struct shmcoord_object_info *object)
{
	struct table *table = table_new("QUEUE\tPID\tUSER\tWAITED\tWANTS\tSTATE\tCOMMAND");

	for (size_t i = 0; i < object->waiter_count; i++) {
		const struct shmcoord_waiter_info *waiter = object->waiters[i];

		table_cell(table, "%zu", i + 1);
		add_process_cells(table, waiter->process);
		table_cell(table, "%s", duration_text(waiter->age).text);
		if (object->kind == SHMCOORD_KIND_SEM)
			table_cell(table, "%" PRIu32, waiter->count);
		else
			table_skip(table);
		add_state_cell(table, waiter->process, false);
		table_cell(table, "%s", waiter->process->command);
	}
	table_print(table, STATUS_INDENT);
}

static void print_counters(const struct shmcoord_counters *counters)
{
	printf("%*sso far: %" PRIu64 " granted, %" PRIu64 " waited (%s in all), %" PRIu64
	       " gave up, %" PRIu64 " expired, %" PRIu64 " died\n",
	       STATUS_INDENT, "", counters->grants, counters->waits,
	       duration_text((int64_t)counters->wait_time).text, counters->timeouts,
	       counters->expiries, counters->deaths);
}

void holds_print(const struct shmcoord_object_info *object, bool alone)
{
	print_holders(object);
	print_waiters(object);
	if (alone)
		print_counters(object->counters);
}

static json_t *holder_json(enum shmcoord_kind kind, const struct shmcoord_holder_info *holder)
{
	json_t *json = process_json(holder->process);

	if (kind == SHMCOORD_KIND_SEM)
		json_object_update_new(
			json, json_pack("{so so so sb sb}", "id", json_id(&holder->id), "slot",
					json_count(holder->slot), "label", json_text(holder->label),
					"detached", !holder->process, "wanted", holder->wanted));
	if (kind == SHMCOORD_KIND_LOCK)
		json_object_update_new(json,
				       json_pack("{so so}", "locker", json_text(holder->label),
						 "token", json_count(holder->token)));
	json_object_set_new(json, "age", json_duration(holder->age));
	json_object_set_new(json, "age_is_bound", json_boolean(holder->age_is_bound));
	json_object_set_new(json, "lease_left", json_duration(holder->lease_left));
	return json;
}

static json_t *waiter_json(const struct shmcoord_waiter_info *waiter)
{
	json_t *json = process_json(waiter->process);

	json_object_set_new(json, "count", json_count(waiter->count));
	json_object_set_new(json, "age", json_duration(waiter->age));
	return json;
}

static json_t *counters_json(const struct shmcoord_counters *counters)
{
	json_t *json = json_object();

	json_object_set_new(json, "grants", json_count(counters->grants));
	json_object_set_new(json, "waits", json_count(counters->waits));
	json_object_set_new(json, "wait_time", json_duration((int64_t)counters->wait_time));
	json_object_set_new(json, "timeouts", json_count(counters->timeouts));
	json_object_set_new(json, "expiries", json_count(counters->expiries));
	json_object_set_new(json, "deaths", json_count(counters->deaths));
	return json;
}

void holds_add_json(json_t *json, const struct shmcoord_object_info *object)
{
	json_t *holders = json_array();
	json_t *waiters = json_array();

	for (size_t i = 0; i < object->holder_count; i++)
		json_array_append_new(holders, holder_json(object->kind, object->holders[i]));
	for (size_t i = 0; i < object->waiter_count; i++)
		json_array_append_new(waiters, waiter_json(object->waiters[i]));
	json_object_update_new(json, json_pack("{si si so so so}", "permits", object->permits,
					       "available", object->available, "holders", holders,
					       "waiters", waiters, "counters",
					       counters_json(object->counters)));
}
