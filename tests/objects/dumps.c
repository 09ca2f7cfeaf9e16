/* SPDX-License-Identifier: MIT */
/* Dumps and restores. */
#include "specimens.h"

#include <zlib.h>

static const char *name_of(const struct specimen *specimen)
{
	return shmcoord_kind_name(specimen->kind);
}

static struct shmcoord *make_all(void)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);

	for (size_t i = 0; i < COUNT_OF(specimens); i++)
		specimens[i].make(segment, name_of(&specimens[i]));
	return segment;
}

static void require_all(struct shmcoord *segment)
{
	for (size_t i = 0; i < COUNT_OF(specimens); i++)
		require_specimen(&specimens[i], segment, name_of(&specimens[i]));
	require_sound(segment);
}

TEST(one_object_is_restored_under_any_name)
{
	for_each_specimen(it)
	{
		struct shmcoord *segment = open_segment(0);
		size_t size = 0;
		int64_t ttl = 0;

		it->make(segment, "it");
		const void *dump = take_dump(segment, "it", &size);
		require_equal(shmcoord_dump_verify(dump, size), 1);
		require_error(shmcoord_restore(segment, NULL, dump, size, 0, 0), -EEXIST, "\"it\"");
		require_equal(shmcoord_restore(segment, NULL, dump, size, 0, SHMCOORD_REPLACE), 1);
		require_equal(shmcoord_restore(segment, "twin", dump, size, 10 * PATIENCE, 0), 1);
		require_specimen(it, segment, "it");
		require_specimen(it, segment, "twin");
		require_ok(shmcoord_object_ttl(segment, "twin", &ttl));
		require_range(ttl, 9 * PATIENCE, 10 * PATIENCE);
		require_sound(segment);
	}
}

TEST(a_segment_in_use_is_dumped_through_a_read_only_handle)
{
	struct shmcoord *segment = make_all();
	struct shmcoord *other = open_other("other", 0);
	size_t size = 0;

	for (size_t i = 0; i < COUNT_OF(specimens); i++)
		if (specimens[i].hold)
			specimens[i].hold(segment, name_of(&specimens[i]));
	const void *dump = take_dump(open_segment(SHMCOORD_READ_ONLY), NULL, &size);
	require_error(shmcoord_restore(other, "one", dump, size, 0, 0), -EINVAL, "one name");
	require_equal(shmcoord_restore(other, NULL, dump, size, 0, 0), COUNT_OF(specimens));
	require_all(other);
}

TEST(a_limit_keeps_its_origin)
{
	struct shmcoord *segment = open_segment(0);
	struct shmcoord *other = open_other("other", 0);
	size_t size = 0;

	open_sem(segment, "unset");
	require_ok(shmcoord_sem_suggest_permits(open_sem(segment, "suggested"), 3));
	require_ok(shmcoord_sem_add_permits(open_sem(segment, "in debt"), -2));
	make_sem(segment, "large", 1000);
	const void *dump = take_dump(segment, NULL, &size);
	require_equal(shmcoord_restore(other, NULL, dump, size, 0, 0), 4);

	require_ok(shmcoord_sem_try_set_permits(open_sem(other, "unset"), 1));
	require_equal(permits_of(open_sem(other, "suggested")), 3);
	require_ok(shmcoord_sem_try_set_permits(open_sem(other, "suggested"), 1));
	require_equal(available_of(open_sem(other, "in debt")), -2);
	require_equal(shmcoord_sem_try_set_permits(open_sem(other, "large"), 1), -EEXIST);
	require_equal(available_of(open_sem(other, "large")), 1000);
	require_sound(other);
}

TEST(a_dead_owner_is_still_reported_after_a_restore)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);

	child_kill(start_holder((struct request){.name = "it", .mutex = true}));
	require_ok(shmcoord_object_copy(segment, "it", NULL, "copied", 0));
	struct shmcoord *other = open_other("other", 0);
	require_ok(shmcoord_object_move(segment, "it", other, NULL, 0));
	require_equal(shmcoord_mutex_acquire(open_mutex(segment, "copied"), 0),
		      SHMCOORD_OWNER_DIED);
	require_equal(shmcoord_mutex_acquire(open_mutex(other, "it"), 0), SHMCOORD_OWNER_DIED);
}

