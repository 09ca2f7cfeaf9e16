/* SPDX-License-Identifier: MIT */
/* Asynchronous calls: how soon a grant reaches an epoll loop, and what pending requests cost. */
#include "rows/holds.h"
#include "trial/process.h"
#include "trial/timing.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

/* So that the waiter is in its long sleep, and not in a first short one. */
#define SETTLING SHMCOORD_MS(2)
#define REQUESTS_PER_OBJECT 10

struct loop {
	struct shmcoord *segment;
	struct shmcoord_async *async;
	int epoll;
};

static struct loop loop_open(void)
{
	struct loop loop = {.segment = bench_segment(), .epoll = epoll_create1(EPOLL_CLOEXEC)};
	struct epoll_event event = {.events = EPOLLIN};

	BENCH_OK(shmcoord_async_open(loop.segment, &loop.async));
	BENCH_SYS(epoll_ctl(loop.epoll, EPOLL_CTL_ADD, shmcoord_async_fd(loop.async), &event));
	return loop;
}

static int64_t ask(const struct loop *loop, struct shmcoord_sem *sem, struct shmcoord_id *id)
{
	int64_t request = shmcoord_sem_acquire_async(sem, 1, SHMCOORD_FOREVER, SHMCOORD_FOREVER, 0,
						     id, loop->async, NULL);

	BENCH_CHECK(request > 0);
	return request;
}

static void await_grant(const struct loop *loop)
{
	struct shmcoord_completion done;
	struct epoll_event event;
	int result;

	do
		BENCH_SYS(epoll_wait(loop->epoll, &event, 1, -1));
	while ((result = shmcoord_async_next(loop->async, 0, &done)) == -ETIMEDOUT);
	BENCH_CHECK(result == 0 && done.result == 0);
}

/* Leaves requests waiting for permits that are held. */
static void leave_pending(const struct loop *loop, int64_t count)
{
	static struct shmcoord_id never;

	for (int64_t object = 0; object < count / REQUESTS_PER_OBJECT; object++) {
		struct shmcoord_sem *sem;
		char name[32];

		snprintf(name, sizeof(name), "held-%lld", (long long)object);
		sem = bench_sem(loop->segment, name, 1);
		BENCH_OK(shmcoord_sem_acquire(sem, 0, SHMCOORD_FOREVER, &never));
		for (int i = 0; i < REQUESTS_PER_OBJECT; i++)
			ask(loop, sem, &never);
	}
}

struct relay {
	sem_t *held, *asking, *done;
	int64_t granted;
};

static _Noreturn void keep_asking(struct relay *relay, bool polling, int64_t others)
{
	struct loop loop = loop_open();
	struct shmcoord_sem *sem = bench_sem(loop.segment, "s", 1);
	struct shmcoord_id id;

	leave_pending(&loop, others);
	for (;;) {
		bench_posix_sem_wait(relay->held);
		sem_post(relay->asking);
		if (polling) {
			ask(&loop, sem, &id);
			await_grant(&loop);
		} else {
			BENCH_OK(
				shmcoord_sem_acquire(sem, SHMCOORD_FOREVER, SHMCOORD_FOREVER, &id));
		}
		relay->granted = bench_now();
		BENCH_OK(shmcoord_sem_release(sem, &id));
		sem_post(relay->done);
	}
}

static void time_hand_over(struct bench_trial *trial, bool polling)
{
	struct relay *relay = bench_shared(sizeof(*relay));
	struct shmcoord_sem *sem;
	pid_t waiter;

	*relay = (struct relay){bench_posix_sem(0), bench_posix_sem(0), bench_posix_sem(0), 0};
	waiter = bench_fork();
	if (waiter == 0)
		keep_asking(relay, polling, trial->size);
	sem = bench_sem(bench_segment(), "s", 1);
	while (bench_wants_sample(trial)) {
		struct shmcoord_id id;
		int64_t released;

		BENCH_OK(shmcoord_sem_acquire(sem, 0, SHMCOORD_FOREVER, &id));
		sem_post(relay->held);
		bench_posix_sem_wait(relay->asking);
		bench_await_sleep(waiter);
		bench_sleep(SETTLING);
		released = bench_now();
		BENCH_OK(shmcoord_sem_release(sem, &id));
		bench_posix_sem_wait(relay->done);
		bench_sample(trial, relay->granted - released);
	}
}

static void polled_hand_over(struct bench_trial *trial)
{
	time_hand_over(trial, true);
}

static void blocking_hand_over(struct bench_trial *trial)
{
	time_hand_over(trial, false);
}

/* The floor, with no library: a futex wakes a thread, which wakes the loop through an eventfd. */
struct bare_relay {
	sem_t *released, *done;
	int flag;
	int64_t granted;
};

static void *pass_on(void *argument)
{
	const struct bare_relay *relay = argument;

	for (;;) {
		bench_posix_sem_wait(relay->released);
		BENCH_SYS(eventfd_write(relay->flag, 1));
	}
	return NULL;
}

