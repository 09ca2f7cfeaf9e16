/* SPDX-License-Identifier: MIT */
/* Wheels in a file that has been through a power cut, or is damaged. */
#include "wheels.h"

#define PAGE 4096
#define BOOT_OFFSET 40 /* of the boot's id in a segment */
#define TASKS 600

static struct shmcoord *segment;
static struct shmcoord_wheel *wheel;

/* A task's handler and payload follow from the number that the payload begins with. */
static const char *handler_for(uint32_t number)
{
	static char name[80];

	snprintf(name, sizeof(name), "%0*u", (int)(1 + number % 40), number % 40);
	return name;
}

static size_t size_for(uint32_t number)
{
	return sizeof(number) + number * 37 % 150;
}

static int try_add(uint32_t number, int64_t delay, struct shmcoord_id *id)
{
	unsigned char payload[160];

	memcpy(payload, &number, sizeof(number));
	fill_pattern(payload + sizeof(number), size_for(number) - sizeof(number), number);
	return shmcoord_wheel_add(wheel, delay, handler_for(number), payload, size_for(number), id);
}

static int require_whole(const struct shmcoord_task *task, void *found)
{
	uint32_t number = 0;

	require(task->size >= sizeof(number));
	memcpy(&number, task->data, sizeof(number));
	require_range(number, 0, 2 * TASKS - 1);
	require_equal(task->size, size_for(number));
	require_text(task->handler, handler_for(number));
	require_pattern((const char *)task->data + sizeof(number), task->size - sizeof(number),
			number);
	((bool *)found)[number] = true;
	return 0;
}

static int require_lost(const struct shmcoord_task_error *error, void *context)
{
	(void)context;
	require_equal(error->result, -EIO);
	return 0;
}

static void open_image(char *image, size_t size)
{
	image[BOOT_OFFSET] ^= 1;
	write_file(test_file("image"), image, size);
	segment = open_segment_at(test_file("image"),
				  (struct shmcoord_options){.flags = SHMCOORD_NO_THREAD});
}

static void set_up(struct shmcoord_id ids[TASKS])
{
	fixture_reset();
	segment = open_segment(SHMCOORD_NO_THREAD);
	wheel = make_wheel(segment, NAME, (struct shmcoord_wheel_options){.max_errors = 256});
	for (uint32_t number = 0; number < TASKS; number++)
		require_ok(try_add(number, HOUR + SHMCOORD_SEC(number), &ids[number]));
}

TEST(after_a_power_cut_each_task_is_whole_or_reported_lost)
{
	struct shmcoord_id ids[2 * TASKS];
	int lost = 0;

	for (uint32_t round = 0; round < 30; round++) {
		set_up(ids);
		struct generator random = generator_start(round);
		const size_t size = file_size(test_segment());
		const char *synced = read_file(test_segment());
		bool touched[2 * TASKS] = {false};
		bool found[2 * TASKS] = {false};

		/* Cells, those of handlers too, pass to other tasks. */
		for (uint32_t number = 0; number < TASKS; number++) {
			touched[number] = number % 40 < 10 || random_below(&random, 2);
			if (touched[number])
				require_ok(shmcoord_wheel_cancel(wheel, &ids[number]));
		}
		for (uint32_t number = TASKS; number < TASKS + TASKS / 2; number++)
			require_ok(try_add(number, HOUR, &ids[number]));
		char *image = read_file(test_segment());
		for (size_t at = 0; at < size; at += PAGE)
			if (random_below(&random, 2))
				memcpy(image + at, synced + at, PAGE);

		open_image(image, file_size(test_segment()));
		wheel = open_wheel(segment);
		require_ok(shmcoord_wheel_list(wheel, require_whole, found));
		require_sound(segment);
		lost += shmcoord_wheel_errors(wheel, &(int64_t){0}, 0, require_lost, NULL);
		for (uint32_t number = 0; number < TASKS; number++)
			require(touched[number] || shmcoord_wheel_cancel(wheel, &ids[number]) == 0);
		/* No id that was given out before the cut comes again. */
		for (uint32_t number = 0; number < TASKS; number++)
			require_ok(try_add(number, HOUR, NULL));
		for (uint32_t number = TASKS; number < TASKS + TASKS / 2; number++)
			require_equal(shmcoord_wheel_cancel(wheel, &ids[number]),
				      found[number] ? 0 : -ESTALE);
		require_sound(segment);
	}
	require(lost > 0);
}

static int take_image(const struct shmcoord_task *task, void *image)
{
	(void)task;
	*(char **)image = read_file(test_segment());
	return 0;
}

