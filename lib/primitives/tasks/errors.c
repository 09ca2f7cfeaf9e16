// SPDX-License-Identifier: MIT
#include "primitives/tasks/errors.h"

#include "objects/report.h"
#include "primitives/tasks/guard.h"
#include "primitives/tasks/view.h"
#include "ring/bell.h"
#include "ring/cursor.h"

#include <stdlib.h>

// Half of this is for the handler's name and the payload.
#define BYTES_PER_ERROR 256U
#define SIZE_MIN (UINT64_C(4) * SHMCOORD_PAYLOAD_MAX)

// The extent. The ring's storage follows it.
struct queue {
	struct sc_ring_control control;
	struct sc_bell bell;
};

// A record, whose type is the result. It is cut short after the name, a NUL and the payload.
struct entry {
	struct shmcoord_id id;
	int64_t period;
	uint32_t attempts;
	char bytes[SHMCOORD_NAME_MAX + 1 + SHMCOORD_PAYLOAD_MAX + 1];
};

#define ENTRY_HEAD offsetof(struct entry, bytes)

static uint64_t ring_size(const struct sc_wheel_settings *settings)
{
	return sc_ring_size_for(SC_MAX((uint64_t)settings->max_errors * BYTES_PER_ERROR, SIZE_MIN));
}

static uint64_t extent_size(const struct sc_wheel_settings *settings)
{
	return sizeof(struct queue) + sc_ring_storage(ring_size(settings));
}

int sc_errors_create(const struct sc_ref *ref, const struct sc_wheel_settings *settings)
{
	return sc_object_grow(ref, SC_EXTENT_ERRORS, extent_size(settings), NULL);
}

// NULL if the extent is lost.
static struct queue *open_ring(const struct sc_tasks *tasks, struct sc_ring *ring)
{
	const struct sc_wheel_settings *settings = &tasks->settings;
	struct queue *queue = sc_extent_at(tasks->ref, SC_EXTENT_ERRORS, extent_size(settings));
	if (queue)
		sc_ring_init(ring, tasks->ref->segment, &queue->control, queue + 1,
			     &(struct sc_ring_shape){.size = ring_size(settings),
						     .key = tasks->ref->object->key[0],
						     .capacity = settings->max_errors});
	return queue;
}

#define fail_lost() sc_damaged("a wheel has lost its error queue")

static struct sc_ring_bounds bounds_of(const struct sc_tasks *tasks)
{
	struct sc_ring ring;
	struct sc_ring_bounds bounds;
	bool known = open_ring(tasks, &ring) && sc_ring_bounds(&ring, &bounds) == 0;
	return known ? bounds : (struct sc_ring_bounds){0};
}

int64_t sc_errors_oldest(const struct sc_tasks *tasks)
{
	return bounds_of(tasks).oldest;
}

int64_t sc_errors_next(const struct sc_tasks *tasks)
{
	return bounds_of(tasks).next;
}

static int64_t append(const struct sc_ring *ring, const struct entry *entry, size_t size,
		      int32_t result, int64_t time)
{
	struct shmcoord_record record = {
		.data = entry, .size = (uint32_t)(ENTRY_HEAD + size), .type = (uint32_t)result};
	return sc_ring_append(ring, &record, 1, time);
}

void sc_errors_record(const struct sc_tasks *tasks, uint32_t index, const struct sc_cell *task,
		      int32_t result)
{
	struct sc_ring ring;
	struct queue *queue = open_ring(tasks, &ring);
	if (!queue)
		return;
	struct entry entry;
	entry.id = sc_id_make(tasks->settings.key, index, sc_serial_of(task));
	entry.period = sc_peek(&task->task.periodic) ? sc_peek(&task->beat.period) : 0;
	entry.attempts = sc_peek(&task->attempts);
	size_t named = sc_task_handler_name(tasks, task, entry.bytes) + 1;
	int32_t size = sc_cell_read(tasks, index, task, entry.bytes + named, SHMCOORD_PAYLOAD_MAX);
	int64_t time = sc_bell_time();
	(void)append(&ring, &entry, named + (size_t)SC_MAX(size, 0), result, time);
	sc_bell_after_append(tasks->ref->segment, &queue->bell, time);
}