static _Noreturn void keep_polling(struct bare_relay *relay)
{
	const int epoll = epoll_create1(EPOLL_CLOEXEC);
	struct epoll_event event = {.events = EPOLLIN};
	pthread_t thread;
	eventfd_t count;

	relay->flag = eventfd(0, EFD_CLOEXEC);
	BENCH_SYS(epoll_ctl(epoll, EPOLL_CTL_ADD, relay->flag, &event));
	BENCH_CHECK(pthread_create(&thread, NULL, pass_on, relay) == 0);
	for (;;) {
		sem_post(relay->done);
		BENCH_SYS(epoll_wait(epoll, &event, 1, -1));
		BENCH_SYS(eventfd_read(relay->flag, &count));
		relay->granted = bench_now();
	}
}

static void bare_hand_over(struct bench_trial *trial)
{
	struct bare_relay *relay = bench_shared(sizeof(*relay));

	*relay = (struct bare_relay){bench_posix_sem(0), bench_posix_sem(0), -1, 0};
	if (bench_fork() == 0)
		keep_polling(relay);
	bench_posix_sem_wait(relay->done);
	while (bench_wants_sample(trial)) {
		bench_sleep(SETTLING);
		const int64_t released = bench_now();
		sem_post(relay->released);
		bench_posix_sem_wait(relay->done);
		bench_sample(trial, relay->granted - released);
	}
}

static void free_permit(struct bench_trial *trial)
{
	struct loop loop = loop_open();
	struct shmcoord_sem *sem = bench_sem(loop.segment, "s", 1);
	struct shmcoord_id id;

	leave_pending(&loop, trial->size);
	BENCH_TIMED (trial) {
		ask(&loop, sem, &id);
		await_grant(&loop);
		BENCH_OK(shmcoord_sem_release(sem, &id));
	}
}

/* One permit goes down a queue of constant length, in which every other request gives up. */
static void long_queue(struct bench_trial *trial)
{
	struct loop loop = loop_open();
	struct shmcoord_sem *sem = bench_sem(loop.segment, "s", 1);
	struct shmcoord_id *id = bench_take_permits(sem, 1);
	int64_t left = trial->size, quitter;

	for (; left > 0; left--) {
		quitter = ask(&loop, sem, id);
		ask(&loop, sem, id);
		BENCH_OK(shmcoord_async_cancel(loop.async, quitter));
	}
	BENCH_TIMED (trial) {
		quitter = ask(&loop, sem, id);
		ask(&loop, sem, id);
		BENCH_OK(shmcoord_async_cancel(loop.async, quitter));
		BENCH_OK(shmcoord_sem_release(sem, id));
		await_grant(&loop);
	}
}

static int64_t processor_time(void)
{
	struct timespec used;

	BENCH_SYS(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used));
	return SHMCOORD_SEC(used.tv_sec) + used.tv_nsec;
}

static void idle_requests(struct bench_trial *trial)
{
	struct loop loop = loop_open();
	struct shmcoord_completion done;
	int64_t began, used;

	leave_pending(&loop, trial->size);
	bench_sleep(bench_phase_length(trial, BENCH_WARMING));
	began = bench_now();
	used = -processor_time();
	BENCH_CHECK(shmcoord_async_next(loop.async, trial->duration, &done) == -ETIMEDOUT);
	used += processor_time();
	trial->figure = 100 * (double)used / (double)(bench_now() - began);
}

const struct bench_row bench_async_rows[] = {
	{
		.name = "async/hand-over",
		.what = "from releasing a permit until another process's epoll loop has it",
		.time_scale = 2,
		.sides = {{"epoll", .run = polled_hand_over},
			  {"blocking", .run = blocking_hand_over,
			   .target = {BENCH_TIMES_SLOWER, 2}},
			  {"bare relay", .run = bare_hand_over}},
	},
	{
		.name = "async/crowded",
		.what = "the same while 10,000 other requests wait on 1,000 objects",
		.time_scale = 2,
		.sides = {{"epoll", .run = polled_hand_over, .size = 10000},
			  {"blocking", .run = blocking_hand_over,
			   .target = {BENCH_TIMES_SLOWER, 2}}},
	},
	{
		.name = "async/free",
		.what = "ask for a free permit, collect it through epoll, and release it",
		BENCH_GROWTH(free_permit, 1000, 10000, "pending", BENCH_FLAT),
	},
	{
		.name = "async/queue",
		.what = "two requests, a cancel and a grant, in one long queue",
		BENCH_GROWTH(long_queue, 1000, 10000, "pending", BENCH_FLAT),
	},
	{
		.name = "async/idle",
		.what = "the share of a core that 10,000 requests on 1,000 objects use",
		.unit = BENCH_PERCENT_OF_CORE,
		.time_scale = 30,
		.max_rounds = 1,
		.sides = {{"shmcoord", .run = idle_requests, .target = {BENCH_AT_MOST, 2},
			   .size = 10000}},
	},
	{0},
};
