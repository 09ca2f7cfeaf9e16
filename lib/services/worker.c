// SPDX-License-Identifier: MIT
#include "services/worker.h"

#include "os/process.h"
#include "services/service.h"

#include <stdlib.h>
#include <string.h>

#define KNOWN_FLAGS (SHMCOORD_WORKER_RETRY | SHMCOORD_WORKER_PAUSED)
#define DEFAULT_TTL SC_SECOND
#define SHORTEST_TTL SC_MS(1)
#define DEFAULT_RESTART_DELAY SC_MS(100)

// No attachment has this tag, not even a missing one.
#define NOWHERE UINT64_MAX

static double milliseconds(int64_t duration)
{
	return (double)duration / (double)SC_MS(1);
}

static int read_options(const struct shmcoord_worker_options *given,
			struct shmcoord_worker_options *options)
{
	int result = sc_options_read(given, options, sizeof(*options));
	if (result < 0)
		return result;
	if (options->flags & ~(uint64_t)KNOWN_FLAGS)
		return sc_fail(EINVAL, "the worker's options have an unknown flag");
	if (options->prolong_interval < 0 || options->stop_margin < 0 || options->restart_delay < 0)
		return sc_fail(EINVAL, "a worker's prolong interval, stop margin or restart delay "
				       "is negative; 0 means the default");
	if (options->ttl == 0)
		options->ttl = DEFAULT_TTL;
	if (options->ttl < SHORTEST_TTL)
		return sc_fail(EINVAL, "a worker's TTL must be at least 1 ms, not %lld ns",
			       (long long)options->ttl);
	if (options->prolong_interval == 0)
		options->prolong_interval = options->ttl / 10;
	if (options->stop_margin == 0)
		options->stop_margin = options->ttl / 20;
	if (options->restart_delay == 0)
		options->restart_delay = DEFAULT_RESTART_DELAY;
	if (options->stop_margin >= options->ttl - options->prolong_interval)
		return sc_fail(EINVAL,
			       "a stop margin of %g ms and a prolong interval of %g ms do not fit "
			       "a TTL of %g ms; make their sum less",
			       milliseconds(options->stop_margin),
			       milliseconds(options->prolong_interval), milliseconds(options->ttl));
	return 0;
}

// The workers of one segment handle, which stop when it is closed.
struct roster {
	struct sc_service service;
	LIST_HEAD(, shmcoord_worker) workers; // under sc_fork_lock()
};

// Afterwards it has no thread, and its segment knows nothing of it.
static void retire(struct shmcoord_worker *worker)
{
	(void)shmcoord_worker_stop(worker);
	sc_fork_lock();
	LIST_REMOVE(worker, siblings);
	atomic_store(&worker->tag, NOWHERE);
	sc_fork_unlock();
	(void)pthread_cond_destroy(&worker->changed);
	(void)pthread_mutex_destroy(&worker->mutex);
}

static void disband(struct sc_service *service)
{
	struct roster *roster = SC_CONTAINER(service, struct roster, service);
	for (;;) {
		sc_fork_lock();
		struct shmcoord_worker *worker = LIST_FIRST(&roster->workers);
		sc_fork_unlock();
		if (!worker)
			break;
		retire(worker);
	}
	free(roster);
}

static int create_roster(struct shmcoord *segment, struct sc_service **out)
{
	(void)segment;
	struct roster *roster = calloc(1, sizeof(*roster));
	if (!roster)
		return sc_no_memory();
	roster->service.stop = disband;
	*out = &roster->service;
	return 0;
}

static int find_roster(struct shmcoord *segment, struct roster **out)
{
	struct sc_service *service = NULL;
	int result =
		sc_service_obtain(segment, SC_SERVICE_WORKERS, "workers", create_roster, &service);
	if (result == 0)
		*out = SC_CONTAINER(service, struct roster, service);
	return result;
}

