/* SPDX-License-Identifier: MIT */
/* An epoll loop over a completion queue. */
#ifndef TESTS_ASYNC_LOOP_H
#define TESTS_ASYNC_LOOP_H

#include <poll.h>
#include <sys/epoll.h>

#include "../support/support.h"

struct loop {
	struct shmcoord_async *async;
	int epoll;
};

static inline void loop_close(void *thing)
{
	struct loop *loop = thing;

	shmcoord_async_close(loop->async);
	close(loop->epoll);
}

/* Edge-triggered, as that forgives no lost wake-up. */
static inline void loop_watch(struct loop *loop)
{
	struct epoll_event event = {.events = EPOLLIN | EPOLLET};

	loop->epoll = epoll_create1(EPOLL_CLOEXEC);
	require_ok(epoll_ctl(loop->epoll, EPOLL_CTL_ADD, shmcoord_async_fd(loop->async), &event));
}

static inline struct loop *loop_open(struct shmcoord *segment)
{
	struct loop *loop = test_memory(sizeof(*loop));

	require_ok(shmcoord_async_open(segment, &loop->async));
	loop_watch(loop);
	defer(loop_close, loop);
	return loop;
}

static inline struct shmcoord_completion loop_next(struct loop *loop)
{
	struct shmcoord_completion done;
	struct epoll_event event;
	int result = 0;

	while ((result = shmcoord_async_next(loop->async, 0, &done)) == -ETIMEDOUT) {
		const int count =
			epoll_wait(loop->epoll, &event, 1, (int)(PATIENCE / SHMCOORD_MS(1)));

		require(count == 1 || (count < 0 && errno == EINTR));
	}
	require_ok(result);
	return done;
}

/* The next completion is this request's. Returns its result. */
static inline int64_t loop_result(struct loop *loop, int64_t request)
{
	const struct shmcoord_completion done = loop_next(loop);

	require_equal(done.request, request);
	return done.result;
}

static inline bool loop_readable(const struct loop *loop)
{
	struct pollfd watched = {.fd = shmcoord_async_fd(loop->async), .events = POLLIN};

	return poll(&watched, 1, 0) == 1;
}

static inline void require_drained(struct loop *loop)
{
	struct shmcoord_completion done;

	require_equal(shmcoord_async_next(loop->async, 0, &done), -ETIMEDOUT);
}

/* Asks for one permit with no lease, for as long as it takes. `id` is the context too. */
static inline int64_t ask(struct loop *loop, struct shmcoord_sem *sem, struct shmcoord_id *id)
{
	const int64_t request = shmcoord_sem_acquire_async(
		sem, 1, SHMCOORD_FOREVER, SHMCOORD_FOREVER, 0, id, loop->async, id);

	require_range(request, 1, INT64_MAX);
	return request;
}

#endif
