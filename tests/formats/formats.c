/* SPDX-License-Identifier: MIT */
/*
 * A dump and a segment of each released format still open, whole. To record those of a
 * format that has not been released: RECORD_FORMAT=1 make check TESTS=tests/formats/formats
 */
#include "../objects/specimens.h"

#include <sys/mount.h>
#include <zlib.h>

#define FIXTURE_MAX (4U << 20)
/* Time passes in a saved segment. */
#define CENTURY SHMCOORD_SEC(INT64_C(100) * 365 * 24 * 3600)

static gzFile open_fixture(const char *format, const char *kind, const char *mode)
{
	const char *source = getenv("srcdir");
	char path[PATH_MAX];

	(void)snprintf(path, sizeof(path), "%s/tests/formats/%s.%s.gz", source ? source : ".",
		       format, kind);
	set_context("%s", path);
	gzFile file = gzopen(path, mode);
	require(file != NULL);
	return file;
}

static void *read_fixture(const char *format, const char *kind, size_t *size)
{
	gzFile file = open_fixture(format, kind, "rb");
	void *data = test_memory(FIXTURE_MAX);

	*size = gzfread(data, 1, FIXTURE_MAX, file);
	require_equal(gzclose(file), Z_OK);
	require_range(*size, 1, FIXTURE_MAX - 1);
	return data;
}

static void write_fixture(const char *format, const char *kind, const void *data, size_t size)
{
	gzFile file = open_fixture(format, kind, "wb9");

	require_equal(gzfwrite(data, 1, size, file), size);
	require_equal(gzclose(file), Z_OK);
}

static int copy_task(const struct shmcoord_task *task, void *out)
{
	*(struct shmcoord_task *)out = *task;
	return 1;
}

/* Gives the wheel's one task a new delay, and returns its old one. */
static int64_t reschedule(struct shmcoord *segment, int64_t delay)
{
	struct shmcoord_wheel *wheel = open_timers(segment, "wheel");
	struct shmcoord_task task = {0};

	require_equal(shmcoord_wheel_list(wheel, copy_task, &task), 1);
	require_ok(shmcoord_wheel_reschedule(wheel, &task.id, delay));
	shmcoord_wheel_close(wheel);
	return task.delay;
}

/* Under a boot id that no machine has, so that every later opener sees a reboot. */
static void record(void *format)
{
	static const char boot_id[] = "01234567-89ab-4def-8123-456789abcdef\n";
	size_t size = 0;

	enter_private_mounts();
	write_file(test_file("boot_id"), boot_id, strlen(boot_id));
	require_ok(
		mount(test_file("boot_id"), "/proc/sys/kernel/random/boot_id", "", MS_BIND, NULL));
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	for (size_t i = 0; i < COUNT_OF(specimens); i++)
		specimens[i].make(segment, shmcoord_kind_name(specimens[i].kind));
	reschedule(segment, CENTURY);
	const void *dump = take_dump(segment, NULL, &size);
	write_fixture(format, "dump", dump, size);
	undo_now(segment);
	write_fixture(format, "segment", read_file(test_segment()), file_size(test_segment()));
}

static void require_whole(struct shmcoord *segment)
{
	require_sound(segment);
	require_equal(inspect(segment, NULL)->object_count, COUNT_OF(specimens));
	require(reschedule(segment, SHMCOORD_SEC(3600)) > CENTURY / 2);
	for (size_t i = 0; i < COUNT_OF(specimens); i++)
		require_specimen(&specimens[i], segment, shmcoord_kind_name(specimens[i].kind));
	require_sound(segment);
}

TEST(a_dump_of_format_1_is_restored)
{
	char *wanted = getenv("RECORD_FORMAT");
	size_t size = 0;

	if (wanted) {
		child_run(record, wanted);
		fixture_reset();
	}
	const void *dump = read_fixture("1", "dump", &size);
	struct shmcoord *segment = open_segment(0);
	require_equal(shmcoord_restore(segment, NULL, dump, size, 0, 0), COUNT_OF(specimens));
	require_whole(segment);
}

TEST(a_segment_of_format_1_is_opened)
{
	size_t size = 0;
	const void *bytes = read_fixture("1", "segment", &size);

	write_file(test_file("saved"), bytes, size);
	require_whole(open_other("saved", SHMCOORD_EXISTING));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(a_dump_of_format_1_is_restored),
		ENTRY(a_segment_of_format_1_is_opened),
	};

	return RUN_TESTS(tests);
}
