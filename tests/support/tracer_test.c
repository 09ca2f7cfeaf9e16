/* SPDX-License-Identifier: MIT */
/* The tracer itself, on an operation whose stores are known. */
#include <fcntl.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "support.h"
#include "tracer.h"
#include "watch.h"

#define STORES 5

static _Atomic uint32_t *word;
static struct tracer tracer;

static void count_up(void)
{
	for (uint32_t i = 1; i <= STORES; i++) {
		(void)now();
		atomic_store(word, i);
	}
}

static void sleep_until_set(void)
{
	while (atomic_load(word) == 0)
		syscall(SYS_futex, word, FUTEX_WAIT, 0, NULL);
}

static void set_and_wake(void)
{
	atomic_store(word, 1);
	require_equal(syscall(SYS_futex, word, FUTEX_WAKE, 1), 1);
}

static void be_traced(void *argument)
{
	void (**function)(void) = argument;

	tracer_offer();
	(*function)();
}

static void begin(void (*function)(void))
{
	need_tracing();
	if (!word) {
		const int file = open(test_segment(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);

		require_ok(ftruncate(file, sizeof(*word)));
		word = mmap(NULL, sizeof(*word), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
		require(word != MAP_FAILED);
		close(file);
	}
	atomic_store(word, 0);
	tracer_begin(&tracer, child_start(be_traced, &function), function);
}

TEST(every_store_is_seen_and_can_be_returned_to)
{
	uintptr_t after_store[STORES] = {0};
	uint32_t seen = 0;

	begin(count_up);
	struct watch *watch = watch_start(test_segment());
	while (tracer_step(&tracer)) {
		if (!watch_changed(watch))
			continue;
		require(seen < STORES);
		after_store[seen++] = tracer.pc;
		require_equal(atomic_load(word), seen);
	}
	require_equal(seen, STORES);

	for (uint32_t i = 0; i < STORES; i++) {
		size_t arrival = 0;

		for (uint32_t j = 0; j <= i; j++)
			arrival += after_store[j] == after_store[i];
		begin(count_up);
		require(tracer_run_to(&tracer, after_store[i], arrival));
		tracer_leave_stopped(&tracer);
		require_equal(process_state(tracer.child->pid), 'T');
		require_equal(atomic_load(word), i + 1);
		child_resume(tracer.child);
		child_join(tracer.child);
		require_equal(atomic_load(word), STORES);
	}

	begin(count_up);
	require(!tracer_run_to(&tracer, after_store[0], STORES + 1));
}

TEST(a_sleeper_is_noticed_once_it_sleeps)
{
	bool made_call = false;

	begin(sleep_until_set);
	tracer.on_sleep = set_and_wake;
	while (tracer_step(&tracer))
		made_call |= tracer.made_call;
	require(made_call);
	require(tracer.on_sleep == NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(every_store_is_seen_and_can_be_returned_to),
		ENTRY(a_sleeper_is_noticed_once_it_sleeps),
	};

	return RUN_TESTS(tests);
}
