// SPDX-License-Identifier: MIT
/* timer list and timer errors. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "timer.h"

#define SECOND SHMCOORD_SEC(1)

static struct {
	const char *handler;
	int64_t from;
	bool follow;
	bool json;
} chosen;

static bool wanted(const struct shmcoord_task *task)
{
	return !chosen.handler || strcmp(task->handler, chosen.handler) == 0;
}

static json_t *task_json(const struct shmcoord_task *task)
{
	return json_pack("{so so so so so}", "id", json_id(&task->id), "handler",
			 json_text(task->handler), "attempts", json_count(task->attempt), "period",
			 task->period ? json_duration(task->period) : json_null(), "payload",
			 json_bytes(task->data, task->size));
}

/* Copies of tasks, each with its text after it. */
struct listing {
	struct shmcoord_task **tasks;
	size_t count, capacity;
};

static int collect(const struct shmcoord_task *task, void *context)
{
	struct listing *listing = context;

	if (!wanted(task))
		return 0;
	if (listing->count == listing->capacity) {
		listing->capacity = MAX(2 * listing->capacity, 64);
		listing->tasks =
			allocated(reallocarray(listing->tasks, listing->capacity, sizeof(void *)));
	}
	const size_t named = strlen(task->handler) + 1;
	struct shmcoord_task *copy = allocated(malloc(sizeof(*copy) + named + task->size));
	char *text = (char *)(copy + 1);

	*copy = *task;
	copy->handler = memcpy(text, task->handler, named);
	copy->data = memcpy(text + named, task->data, task->size);
	listing->tasks[listing->count++] = copy;
	return 0;
}

static int by_delay(const void *left, const void *right)
{
	const int64_t a = (*(struct shmcoord_task *const *)left)->delay;
	const int64_t b = (*(struct shmcoord_task *const *)right)->delay;

	return (a > b) - (a < b);
}

static void add_row(struct table *table, const struct shmcoord_task *task)
{
	char *payload = safe_text(task->data, task->size);

	table_cell(table, "%s", id_text(&task->id).text);
	if (task->running || task->delay == SHMCOORD_FOREVER)
		table_cell(table, task->running ? "running" : "never");
	else
		table_cell(table, task->delay > 0 ? "in %s" : "%s ago",
			   duration_text(llabs(task->delay)).text);
	table_cell(table, "%s", task->period ? duration_text(task->period).text : "");
	if (task->attempt)
		table_cell(table, "%" PRIu32, task->attempt);
	else
		table_skip(table);
	table_cell(table, "%s", task->handler);
	table_cell(table, "%s", payload);
	free(payload);
}

static void print_task_json(const struct shmcoord_task *task)
{
	json_t *json = task_json(task);

	json_object_set_new(json, "delay", json_duration(task->delay));
	json_object_set_new(json, "running", json_boolean(task->running));
	json_print(json);
}

static int list(struct shmcoord_wheel *wheel)
{
	struct listing listing = {0};
	struct table *table = table_new("ID\tDUE\tEVERY\tATTEMPTS\tHANDLER\tPAYLOAD");
	const int status = status_of(shmcoord_wheel_list(wheel, collect, &listing));

	if (listing.count > 1)
		qsort(listing.tasks, listing.count, sizeof(void *), by_delay);
	for (size_t i = 0; i < listing.count; i++) {
		if (status == STATUS_DONE && chosen.json)
			print_task_json(listing.tasks[i]);
		else if (status == STATUS_DONE)
			add_row(table, listing.tasks[i]);
		free(listing.tasks[i]);
	}
	table_print(table, 0);
	free(listing.tasks);
	return status;
}

static int timer_list(const struct arguments *arguments)
{
	return with_wheel(arguments->operand[0], SHMCOORD_READ_ONLY, NULL, list);
}

static struct short_text result_text(int32_t result)
{
	struct short_text out;

	if (result == -EOWNERDEAD)
		snprintf(out.text, sizeof(out.text), "runner died");
	else
		snprintf(out.text, sizeof(out.text), "result %" PRId32, result);
	return out;
}

static void print_error(const struct shmcoord_task_error *error)
{
	const struct shmcoord_task *task = error->task;

	if (chosen.json) {
		json_t *json =
			json_pack("{sI sf si}", "seq", (json_int_t)error->seq, "time",
				  (double)error->time / (double)SECOND, "result", error->result);

		json_object_update_new(json, task_json(task));
		json_print(json);
		return;
	}
	char *payload = safe_text(task->data, task->size);

	print_safe("%" PRId64 "  %s  %s  %s  %s in attempt %" PRIu32 "  %s\n", error->seq,
		   time_text(error->time).text, id_text(&task->id).text, task->handler,
		   result_text(error->result).text, task->attempt, payload);
	free(payload);
}

/* `context` is the number that this error has, unless some were dropped. */
static int show_error(const struct shmcoord_task_error *error, void *context)
{
	int64_t *expected = context;

	if (error->seq > *expected)
		note("%" PRId64 " earlier errors overflowed the queue", error->seq - *expected);
	*expected = error->seq + 1;
	if (wanted(error->task))
		print_error(error);
	return ferror(stdout);
}

static int errors(struct shmcoord_wheel *wheel)
{
	int64_t position = chosen.from;
	int64_t expected = position;
	int status = STATUS_DONE;

	do {
		status = status_of(shmcoord_wheel_errors(wheel, &position,
							 chosen.follow ? SHMCOORD_FOREVER : 0,
							 show_error, &expected));
		if (status == STATUS_DONE)
			status = output_flush();
	} while (chosen.follow && status == STATUS_DONE);
	return status;
}

static int timer_errors(const struct arguments *arguments)
{
	return with_wheel(arguments->operand[0], SHMCOORD_READ_ONLY, NULL, errors);
}

#define OPTION_HANDLER OPTION_TEXT("handler", 0, "NAME", &chosen.handler, "only this handler's")

const struct command timer_list_command = {
	.name = "list",
	.summary = "show the tasks that have not ended, the earliest first",
	.operands = {"WHEEL"},
	.options = (const struct command_option[]){OPTION_HANDLER, OPTION_JSON(&chosen.json),
						   OPTION_END},
	.run = timer_list,
};

const struct command timer_errors_command = {
	.name = "errors",
	.summary = "show the tasks that failed, the oldest first",
	.operands = {"WHEEL"},
	.options =
		(const struct command_option[]){
			OPTION_HANDLER,
			OPTION_NUMBER("from", 0, "SEQ", &chosen.from, 0, INT64_MAX,
				      "start at the error with this number"),
			OPTION_FLAG("follow", 'f', &chosen.follow, "wait for more"),
			OPTION_JSON(&chosen.json), OPTION_END},
	.run = timer_errors,
};