TEST(every_truncation_and_every_altered_byte_is_refused)
{
	size_t size = 0;
	unsigned char *dump = take_dump(make_all(), NULL, &size);
	struct shmcoord *other = open_other("other", 0);

	for (size_t at = 0; at < size; at++) {
		set_context("byte %zu", at);
		require_equal(shmcoord_restore(other, NULL, dump, at, 0, 0),
			      at == 0 ? -EINVAL : -EBADMSG);
		dump[at] ^= 0x10;
		require_equal(shmcoord_restore(other, NULL, dump, size, 0, 0),
			      at < 8 ? -EINVAL : -EBADMSG);
		dump[at] ^= 0x10;
	}
	require_equal(inspect(other, NULL)->object_count, 0);
}

TEST(a_restore_that_fails_late_changes_nothing)
{
	struct shmcoord *segment = make_all();
	struct shmcoord *small = open_segment_at(
		test_file("small"), (struct shmcoord_options){.max_size = 16 * SHMCOORD_SIZE_MIN});
	struct shmcoord_sem *rival = make_sem(small, "semaphore", 5);
	size_t size = 0;

	make_sem(segment, "too large", SHMCOORD_PERMITS_MAX);
	const void *dump = take_dump(segment, NULL, &size);
	require_error(shmcoord_restore(small, NULL, dump, size, 0, SHMCOORD_REPLACE), -ENOSPC,
		      "no room");
	require_equal(inspect(small, NULL)->object_count, 1);
	require_free(rival, 5);
	require_sound(small);
}

/* A dump of one object, with that object in it twice. */
static unsigned char *repeat_object(const unsigned char *dump, size_t *size)
{
	enum {
		SIZE_AT = 12,
		OBJECTS_AT = 36
	};
	const size_t object = *size - OBJECTS_AT - sizeof(uint32_t);
	const size_t end = OBJECTS_AT + 2 * object;
	const uint64_t size_and_count[] = { *size += object, 2};
	unsigned char *twice = test_memory(*size);

	memcpy(mempcpy(twice, dump, OBJECTS_AT + object), dump + OBJECTS_AT, object);
	memcpy(twice + SIZE_AT, size_and_count, sizeof(size_and_count));
	const uint32_t checksum = (uint32_t)crc32_z(0, twice, end);
	memcpy(twice + end, &checksum, sizeof(checksum));
	return twice;
}

/* As when the name passes to another object while the dump is taken. */
TEST(a_name_that_occurs_twice_replaces_an_idle_object)
{
	for_each_specimen(it)
	{
		struct shmcoord *segment = open_segment(0);
		size_t size = 0;

		it->make(segment, "it");
		const unsigned char *dump = repeat_object(take_dump(segment, "it", &size), &size);
		require_equal(shmcoord_restore(segment, NULL, dump, size, 0, SHMCOORD_REPLACE), 2);
		require_equal(inspect(segment, NULL)->object_count, 1);
		require_specimen(it, segment, "it");
		require_sound(segment);
	}
}

static void churn(void *unused)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);

	(void)unused;
	tell_parent(0);
	for (size_t round = 0;; round++) {
		specimens[round % COUNT_OF(specimens)].make(segment, "passing");
		require_ok(shmcoord_object_rename(segment, "passing", "churn", SHMCOORD_REPLACE));
	}
}

TEST(dumps_taken_while_objects_come_and_go_all_restore)
{
	make_all();
	struct child *churner = child_start(churn, NULL);
	struct shmcoord *looker = open_segment(SHMCOORD_READ_ONLY);
	struct shmcoord *other = open_other("other", SHMCOORD_NO_THREAD);

	child_hear(churner);
	for (int round = 0; round < 200; round++) {
		size_t size = 0;
		void *dump = take_dump(looker, NULL, &size);
		require_range(shmcoord_restore(other, NULL, dump, size, 0, SHMCOORD_REPLACE),
			      COUNT_OF(specimens), INT32_MAX);
		undo_now(dump);
	}
	child_kill(churner);
	require_all(other);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(one_object_is_restored_under_any_name),
		ENTRY(a_segment_in_use_is_dumped_through_a_read_only_handle),
		ENTRY(a_limit_keeps_its_origin),
		ENTRY(a_dead_owner_is_still_reported_after_a_restore),
		ENTRY(every_truncation_and_every_altered_byte_is_refused),
		ENTRY(a_restore_that_fails_late_changes_nothing),
		ENTRY(a_name_that_occurs_twice_replaces_an_idle_object),
		ENTRY(dumps_taken_while_objects_come_and_go_all_restore),
	};

	return RUN_TESTS(tests);
}