void sc_errors_repair(const struct sc_tasks *tasks, bool rebooted)
{
	struct sc_ring ring;
	struct queue *queue = open_ring(tasks, &ring);
	if (queue && rebooted)
		sc_ring_recover(&ring);
	if (queue)
		sc_bell_ring(tasks->ref->segment, &queue->bell);
}

void sc_errors_condemn(const struct sc_ref *ref)
{
	struct queue *queue = sc_extent_at(ref, SC_EXTENT_ERRORS, sizeof(*queue));
	if (queue)
		sc_bell_ring(ref->segment, &queue->bell);
}

void sc_errors_check(const struct sc_tasks *tasks, struct sc_checker *checker)
{
	struct sc_ring ring;
	const char *fault = "it is lost";
	if (open_ring(tasks, &ring))
		fault = checker->segment->before_reboot ? NULL : sc_ring_fault(&ring);
	if (fault)
		sc_fault(checker, "its error queue: %s", fault);
}

// One pass over the queue.
struct reading {
	struct sc_vigil vigil;
	const struct sc_tasks *tasks;
	struct sc_handle *handle; // NULL in a dump
	struct sc_ring ring;
	struct sc_cursor cursor;
	struct sc_task_view *view;
	int (*visit)(const struct shmcoord_task_error *error, void *context);
	void *context;
};

static bool decode(const struct shmcoord_record *record, struct sc_task_view *view)
{
	if (record->size <= ENTRY_HEAD)
		return false;
	const char *head = record->data;
	const char *bytes = head + ENTRY_HEAD;
	size_t size = record->size - ENTRY_HEAD;
	size_t named = strnlen(bytes, size) + 1;
	if (named > SC_MIN(size, sizeof(view->handler)) || size - named > SHMCOORD_PAYLOAD_MAX)
		return false;
	struct shmcoord_task *task = &view->task;
	*task = (struct shmcoord_task){
		.handler = memcpy(view->handler, bytes, named),
		.data = memcpy(view->data, bytes + named, size - named),
		.size = size - named,
	};
	view->data[task->size] = '\0';
	view->outcome = SC_NOT_A_RUN;
	memcpy(&task->id, head + offsetof(struct entry, id), sizeof(task->id));
	memcpy(&task->period, head + offsetof(struct entry, period), sizeof(task->period));
	memcpy(&task->attempt, head + offsetof(struct entry, attempts), sizeof(task->attempt));
	return true;
}

static int still_there(const struct reading *reading)
{
	return reading->handle ? sc_handle_look(reading->handle) : 0;
}

static int poll_errors(struct sc_vigil *vigil)
{
	struct reading *reading = SC_CONTAINER(vigil, struct reading, vigil);
	struct shmcoord_record record;
	int count = 0;
	int result = sc_cursor_refresh(&reading->cursor);
	while (result >= 0 && (result = sc_cursor_take(&reading->cursor, 1, &record)) > 0 &&
	       (result = still_there(reading)) == 0) {
		if (!decode(&record, reading->view))
			return sc_damaged("an error in a wheel's queue is malformed");
		sc_cursor_release(&reading->cursor);
		count++;
		struct shmcoord_task_error error = {record.seq, record.time, (int32_t)record.type,
						    &reading->view->task};
		if (reading->visit(&error, reading->context) != 0)
			break;
	}
	int gone = count == 0 || result < 0 ? still_there(reading) : 0;
	if (gone < 0 || result < 0)
		return gone < 0 ? gone : result;
	return count > 0 ? count : SC_BUSY;
}

static bool writing(struct sc_vigil *vigil)
{
	const struct reading *reading = SC_CONTAINER(vigil, struct reading, vigil);
	return (atomic_load(&reading->tasks->body->latch.hold.low) & SC_HOLD_OWNER) != 0;
}