// Makes it an idle worker of this process, under the fork lock.
static void adopt(struct shmcoord_worker *worker, struct roster *roster)
{
	pthread_condattr_t monotonic;
	(void)pthread_condattr_init(&monotonic);
	(void)pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	(void)pthread_cond_init(&worker->changed, &monotonic);
	(void)pthread_condattr_destroy(&monotonic);
	(void)pthread_mutex_init(&worker->mutex, NULL);
	worker->stats = (struct shmcoord_worker_stats){0};
	worker->turn = (struct sc_turn){0};
	worker->joinable = false;
	worker->fate = 0;
	LIST_INSERT_HEAD(&roster->workers, worker, siblings);
	atomic_store(&worker->tag, sc_peek(worker->lock->handle.attachment_tag));
}

// Takes the mutex, after making the worker this process's if it is not.
static int enter(struct shmcoord_worker *worker)
{
	if (!worker)
		return sc_null_argument();
	if (!sc_worker_here(worker)) {
		struct roster *roster = NULL;
		int result = sc_handle_enter(&worker->lock->handle);
		if (result == 0)
			result = find_roster(worker->lock->handle.ref.segment, &roster);
		if (result != 0)
			return result;
		sc_fork_lock();
		if (!sc_worker_here(worker))
			adopt(worker, roster);
		sc_fork_unlock();
	}
	(void)pthread_mutex_lock(&worker->mutex);
	return 0;
}

static int leave(struct shmcoord_worker *worker, int result)
{
	(void)pthread_mutex_unlock(&worker->mutex);
	return result;
}

int shmcoord_worker_open(struct shmcoord *segment, const char *name, unsigned flags,
			 const struct shmcoord_worker_options *options,
			 int (*work)(struct shmcoord_worker *worker, uint64_t token, void *context),
			 void *context, struct shmcoord_worker **out)
{
	struct roster *roster = NULL;
	int result = work && out ? find_roster(segment, &roster) : sc_null_argument();
	if (result < 0)
		return result;
	struct shmcoord_worker *worker = malloc(sizeof(*worker));
	if (!worker)
		return sc_no_memory();
	*worker = (struct shmcoord_worker){.work = work, .context = context, .tag = NOWHERE};
	result = read_options(options, &worker->options);
	if (result == 0)
		result = shmcoord_lock_open(segment, name, flags, &worker->lock);
	if (result == 0)
		*out = worker;
	else
		free(worker);
	return result;
}

// A driver that has ended has given up the mutex for the last time.
static void join_ended_driver(struct shmcoord_worker *worker)
{
	if (worker->joinable && !worker->stats.running) {
		(void)pthread_join(worker->driver, NULL);
		worker->joinable = false;
	}
}

static int begin(struct shmcoord_worker *worker)
{
	if (worker->stats.running)
		return sc_fail_static(EBUSY, "the worker is already running; stop it first");
	join_ended_driver(worker);
	worker->stats.running = true;
	worker->starts++;
	worker->stopping = false;
	worker->fate = 0;
	return 0;
}

static int end(struct shmcoord_worker *worker, int result)
{
	worker->stats.running = false;
	(void)pthread_cond_broadcast(&worker->changed);
	return leave(worker, result);
}

static bool goes_on(const struct shmcoord_worker *worker, int result, bool for_ever)
{
	if (for_ever)
		return result != -ECANCELED && result != -EIDRM;
	return (worker->options.flags & SHMCOORD_WORKER_RETRY) &&
	       (result == SHMCOORD_WORK_FAILED || result == -ESTALE);
}

// Takes turns until there is a result, and gives up the mutex.
static int drive(struct shmcoord_worker *worker, int64_t wait, bool for_ever, int *status)
{
	for (;;) {
		int result = sc_worker_take_turn(worker, wait, status);
		if (result == SC_WORKER_FORKED)
			return sc_fail_no_work();
		if (!goes_on(worker, result, for_ever)) {
			worker->fate = for_ever ? result : 0;
			return end(worker, result);
		}
		int64_t ended = sc_worker_now();
		while (!worker->stopping && sc_worker_now() - ended < worker->options.restart_delay)
			sc_worker_wait(worker, sc_after(ended, worker->options.restart_delay));
	}
}

