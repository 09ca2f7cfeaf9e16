// SPDX-License-Identifier: MIT
// The threads that run a wheel's tasks in the background. A service lists them, so closing
// the segment ends them, and a forked child, which lacks them, has none.
#include "os/process.h"
#include "primitives/tasks/run.h"
#include "services/service.h"

#include <stdlib.h>

#define THREADS_MAX 1024U

struct sc_crew {
	struct sc_crew *next;
	struct sc_task_request request;
	_Atomic bool quitting;
	_Atomic int failure;
	uint32_t size;
	pthread_t threads[];
};

struct roster {
	struct sc_service service;
	pthread_mutex_t lock;
	struct sc_crew *crews;
};

static void *work(void *argument)
{
	struct sc_crew *crew = argument;
	sc_thread_prepare("shmcoord tasks");
	int result = 0;
	for (bool over = false; !over && result != -EIDRM && !atomic_load(&crew->quitting);) {
		result = sc_tasks_serve(&crew->request, SC_NEVER, &over);
		// A stopped process, a shortage or damage that a repair mends may all pass.
		if (result < 0 && result != -EIDRM)
			sc_clock_sleep(SC_ALERT);
	}
	if (result == -EIDRM)
		atomic_store(&crew->failure, result);
	return NULL;
}

static int disband(struct sc_crew *crew)
{
	atomic_store(&crew->quitting, true);
	sc_queue_wake_all(crew->request.request.segment, crew->request.request.queue);
	for (uint32_t i = 0; i < crew->size; i++)
		(void)pthread_join(crew->threads[i], NULL);
	int failure = atomic_load(&crew->failure);
	free(crew);
	return failure < 0 ? sc_fail_deleted() : 0;
}

static struct roster *roster_of(struct sc_service *service)
{
	return service ? SC_CONTAINER(service, struct roster, service) : NULL;
}

// Locks the roster, and returns the link to the handle's crew, or to any for NULL.
static struct sc_crew **lock_crew(struct roster *roster, const struct shmcoord_wheel *wheel)
{
	(void)pthread_mutex_lock(&roster->lock);
	struct sc_crew **link = &roster->crews;
	while (*link && wheel && (*link)->request.wheel != wheel)
		link = &(*link)->next;
	return link;
}

static bool among(const struct sc_crew *crew)
{
	for (uint32_t i = 0; i < crew->size; i++)
		if (pthread_equal(crew->threads[i], pthread_self()))
			return true;
	return false;
}

#define fail_own_end()                                                                             \
	sc_fail_static(EDEADLK, "a handler cannot wait for its own end; call this from elsewhere")

// Returns 1 if there was no crew.
static int quit(struct roster *roster, const struct shmcoord_wheel *wheel)
{
	struct sc_crew **link = lock_crew(roster, wheel);
	struct sc_crew *crew = *link;
	bool own = crew && among(crew);
	if (crew && !own)
		*link = crew->next;
	(void)pthread_mutex_unlock(&roster->lock);
	if (!crew)
		return 1;
	return own ? fail_own_end() : disband(crew);
}

static void stop_roster(struct sc_service *service)
{
	for (int result = 0; result != 1 && result != -EDEADLK;)
		result = quit(roster_of(service), NULL);
	free(roster_of(service));
}

static int create_roster(struct shmcoord *segment, struct sc_service **out)
{
	(void)segment;
	struct roster *roster = malloc(sizeof(*roster));
	if (!roster)
		return sc_no_memory();
	*roster = (struct roster){.service.stop = stop_roster, .lock = PTHREAD_MUTEX_INITIALIZER};
	*out = &roster->service;
	return 0;
}

static int enlist(struct roster *roster, struct sc_crew *crew, uint32_t threads)
{
	struct sc_crew **link = lock_crew(roster, crew->request.wheel);
	int result = 0;
	if (*link)
		result = sc_fail_static(EALREADY,
					"the wheel's handle is already started; quit first");
	while (result == 0 && crew->size < threads) {
		result = sc_thread_start(&crew->threads[crew->size], work, crew);
		crew->size += result == 0;
	}
	if (result == 0)
		*link = crew;
	(void)pthread_mutex_unlock(&roster->lock);
	if (result < 0)
		(void)disband(crew);
	return result;
}

int shmcoord_wheel_start(struct shmcoord_wheel *wheel, uint32_t threads)
{
	if (threads == 0 || threads > THREADS_MAX)
		return sc_fail(EINVAL, "a wheel runs in 1 to %u threads", THREADS_MAX);
	struct sc_task_request request;
	struct sc_service *service = NULL;
	int result = sc_task_request_init(&request, wheel);
	if (result == 0)
		result = sc_service_obtain(request.request.segment, SC_SERVICE_TASKS,
					   "tasks in the background", create_roster, &service);
	if (result != 0)
		return result;
	struct sc_crew *crew = calloc(1, sizeof(*crew) + threads * sizeof(pthread_t));
	if (!crew)
		return sc_no_memory();
	crew->request = request;
	crew->request.quitting = &crew->quitting;
	return enlist(SC_CONTAINER(service, struct roster, service), crew, threads);
}

static struct roster *find_roster(const struct shmcoord_wheel *wheel)
{
	return roster_of(sc_service_find(wheel->handle.ref.segment, SC_SERVICE_TASKS));
}

int shmcoord_wheel_quit(struct shmcoord_wheel *wheel)
{
	if (!wheel)
		return sc_null_argument();
	struct roster *roster = find_roster(wheel);
	int result = roster ? quit(roster, wheel) : 0;
	return SC_MIN(result, 0);
}

static bool started(const struct shmcoord_wheel *wheel)
{
	struct roster *roster = find_roster(wheel);
	if (!roster)
		return false;
	bool found = *lock_crew(roster, wheel) != NULL;
	(void)pthread_mutex_unlock(&roster->lock);
	return found;
}

void shmcoord_wheel_close(struct shmcoord_wheel *wheel)
{
	if (wheel && shmcoord_wheel_quit(wheel) != -EDEADLK)
		sc_handle_close(&wheel->handle);
}

int shmcoord_wheel_drain(struct shmcoord_wheel *wheel, int64_t wait)
{
	struct sc_task_request request;
	int result = sc_task_request_init(&request, wheel);
	if (result < 0)
		return result;
	if (sc_tasks_running_here(wheel))
		return fail_own_end();
	struct shmcoord *segment = request.request.segment;
	request.drains = true;
	request.runs = !started(wheel);

	int64_t deadline = sc_after(sc_now(segment), SC_MAX(wait, 0));
	bool over = false;
	do
		result = sc_tasks_serve(&request, deadline, &over);
	while (result > 0 && !over && sc_now(segment) < deadline);
	if (result < 0)
		return result;
	return over ? shmcoord_wheel_quit(wheel)
		    : sc_fail_static(ETIMEDOUT, "tasks were still pending when the wait ran out");
}
