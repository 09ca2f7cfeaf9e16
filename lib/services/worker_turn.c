// SPDX-License-Identifier: MIT
#include "services/worker.h"

#include "os/process.h"
#include "primitives/lock/acquire.h"

void sc_worker_wait(struct shmcoord_worker *worker, int64_t deadline)
{
	struct timespec time = sc_timespec(deadline);
	(void)pthread_cond_timedwait(&worker->changed, &worker->mutex, &time);
}

static void sentence(struct shmcoord_worker *worker, int verdict)
{
	if (worker->turn.verdict == 0) {
		worker->turn.verdict = verdict;
		(void)pthread_cond_broadcast(&worker->changed);
	}
}

// A verdict may have been reached on another thread, whose last error is its own.
static int pronounce(int verdict)
{
	switch (verdict) {
	case -ECANCELED:
		return sc_fail_stopped();
	case -EIDRM:
		return sc_fail_deleted();
	case -ESTALE:
		return sc_fail_static(ESTALE,
				      "the worker lost its lock, or came within its stop "
				      "margin of that; if it only stalled, give a longer TTL");
	default:
		return verdict < 0 ? sc_damaged("a worker's lock cannot be read") : 0;
	}
}

static void lose(struct shmcoord_worker *worker, int error)
{
	worker->turn.lost = true;
	worker->stats.losses++;
	sentence(worker, error);
}

// It goes on after a verdict, so that work that is slow to stop is still alone.
static void prolong(struct shmcoord_worker *worker)
{
	struct sc_turn *turn = &worker->turn;
	const struct shmcoord_worker_options *options = &worker->options;
	if (turn->lost)
		return;
	int64_t began = sc_worker_now();
	int result = shmcoord_lock_prolong(worker->lock, NULL, options->ttl);
	if (result < 0) {
		lose(worker, result);
		return;
	}
	worker->stats.prolongs++;
	bool late = sc_worker_now() >= turn->safe_until;
	turn->prolonged_at = began;
	turn->safe_until = sc_after(began, options->ttl - options->stop_margin);
	if (!late)
		return;
	// A process that stalls makes way for one that waits. With none, stopping helps nobody.
	worker->stats.late++;
	const struct sc_queue *queue = sc_object_queue(&worker->lock->handle.ref);
	if (turn->verdict == 0 && sc_gate_front(atomic_load(&queue->gate)) != 0) {
		worker->stats.trips++;
		sentence(worker, -ESTALE);
	}
}

// The watchdog. It trusts no other thread to have run.
static int assess(struct shmcoord_worker *worker)
{
	struct sc_turn *turn = &worker->turn;
	if (turn->token == 0)
		return sc_fail_no_work();
	uint64_t token = 0;
	int64_t left = 0;
	if (turn->verdict == 0 &&
	    (shmcoord_lock_owner(worker->lock, NULL, &token, &left) != 1 || token != turn->token ||
	     left <= worker->options.stop_margin || sc_worker_now() >= turn->safe_until))
		prolong(worker);
	if (turn->verdict != 0)
		return pronounce(turn->verdict);
	return worker->options.flags & SHMCOORD_WORKER_PAUSED ? SHMCOORD_PLEASE_FINISH : 0;
}

int shmcoord_worker_sleep(struct shmcoord_worker *worker, int64_t duration)
{
	if (!worker || !sc_worker_here(worker))
		return worker ? sc_fail_no_work() : sc_null_argument();
	int64_t end = duration > 0 ? sc_after(sc_worker_now(), duration) : 0;
	(void)pthread_mutex_lock(&worker->mutex);
	int result = assess(worker);
	for (int before = result; result >= 0 && result <= before && sc_worker_now() < end;) {
		before = result;
		sc_worker_wait(worker, SC_MIN(end, worker->turn.safe_until));
		result = assess(worker);
	}
	(void)pthread_mutex_unlock(&worker->mutex);
	return result;
}

int shmcoord_worker_check(struct shmcoord_worker *worker)
{
	return shmcoord_worker_sleep(worker, 0);
}

void sc_worker_alert(struct shmcoord_worker *worker)
{
	const struct sc_ref *ref = &worker->lock->handle.ref;
	if (worker->turn.token == 0) {
		if (worker->stats.running)
			sc_queue_wake_all(ref->segment, sc_object_queue(ref));
	} else {
		prolong(worker);
		if (worker->stopping)
			sentence(worker, -ECANCELED);
	}
	(void)pthread_cond_broadcast(&worker->changed);
}