int shmcoord_worker_run(struct shmcoord_worker *worker, int64_t wait, int *status)
{
	int ignored = 0;
	int result = enter(worker);
	if (result < 0)
		return result;
	result = begin(worker);
	if (result < 0)
		return leave(worker, result);
	worker->driver = pthread_self();
	return drive(worker, wait, false, status ? status : &ignored);
}

static void *drive_for_ever(void *argument)
{
	struct shmcoord_worker *worker = argument;
	int status = 0;
	sc_thread_prepare("shmcoord worker");
	(void)pthread_mutex_lock(&worker->mutex);
	(void)drive(worker, SHMCOORD_FOREVER, true, &status);
	return NULL;
}

int shmcoord_worker_start(struct shmcoord_worker *worker)
{
	int result = enter(worker);
	if (result < 0)
		return result;
	result = begin(worker);
	if (result < 0)
		return leave(worker, result);
	result = sc_thread_start(&worker->driver, drive_for_ever, worker);
	worker->joinable = result == 0;
	return result < 0 ? end(worker, result) : leave(worker, 0);
}

static bool on_own_thread(const struct shmcoord_worker *worker)
{
	return pthread_equal(pthread_self(), worker->driver) ||
	       (worker->turn.guarded && pthread_equal(pthread_self(), worker->turn.guard));
}

int shmcoord_worker_stop(struct shmcoord_worker *worker)
{
	if (!worker || !sc_worker_here(worker))
		return worker ? 0 : sc_null_argument();
	(void)pthread_mutex_lock(&worker->mutex);
	worker->stopping = true;
	sc_worker_alert(worker);
	// Another thread may start it again before we see that it has stopped.
	uint64_t starts = worker->starts;
	while (worker->stats.running && worker->starts == starts && !on_own_thread(worker))
		sc_worker_wait(worker, SC_NEVER);
	join_ended_driver(worker);
	return leave(worker, worker->fate == -EIDRM ? sc_fail_deleted() : 0);
}

void shmcoord_worker_close(struct shmcoord_worker *worker)
{
	if (!worker)
		return;
	if (sc_worker_here(worker))
		retire(worker);
	shmcoord_lock_close(worker->lock);
	free(worker);
}

int shmcoord_worker_configure(struct shmcoord_worker *worker,
			      const struct shmcoord_worker_options *options)
{
	struct shmcoord_worker_options checked;
	int result = read_options(options, &checked);
	if (result == 0)
		result = enter(worker);
	if (result < 0)
		return result;
	// A child keeps the options, so it must not get half of them.
	sc_fork_lock();
	worker->options = checked;
	sc_fork_unlock();
	sc_worker_alert(worker);
	return leave(worker, 0);
}

int shmcoord_worker_get_stats(struct shmcoord_worker *worker, struct shmcoord_worker_stats *out)
{
	if (!out)
		return sc_null_argument();
	if (out->size < sizeof(out->size) || out->size > SC_PAGE)
		return sc_fail(EINVAL, "the statistics' size is %zu; set it to their sizeof",
			       out->size);
	int result = enter(worker);
	if (result < 0)
		return result;
	struct shmcoord_worker_stats stats = worker->stats;
	stats.size = out->size;
	if (worker->turn.token != 0 && !worker->turn.lost) {
		stats.token = worker->turn.token;
		stats.held_for = sc_worker_now() - worker->turn.granted_at;
	}
	memset(out, 0, stats.size);
	memcpy(out, &stats, SC_MIN(stats.size, sizeof(stats)));
	return leave(worker, 0);
}