TEST(a_reboot_keeps_the_time_left_and_runs_again_what_was_running)
{
	struct sightings seen = {0};
	char *image = NULL;

	segment = open_segment(SHMCOORD_NO_THREAD);
	wheel = open_wheel(segment);
	struct shmcoord_mutex *brief = open_mutex(segment, "brief");
	require_equal(shmcoord_object_expire(segment, "brief", SHMCOORD_MS(1), 0), 1);
	add_text(wheel, 0, "fail", "failed");
	add_text(wheel, 0, "job", "interrupted");
	add_text(wheel, HOUR, "job", "later");
	require_ok(shmcoord_wheel_handle(wheel, "fail", fail_task, NULL));
	require_ok(shmcoord_wheel_handle(wheel, "job", take_image, &image));
	require_equal(shmcoord_wheel_tick(wheel, 0), 2);
	require(image != NULL);
	undo_now(brief);

	open_image(image, file_size(test_segment()));
	wheel = open_wheel(segment);
	require_ok(shmcoord_wheel_handle(wheel, "job", note_task, &seen));
	require_equal(shmcoord_wheel_tick(wheel, 0), 1);
	require_text(seen.text, "interrupted");
	require_equal(seen.last.attempt, 2);
	require_range(tasks_of(wheel).last.delay, HOUR - PATIENCE, HOUR + SHMCOORD_MS(1));
	require_text(errors_of(wheel).text, "failed");
	await(shmcoord_tick(segment) == 0 && inspect(segment, NULL)->object_count == 1);
	require_sound(segment);
}

static int ignore(const struct shmcoord_task *task, void *context)
{
	(void)task;
	return (int)random_below(context, 8) / 7;
}

static int count_only(const struct shmcoord_task *task, void *count)
{
	*(size_t *)count += task->size + strlen(task->handler);
	return 0;
}

static void require_answer(int result, int *refusals)
{
	require(result >= 0 || result == -ESTALE || result == -EUCLEAN || result == -ENOSPC ||
		result == -EBUSY);
	*refusals += result == -EUCLEAN;
}

/* Alters words in use from `start` on, where the file has only the wheel. */
static void damage(size_t start, struct generator *random)
{
	const size_t size = file_size(test_segment());
	const char *after = read_file(test_segment());
	FILE *file = fopen(test_segment(), "r+e");

	require(file != NULL);
	for (int count = 0; count < 8;) {
		const size_t at = (size_t)random_below(random, (uint32_t)size / 4) * 4;
		uint32_t word = 0;

		memcpy(&word, after + at, sizeof(word));
		if (at < start || word == 0)
			continue;
		word = count++ % 2 ? random_below(random, 2000)
				   : word ^ 1U << random_below(random, 32);
		require_ok(fseek(file, (long)at, SEEK_SET));
		require_equal(fwrite(&word, sizeof(word), 1, file), 1);
	}
	require_ok(fclose(file));
}

TEST(damaged_cells_and_slots_give_errors_and_never_a_crash)
{
	struct shmcoord_id ids[TASKS];
	int refusals = 0;
	int faults = 0;

	for (uint32_t round = 0; round < 60; round++) {
		fixture_reset();
		struct generator random = generator_start(round);
		segment = open_segment(SHMCOORD_NO_THREAD);
		open_mutex(segment, "takes the tables' first chunks");
		const size_t start = file_size(test_segment());
		wheel = open_wheel(segment);
		for (uint32_t number = 0; number < TASKS / 4; number++) {
			require_ok(try_add(number, number % 2 ? 0 : SHMCOORD_SEC(number),
					   &ids[number]));
			require_ok(
				shmcoord_wheel_handle(wheel, handler_for(number), ignore, &random));
		}
		damage(start, &random);
		faults += shmcoord_check(segment, NULL, NULL) == -EUCLEAN;
		require_answer(shmcoord_wheel_list(wheel, count_only, &(size_t){0}), &refusals);
		for (uint32_t number = 0; number < TASKS / 4; number++) {
			require_answer(shmcoord_wheel_reschedule(wheel, &ids[number], 0),
				       &refusals);
			require_answer(try_add(number, 0, NULL), &refusals);
			require_answer(number % 3 ? shmcoord_wheel_tick(wheel, 0)
						  : shmcoord_wheel_cancel(wheel, &ids[number]),
				       &refusals);
		}
	}
	require(refusals > 10 && faults > 30);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(after_a_power_cut_each_task_is_whole_or_reported_lost),
		ENTRY(a_reboot_keeps_the_time_left_and_runs_again_what_was_running),
		ENTRY(damaged_cells_and_slots_give_errors_and_never_a_crash),
	};

	return RUN_TESTS(tests);
}
