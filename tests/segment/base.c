/* SPDX-License-Identifier: MIT */
/* The version, errors, kinds and ids as text. */
#include <pthread.h>

#include "../support/support.h"

TEST(the_version_has_three_numbers)
{
	int end = 0;

	(void)sscanf(shmcoord_version(), "%*[0-9].%*[0-9].%*[0-9]%n", &end);
	require_range(end, 5, 20);
	require_equal(end, strlen(shmcoord_version()));
}

TEST(every_kind_has_a_name)
{
	require_text(shmcoord_kind_name(SHMCOORD_KIND_SEM), "semaphore");
	require_text(shmcoord_kind_name(SHMCOORD_KIND_MUTEX), "mutex");
	require_text(shmcoord_kind_name(SHMCOORD_KIND_LOCK), "lock");
	require_text(shmcoord_kind_name(SHMCOORD_KIND_JOURNAL), "journal");
	require_text(shmcoord_kind_name(SHMCOORD_KIND_WHEEL), "wheel");
	require_text(shmcoord_kind_name((enum shmcoord_kind)0), "unknown");
	require_text(shmcoord_kind_name((enum shmcoord_kind)99), "unknown");
}

TEST(an_id_survives_being_text)
{
	struct generator generator = generator_start(0);

	for (int round = 0; round < 1000; round++) {
		struct shmcoord_id id;
		struct shmcoord_id parsed;
		unsigned char bytes[sizeof(id)];
		char text[SHMCOORD_ID_TEXT_SIZE];

		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = (unsigned char)random_below(&generator, round % 2 ? 256 : 2);
		memcpy(&id, bytes, sizeof(id));
		shmcoord_id_format(&id, text);
		require_equal(strlen(text), 32);
		require_equal(strspn(text, "0123456789abcdef"), 32);
		require_ok(shmcoord_id_parse(text, &parsed));
		require_ok(memcmp(&id, &parsed, sizeof(id)));
	}
}

TEST(case_and_white_space_around_an_id_do_not_matter)
{
	struct shmcoord_id id;
	char text[SHMCOORD_ID_TEXT_SIZE];

	require_ok(shmcoord_id_parse(" \t0123456789ABCDEFfedcba9876543210\r\n", &id));
	shmcoord_id_format(&id, text);
	require_text(text, "0123456789abcdeffedcba9876543210");
}

TEST(other_text_is_no_id)
{
	static const char *const texts[] = {
		"",
		"0123456789abcdef0123456789abcde",
		"0123456789abcdef0123456789abcdef0",
		"0123456789abcdef0123456789abcdeg",
		"0x23456789abcdef0123456789abcdef",
		"-123456789abcdef0123456789abcdef",
		"0123456789abcdef 123456789abcdef",
		"0123456789abcdef0123456789abcdef x",
	};

	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		struct shmcoord_id id = {{1, 2}};

		require_error(shmcoord_id_parse(texts[i], &id), -EINVAL, "32 hex");
		require(id.word[0] == 1 && id.word[1] == 2);
	}
}

static void *fail_otherwise(void *unused)
{
	require_text(shmcoord_last_error(), "");
	require_error(shmcoord_destroy(test_segment()), -ENOENT, test_segment());
	return unused;
}

TEST(each_thread_has_its_own_last_error)
{
	struct shmcoord_id id;
	pthread_t thread;

	require_equal(shmcoord_id_parse("x", &id), -EINVAL);
	require_ok(pthread_create(&thread, NULL, fail_otherwise, NULL));
	require_ok(pthread_join(thread, NULL));
	require(strstr(shmcoord_last_error(), "32 hex") != NULL);
}

TEST(closing_null_does_nothing)
{
	shmcoord_close(NULL);
	shmcoord_sem_close(NULL);
	shmcoord_mutex_close(NULL);
	shmcoord_snapshot_free(NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(the_version_has_three_numbers),
		ENTRY(every_kind_has_a_name),
		ENTRY(an_id_survives_being_text),
		ENTRY(case_and_white_space_around_an_id_do_not_matter),
		ENTRY(other_text_is_no_id),
		ENTRY(each_thread_has_its_own_last_error),
		ENTRY(closing_null_does_nothing),
	};

	return RUN_TESTS(tests);
}