static void *guard(void *argument)
{
	struct shmcoord_worker *worker = argument;
	const struct sc_turn *turn = &worker->turn;
	bool interrupted = false;
	sc_thread_prepare("shmcoord guard");
	(void)pthread_mutex_lock(&worker->mutex);
	while (turn->token != 0) {
		void (*interrupt)(void *context) = worker->options.interrupt;
		int64_t due = sc_after(turn->prolonged_at, worker->options.prolong_interval);
		if (turn->verdict != 0 && interrupt && !interrupted) {
			interrupted = true;
			(void)pthread_mutex_unlock(&worker->mutex);
			interrupt(worker->context);
			(void)pthread_mutex_lock(&worker->mutex);
			continue;
		}
		// Waiting even when it is due lets others have the mutex.
		sc_worker_wait(worker, turn->lost ? SC_NEVER : due);
		if (turn->token != 0 && sc_worker_now() >= due)
			prolong(worker);
	}
	(void)pthread_mutex_unlock(&worker->mutex);
	return NULL;
}

// The lock's request, which the worker can hold back or call off.
struct candidacy {
	struct sc_lock_request lock;
	struct sc_request_ops ops;
	struct shmcoord_worker *worker;
};

static int admit(struct sc_request *request)
{
	struct candidacy *candidacy = SC_CONTAINER(request, struct candidacy, lock.request);
	struct shmcoord_worker *worker = candidacy->worker;
	(void)pthread_mutex_lock(&worker->mutex);
	bool stopping = worker->stopping;
	bool paused = (worker->options.flags & SHMCOORD_WORKER_PAUSED) != 0;
	candidacy->lock.ttl = worker->options.ttl;
	(void)pthread_mutex_unlock(&worker->mutex);
	if (stopping)
		return sc_fail_stopped();
	return paused ? SC_BUSY : 0;
}

static int win_lock(struct shmcoord_worker *worker, int64_t wait)
{
	struct candidacy candidacy = {.worker = worker};
	struct sc_lock_request *request = &candidacy.lock;
	int result = sc_lock_request_init(request, worker->lock, NULL, worker->options.ttl, true);
	if (result < 0)
		return result;
	candidacy.ops = *request->request.ops;
	candidacy.ops.admit = admit;
	request->request.ops = &candidacy.ops;

	(void)pthread_mutex_unlock(&worker->mutex);
	result = sc_request_wait(&request->request, wait);
	(void)pthread_mutex_lock(&worker->mutex);
	if (result < 0)
		return result;
	worker->stats.grants++;
	worker->turn = (struct sc_turn){
		.token = request->token, .granted_at = sc_worker_now(), .safe_until = SC_NEVER};
	// Catches up with whatever was asked of the worker since admit().
	sc_worker_alert(worker);
	return 0;
}

// A lock that lapsed unnoticed, and that nobody took, guarded the work all the same.
static void give_up_lock(struct shmcoord_worker *worker)
{
	struct sc_turn *turn = &worker->turn;
	turn->token = 0;
	while (!turn->lost && shmcoord_lock_release(worker->lock, NULL) < 0) {
		// Only for its TTL, as we may be stopped before the release.
		int result = shmcoord_lock_prolong(worker->lock, NULL, worker->options.ttl);
		if (result < 0)
			lose(worker, result);
	}
	if (turn->guarded) {
		(void)pthread_cond_broadcast(&worker->changed);
		(void)pthread_mutex_unlock(&worker->mutex);
		(void)pthread_join(turn->guard, NULL);
		(void)pthread_mutex_lock(&worker->mutex);
		turn->guarded = false;
	}
}

int sc_worker_take_turn(struct shmcoord_worker *worker, int64_t wait, int *status)
{
	struct sc_turn *turn = &worker->turn;
	int result = win_lock(worker, wait);
	if (result < 0) {
		worker->stats.errors += result != -ETIMEDOUT && result != -ECANCELED;
		return result;
	}
	if (turn->verdict == 0) {
		result = sc_thread_start(&turn->guard, guard, worker);
		turn->guarded = result == 0;
		worker->stats.errors += result < 0;
	}
	if (turn->guarded) {
		uint64_t token = turn->token;
		uint64_t tag = atomic_load(&worker->tag);
		(void)pthread_mutex_unlock(&worker->mutex);
		*status = worker->work(worker, token, worker->context);
		if (sc_peek(worker->lock->handle.attachment_tag) != tag)
			return SC_WORKER_FORKED;
		(void)pthread_mutex_lock(&worker->mutex);
	}
	give_up_lock(worker);
	if (result < 0 || turn->verdict != 0)
		return result < 0 ? result : pronounce(turn->verdict);
	worker->stats.successes += *status == 0;
	worker->stats.failures += *status != 0;
	return *status == 0 ? 0 : SHMCOORD_WORK_FAILED;
}
