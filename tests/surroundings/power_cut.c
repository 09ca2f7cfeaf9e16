/* SPDX-License-Identifier: MIT */
/*
 * A segment of every kind of object is synced, changed at random, and brought back with each page,
 * and its size, as at any moment since. This program's msync() replaces libc's, to tell which
 * moments a disk could still have.
 */
#include <sys/mman.h>

#include "belongings.h"

#define PAGE 4096
#define SEGMENT_SIZE (8 << 20)
#define PAGES (SEGMENT_SIZE / PAGE)
#define BOOT_ID_OFFSET 40

#define HISTORIES 6
#define CHANGES 40
#define CUTS 12

struct moment {
	const char *bytes;
	size_t size;
};

static struct {
	bool recording;
	const char *mapping;
	uint32_t moment_count;
	struct moment moments[512];
	uint32_t oldest_size;   /* the earliest moment whose size the disk may have */
	uint32_t oldest[PAGES]; /* the same for each page */
} disk;

static void note_moment(void)
{
	require(disk.moment_count < COUNT_OF(disk.moments));
	disk.moments[disk.moment_count++] =
		(struct moment){read_file(test_segment()), file_size(test_segment())};
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved
int msync(void *address, size_t size, int flags)
{
	require_equal(flags, MS_SYNC);
	if (!disk.recording)
		return 0;
	if (!disk.mapping) /* shmcoord_sync() comes first, and starts at the header */
		disk.mapping = address;
	const size_t offset = (size_t)((const char *)address - disk.mapping);
	require(offset + size <= SEGMENT_SIZE);
	disk.oldest_size = disk.moment_count;
	for (size_t page = offset / PAGE; page * PAGE < offset + size; page++)
		disk.oldest[page] = disk.moment_count;
	note_moment();
	return 0;
}

/* The oldest and the newest are the likeliest to disagree. */
static const struct moment *pick_moment(struct generator *random, uint32_t oldest)
{
	const uint32_t choices = disk.moment_count - oldest;
	const uint32_t way = random_below(random, 3);

	return &disk.moments[oldest + (way == 0   ? 0
				       : way == 1 ? choices - 1
						  : random_below(random, choices))];
}

static void cut_power(struct generator *random, const char *path)
{
	const size_t size = pick_moment(random, disk.oldest_size)->size;
	char *bytes = test_memory(size);

	for (size_t at = 0; at < size; at += PAGE) {
		const struct moment *moment = pick_moment(random, disk.oldest[at / PAGE]);

		if (at < moment->size)
			memcpy(bytes + at, moment->bytes + at, PAGE);
	}
	bytes[BOOT_ID_OFFSET] ^= 1;
	write_file(path, bytes, size);
	undo_now(bytes);
}

static void change(struct shmcoord *segment, struct estate *estate, struct generator *random)
{
	/* The first of each kind is left alone. */
	struct belonging *it = &estate->all[KINDS + random_below(random, estate->count - KINDS)];
	const uint32_t action = random_below(random, 8);

	if (action < 2 || it->deleted) {
		belonging_add(segment, estate, 1 + random_below(random, KINDS));
	} else if (action == 2) {
		require_ok(shmcoord_object_delete(segment, belonging_name(it, it->renames), 0));
		it->deleted = true;
		it->promised = false;
	} else if (action == 3) {
		require_ok(shmcoord_object_rename(segment, belonging_name(it, it->renames),
						  belonging_name(it, it->renames + 1), 0));
		it->renames++;
		it->promised = false;
	} else {
		belonging_use(segment, it);
	}
}

static void live_a_history(struct estate *estate, struct generator *random, uint32_t crowd)
{
	struct shmcoord *segment = open_segment_at(
		test_segment(),
		(struct shmcoord_options){.flags = SHMCOORD_NO_THREAD, .max_size = SEGMENT_SIZE});

	memset(&disk, 0, sizeof(disk));
	for (uint32_t i = 0; i < 2 * KINDS; i++)
		belonging_add(segment, estate, 1 + i % KINDS);
	for (uint32_t i = 0; i < crowd; i++)
		belonging_add(segment, estate, SHMCOORD_KIND_MUTEX);
	for (int i = 0; i < CHANGES / 2; i++)
		change(segment, estate, random);
	disk.recording = true;
	require_ok(shmcoord_sync(segment));
	estate_promise(estate);
	for (int i = 0; i < CHANGES; i++) {
		change(segment, estate, random);
		note_moment();
	}
	disk.recording = false;
	undo_now(segment);
}

static void require_usable(struct shmcoord *segment)
{
	struct estate *fresh = test_memory(sizeof(*fresh));

	fresh->first_number = BELONGINGS_MAX;
	for (uint32_t i = 0; i < 2 * KINDS; i++)
		belonging_add(segment, fresh, 1 + i % KINDS);
	estate_promise(fresh);
	require_promised(segment, fresh, false);
	require_sound(segment);
	undo_now(fresh);
}

static void revive(const char *path, const struct estate *estate, bool whole)
{
	struct shmcoord *segment =
		open_segment_at(path, (struct shmcoord_options){.flags = SHMCOORD_READ_ONLY});

	/* The first of each kind can be read even before anyone has mended the segment. */
	for (uint32_t i = 0; i < KINDS; i++)
		require_belonging(segment, &estate->all[i], 0, false);
	undo_now(segment);

	segment = open_segment_at(path, (struct shmcoord_options){.flags = SHMCOORD_NO_THREAD});
	require_sound(segment);
	require_promised(segment, estate, true);
	if (whole)
		require_nothing_misread(segment, estate);
	require_usable(segment);
	require_promised(segment, estate, false);
	undo_now(segment);
}

static void cut_many_times(bool disk_keeps_order)
{
	for (uint32_t history = 0; history < HISTORIES; history++) {
		fixture_reset();
		struct generator random = generator_start(history);
		struct estate *estate = test_memory(sizeof(*estate));
		const char *path = test_file("after");

		/* Some have enough objects for the tables to grow after the sync. */
		live_a_history(estate, &random, history % 3 * 16);
		for (uint32_t page = 0; !disk_keeps_order && page < PAGES; page++)
			disk.oldest[page] = disk.oldest_size = 0;
		/* With that, the pages of what was promised are all that can be relied on. */
		for (uint32_t i = KINDS; !disk_keeps_order && i < estate->count; i++)
			estate->all[i].promised &=
				estate->all[i].uses == estate->all[i].synced_uses;
		for (uint32_t cut = 0; cut < CUTS; cut++) {
			set_context("history %u, cut %u", history, cut);
			cut_power(&random, path);
			revive(path, estate, disk_keeps_order);
		}
	}
}

TEST(what_was_synced_is_there_and_nothing_is_misread)
{
	cut_many_times(true);
}

TEST(what_was_synced_is_there_even_if_the_disk_ignored_later_barriers)
{
	cut_many_times(false);
}

static void reboot_with(const char *bytes, size_t size)
{
	char *copy = memcpy(test_memory(size), bytes, size);

	copy[BOOT_ID_OFFSET] ^= 1;
	write_file(test_file("after"), copy, size);
}

TEST(a_file_shorter_than_what_was_synced_is_damaged)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);

	make_sem(segment, "pool", 1000);
	require_ok(shmcoord_sync(segment));
	reboot_with(read_file(test_segment()), file_size(test_segment()) - PAGE);
	require_error(try_open(test_file("after"), (struct shmcoord_options){0}), -EUCLEAN,
		      "short");
}

