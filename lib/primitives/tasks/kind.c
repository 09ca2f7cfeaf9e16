// SPDX-License-Identifier: MIT
// The task wheel as a kind of object.
#include "primitives/tasks/kind.h"

#include "objects/directory.h"
#include "objects/report.h"
#include "primitives/tasks/bindings.h"
#include "primitives/tasks/errors.h"

static int init(const struct sc_ref *ref, const void *context)
{
	struct sc_wheel_settings settings = *(const struct sc_wheel_settings *)context;
	memcpy(settings.key, ref->object->key, sizeof(settings.key));
	settings.started_at = sc_clock_read(CLOCK_REALTIME);
	int result = sc_tasks_create(ref, &settings);
	return result < 0 ? result : sc_errors_create(ref, &settings);
}

int shmcoord_wheel_open(struct shmcoord *segment, const char *name, unsigned flags,
			const struct shmcoord_wheel_options *options, struct shmcoord_wheel **out)
{
	struct shmcoord_wheel_options given;
	struct sc_wheel_settings settings = {0};
	int result = out ? sc_options_read(options, &given, sizeof(given)) : sc_null_argument();
	if (result == 0)
		result = sc_wheel_settle_options(&given, &settings);
	void *handle = NULL;
	if (result == 0)
		result = sc_handle_open(segment, name, flags,
					&(struct sc_recipe){SHMCOORD_KIND_WHEEL, init, &settings},
					sizeof(**out), &handle);
	if (result != 0)
		return result;
	struct shmcoord_wheel *wheel = handle;
	result = sc_tasks_init(&wheel->tasks, &wheel->handle.ref);
	if (result == 0)
		*out = wheel;
	else
		sc_handle_close(handle);
	return result;
}

static void close_handle(struct sc_handle *handle)
{
	sc_bindings_free(SC_CONTAINER(handle, struct shmcoord_wheel, handle));
}

static void fill_info(struct sc_tasks *tasks, struct shmcoord_wheel_info *info)
{
	const struct sc_wheel_settings *settings = &tasks->settings;
	int64_t dropped = sc_errors_oldest(tasks);
	*info = (struct shmcoord_wheel_info){
		.size = sizeof(*info),
		.started_at = settings->started_at,
		.step = settings->step,
		.slots = settings->slots,
		.max_errors = settings->max_errors,
		.max_attempts = settings->max_attempts,
		.max_pending = settings->max_pending == UINT32_MAX ? 0 : settings->max_pending,
		.pending = sc_peek(&tasks->ledger->pending),
		.running =
			tasks->ref->segment->before_reboot ? 0 : sc_peek(&tasks->ledger->running),
		.completed = sc_peek(&tasks->ledger->completed),
		.errors = (uint64_t)sc_since(dropped, sc_errors_next(tasks)),
		.errors_dropped = (uint64_t)dropped,
	};
	// A rename keeps the object, but not its state.
	struct sc_ref ref;
	while (sc_ref_at(tasks->ref->segment, tasks->ref->index, &ref) &&
	       !sc_directory_name(&ref, info->name) && atomic_load(&ref.object->state) != ref.state)
		;
}

int shmcoord_wheel_describe(struct shmcoord_wheel *wheel, struct shmcoord_wheel_info *out)
{
	struct sc_tasks tasks;
	int result = out ? sc_wheel_look(wheel, &tasks) : sc_null_argument();
	if (result < 0)
		return result;
	if (out->size < sizeof(*out))
		return sc_fail(EINVAL, "the info's size is %zu; set it to its sizeof", out->size);
	fill_info(&tasks, out);
	return sc_handle_look(&wheel->handle);
}

static int describe(const struct sc_ref *ref, struct sc_report *report)
{
	struct sc_tasks tasks;
	int result = sc_tasks_init(&tasks, ref);
	struct shmcoord_wheel_info *info = sc_report_allocate(report, sizeof(*info));
	if (result == 0 && info) {
		fill_info(&tasks, info);
		report->info->wheel = info;
	}
	return result;
}

static void sweep(const struct sc_ref *ref, const struct sc_death *death)
{
	struct sc_wheel_body *body = (void *)ref->object->body;
	(void)sc_latch_sweep(ref->segment, &body->latch, death);
	struct sc_tasks tasks;
	if (sc_tasks_init(&tasks, ref) < 0)
		return;
	if (death) {
		sc_tasks_settle(&tasks, death);
	} else {
		// Nobody is attached, so there is no need of the latch, nor a way to take it.
		bool suspects = false;
		if (!sc_tasks_repair(&tasks, true) ||
		    !sc_tasks_reclaim(&tasks, NULL, SC_PROBE_MARKED, &suspects))
			sc_latch_abandon(ref->segment, &body->latch);
	}
	sc_queue_mend(ref->segment, &body->runners, death, false);
}

static void condemn(const struct sc_ref *ref)
{
	struct sc_wheel_body *body = (void *)ref->object->body;
	sc_queue_condemn(ref->segment, &body->latch.queue);
	sc_errors_condemn(ref);
}

const struct sc_kind sc_wheel_kind = {
	.sweep = sweep,
	.condemn = condemn,
	.close = close_handle,
	.describe = describe,
	.check = sc_wheel_check,
	.transfer = &sc_wheel_transfer,
};