static int read_errors(struct reading *reading, int64_t *position, int64_t wait)
{
	struct queue *queue = open_ring(reading->tasks, &reading->ring);
	if (!queue)
		return fail_lost();
	reading->vigil = (struct sc_vigil){.segment = reading->tasks->ref->segment,
					   .bell = &queue->bell,
					   .poll = poll_errors,
					   .writing = writing};
	reading->view = sc_task_view_new();
	if (!reading->view)
		return sc_no_memory();
	int result = sc_cursor_open(&reading->cursor, &reading->ring, SC_MAX(*position, 0));
	if (result == 0) {
		result = sc_vigil_keep(&reading->vigil, wait);
		*position = sc_cursor_position(&reading->cursor);
	}
	sc_cursor_close(&reading->cursor);
	free(reading->view);
	return result == SC_BUSY ? 0 : result;
}

int shmcoord_wheel_errors(struct shmcoord_wheel *wheel, int64_t *position, int64_t wait,
			  int (*visit)(const struct shmcoord_task_error *error, void *context),
			  void *context)
{
	struct sc_tasks tasks;
	int result = position && visit ? sc_wheel_look(wheel, &tasks) : sc_null_argument();
	if (result < 0)
		return result;
	struct reading reading = {
		.tasks = &tasks, .handle = &wheel->handle, .visit = visit, .context = context};
	return read_errors(&reading, position, wait);
}

struct saving {
	struct sc_packer *packer;
	uint64_t count;
};

static int save_error(const struct shmcoord_task_error *error, void *context)
{
	struct saving *saving = context;
	struct sc_packer *packer = saving->packer;
	const struct shmcoord_task *task = error->task;
	sc_put64(packer, (uint64_t)error->time);
	sc_put32(packer, (uint32_t)error->result);
	sc_put64(packer, task->id.word[0]);
	sc_put64(packer, task->id.word[1]);
	sc_put64(packer, (uint64_t)task->period);
	sc_put32(packer, task->attempt);
	sc_put_text(packer, task->handler);
	sc_put_bytes(packer, task->data, (uint32_t)task->size);
	saving->count++;
	return 0;
}

int sc_errors_save(const struct sc_tasks *tasks, struct sc_packer *packer)
{
	size_t start = packer->size;
	sc_put64(packer, 0);
	sc_put64(packer, 0);
	struct saving saving = {packer, 0};
	int64_t next = 0;
	int result = read_errors(
		&(struct reading){.tasks = tasks, .visit = save_error, .context = &saving}, &next,
		0);
	sc_patch64(packer, start, (uint64_t)next - saving.count);
	sc_patch64(packer, start + sizeof(uint64_t), saving.count);
	return SC_MIN(result, 0);
}

static int load_error(const struct sc_ring *ring, struct sc_unpacker *unpacker)
{
	struct entry entry;
	int64_t time = (int64_t)sc_get64(unpacker);
	int32_t result = (int32_t)sc_get32(unpacker);
	entry.id.word[0] = sc_get64(unpacker);
	entry.id.word[1] = sc_get64(unpacker);
	entry.period = (int64_t)sc_get64(unpacker);
	entry.attempts = sc_get32(unpacker);
	sc_get_text(unpacker, entry.bytes, SHMCOORD_NAME_MAX + 1);
	size_t named = strlen(entry.bytes) + 1;
	uint32_t size = 0;
	const void *data = sc_get_bytes(unpacker, &size);
	if (unpacker->malformed || size > SHMCOORD_PAYLOAD_MAX)
		return sc_fail_malformed("a wheel has an error that none can have");
	memcpy(entry.bytes + named, data, size);
	int64_t seq = append(ring, &entry, named + size, result, time);
	return seq < 0 ? (int)seq : 0;
}

int sc_errors_load(const struct sc_tasks *tasks, struct sc_unpacker *unpacker)
{
	struct sc_ring ring;
	if (!open_ring(tasks, &ring))
		return fail_lost();
	uint64_t dropped = sc_get64(unpacker);
	uint64_t count = sc_get64(unpacker);
	if (dropped > INT64_MAX / 4)
		return sc_fail_malformed("a wheel has more errors than any can have");
	sc_ring_reset(&ring, (int64_t)dropped);
	int result = 0;
	for (; result == 0 && count > 0; count--)
		result = load_error(&ring, unpacker);
	return result;
}