TEST(an_object_whose_name_missed_the_disk_is_counted_as_lost)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	struct shmcoord_events *events = NULL;
	const struct shmcoord_event *event = NULL;
	int64_t lost = -1;

	open_mutex(segment, "kept");
	const char *synced = read_file(test_segment());
	open_mutex(segment, "too late");
	const size_t size = file_size(test_segment());
	char *later = read_file(test_segment());
	for (size_t at = 0; at < size; at += PAGE)
		if (memmem(later + at, PAGE, "too late", strlen("too late")))
			memcpy(later + at, synced + at, PAGE);
	reboot_with(later, size);

	segment = open_segment_at(test_file("after"), (struct shmcoord_options){0});
	require_equal(inspect(segment, NULL)->object_count, 1);
	require_equal(shmcoord_object_exists(segment, "kept"), SHMCOORD_KIND_MUTEX);
	require_ok(shmcoord_events_open(segment, SHMCOORD_OLDEST, &events));
	while (shmcoord_events_read(events, 0, &event) == 1)
		lost = event->type == SHMCOORD_EVENT_REBOOTED ? event->value : lost;
	shmcoord_events_close(events);
	require_equal(lost, 1);
	require_sound(segment);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(what_was_synced_is_there_and_nothing_is_misread),
		ENTRY(what_was_synced_is_there_even_if_the_disk_ignored_later_barriers),
		ENTRY(a_file_shorter_than_what_was_synced_is_damaged),
		ENTRY(an_object_whose_name_missed_the_disk_is_counted_as_lost),
	};

	return RUN_TESTS(tests);
}
