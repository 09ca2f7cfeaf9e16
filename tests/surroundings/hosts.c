/* SPDX-License-Identifier: MIT */
/* Hosts that daemonise, spawn, unload the library, fork from many threads or use liburcu. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <urcu/urcu-bp.h>

#include "../support/support.h"

#define THREADS 4
#define FORKS 25

/* Sanitizers do not make fork() safe beside a thread that allocates. */
#ifdef __SANITIZE_ADDRESS__
#define HOST_FLAGS SHMCOORD_NO_THREAD
#else
#define HOST_FLAGS 0
#endif

static struct shmcoord *watch_pool(int32_t permits)
{
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);

	make_sem(segment, "pool", permits);
	return segment;
}

static void require_freed(struct shmcoord *segment)
{
	struct shmcoord_sem *sem = open_sem(segment, "pool");
	struct shmcoord_id id;

	require_ok(shmcoord_sem_acquire(sem, PATIENCE, SHMCOORD_FOREVER, &id));
	require_ok(shmcoord_sem_release(sem, &id));
}

static void close_all_and_hold(void *unused)
{
	struct shmcoord *segment = open_segment(0);

	(void)unused;
	take_permit(open_sem(segment, "pool"));
	closefrom(STDERR_FILENO + 1);
	require_free(make_sem(segment, "large", 5000), 5000);
	require_ok(shmcoord_tick(segment));
	require_ok(raise(SIGSTOP));
}

TEST(closefrom_ends_no_hold_and_the_name_is_guarded_again)
{
	struct shmcoord *segment = watch_pool(1);
	struct child *holder = child_start(close_all_and_hold, NULL);

	require(WIFSTOPPED(child_wait(holder, WUNTRACED)));
	require_equal(count_holders(segment, "pool"), 1);
	undo_now(segment);
	require_ok(unlink(test_segment()));
	require_equal(try_open(test_segment(), (struct shmcoord_options){0}), -EBUSY);
}

/* The daemon ends when the test's end of the channel closes, if not before. */
static void daemonise(void *unused)
{
	require_ok(chdir(test_directory()));
	struct shmcoord *segment =
		open_segment_at("./segment", (struct shmcoord_options){.flags = HOST_FLAGS});
	struct shmcoord_sem *sem = open_sem(segment, "pool");
	const struct shmcoord_id parents = take_permit(sem);
	struct shmcoord_id id;

	(void)unused;
	require_ok(daemon(0, 1));
	require_ok(shmcoord_sem_acquire(sem, PATIENCE, SHMCOORD_FOREVER, &id));
	require_equal(shmcoord_sem_release(sem, &parents), -ESTALE);
	tell_parent(getpid());
	hear_parent();
}

TEST(a_daemon_keeps_the_handles_and_not_the_holds)
{
	struct shmcoord *segment = watch_pool(1);
	struct child *starter = child_start(daemonise, NULL);
	const int64_t daemon_pid = child_hear(starter);

	child_join(starter);
	require_equal(inspect_object(segment, "pool")->holders[0]->process->pid, daemon_pid);
	child_tell(starter, 0);
	require_freed(segment);
}

static void hold_and_spawn(void *input)
{
	posix_spawn_file_actions_t actions;
	pid_t pid = 0;

	take_permit(open_sem(open_segment(0), "pool"));
	require_ok(posix_spawn_file_actions_init(&actions));
	require_ok(posix_spawn_file_actions_adddup2(&actions, *(int *)input, STDIN_FILENO));
	require_ok(posix_spawnp(&pid, "cat", &actions, NULL, (char *[]){"cat", NULL}, environ));
	tell_parent(pid);
	linger();
}

static void close_descriptor(void *descriptor)
{
	close(*(int *)descriptor);
}

TEST(a_spawned_program_neither_ends_nor_keeps_a_hold)
{
	struct shmcoord *segment = watch_pool(1);
	static int ends[2];

	require_ok(pipe2(ends, O_CLOEXEC));
	defer(close_descriptor, &ends[0]);
	defer(close_descriptor, &ends[1]);
	struct child *holder = child_start(hold_and_spawn, &ends[0]);
	const pid_t program = (pid_t)child_hear(holder);
	require_equal(count_holders(segment, "pool"), 1);
	child_kill(holder);
	require_freed(segment);
	require(strchr("RSD", process_state(program)) && process_state(program) != 0);
}

/* A second copy, as this program's own link to the library would keep the first loaded. */
static void *load_copy(const char *library)
{
	const int file = memfd_create("library", MFD_CLOEXEC);
	char path[32];

	require_equal(write(file, read_file(library), file_size(library)), file_size(library));
	(void)snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	void *copy = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	require(copy != NULL);
	return copy;
}

#define LOADED(copy, function) ((__typeof__(&(function)))dlsym(copy, #function))

static void do_nothing(void *unused)
{
	(void)unused;
}

static void hold_and_unload(void *library)
{
	void *copy = load_copy(library);
	struct shmcoord *segment = NULL;
	struct shmcoord_sem *sem = NULL;
	struct shmcoord_id id;

	require(LOADED(copy, shmcoord_open) != shmcoord_open);
	require_ok(LOADED(copy, shmcoord_open)(test_segment(), NULL, &segment));
	require_ok(LOADED(copy, shmcoord_sem_open)(segment, "pool", 0, &sem));
	require_ok(LOADED(copy, shmcoord_sem_acquire)(sem, 0, SHMCOORD_FOREVER, &id));
	require_ok(dlclose(copy));
	child_run(do_nothing, NULL); /* runs its fork handlers */
	tell_parent(0);
	hear_parent();
}

TEST(unloading_the_library_pulls_no_code_from_under_its_thread)
{
	Dl_info library;

	require(dladdr((void *)shmcoord_open, &library) != 0);
	if (!strstr(library.dli_fname, ".so"))
		skip_because("the library is linked statically");
	struct shmcoord *segment = watch_pool(2);
	struct child *host = child_start(hold_and_unload, (void *)library.dli_fname);
	child_hear(host);
	/* Only the host's keeper can hear of this death, and it must run to bury the dead. */
	child_kill(start_holder((struct request){.name = "pool"}));
	await(inspect_object(segment, "pool")->counters->deaths == 1);
	require_equal(count_holders(segment, "pool"), 1);
	child_tell(host, 0);
	child_join(host);
}

static struct shmcoord_sem *shared_sem;

/* Each child has its siblings' handles at every stage of their opening and closing. */
static void *open_fork_and_close(void *unused)
{
	const struct shmcoord_options options = {.size = sizeof(options), .flags = HOST_FLAGS};

	for (int i = 0; i < FORKS; i++) {
		struct shmcoord *own = NULL;
		struct shmcoord_id id;
		int status = 0;

		require_ok(shmcoord_open(test_segment(), &options, &own));
		require_ok(shmcoord_sem_acquire(shared_sem, PATIENCE, SHMCOORD_FOREVER, &id));
		const pid_t pid = fork();
		if (pid == 0)
			_exit(shmcoord_sem_release(shared_sem, &id) != -EPERM ||
			      shmcoord_sem_acquire(shared_sem, PATIENCE, SHMCOORD_FOREVER, &id) !=
				      0);
		require_equal(waitpid(pid, &status, 0), pid);
		require_ok(status);
		require_ok(shmcoord_sem_release(shared_sem, &id));
		shmcoord_close(own);
	}
	return unused;
}

static void fork_from_many_threads(void *unused)
{
	pthread_t threads[THREADS];

	(void)unused;
	shared_sem = open_sem(open_segment(HOST_FLAGS), "pool");
	for (int i = 0; i < THREADS; i++)
		require_ok(pthread_create(&threads[i], NULL, open_fork_and_close, NULL));
	for (int i = 0; i < THREADS; i++)
		require_ok(pthread_join(threads[i], NULL));
}

TEST(threads_fork_while_others_open_and_close)
{
	struct shmcoord *segment = watch_pool(THREADS + 1);

	child_run(fork_from_many_threads, NULL);
	require_free(open_sem(segment, "pool"), THREADS + 1);
	require_equal(inspect(segment, NULL)->process_count, 1);
	require_sound(segment);
}

static void acquire_asynchronously(void *segment)
{
	struct shmcoord_async *async = NULL;
	struct shmcoord_completion completion;
	struct shmcoord_id id;

	require_ok(shmcoord_async_open(segment, &async));
	urcu_bp_read_lock();
	require(shmcoord_sem_acquire_async(open_sem(segment, "pool"), 1, PATIENCE, SHMCOORD_MS(1),
					   0, &id, async, NULL) > 0);
	require(shmcoord_async_next(async, PATIENCE, &completion) >= 0);
	require_ok(completion.result);
	urcu_bp_read_unlock();
	shmcoord_async_close(async);
	urcu_bp_synchronize_rcu();
}

/* Its fork handlers do not nest, so they would deadlock if the library installed them too. */
static void use_rcu_and_fork(void *unused)
{
	(void)unused;
	require_ok(pthread_atfork(urcu_bp_before_fork, urcu_bp_after_fork_parent,
				  urcu_bp_after_fork_child));
	struct shmcoord *segment = open_segment(0);
	acquire_asynchronously(segment);
	acquire_asynchronously(segment);
	child_run(HOST_FLAGS ? do_nothing : acquire_asynchronously, segment);
}

TEST(a_host_with_its_own_liburcu_and_fork_handlers)
{
	watch_pool(1);
	child_run(use_rcu_and_fork, NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(closefrom_ends_no_hold_and_the_name_is_guarded_again),
		ENTRY(a_daemon_keeps_the_handles_and_not_the_holds),
		ENTRY(a_spawned_program_neither_ends_nor_keeps_a_hold),
		ENTRY(unloading_the_library_pulls_no_code_from_under_its_thread),
		ENTRY(threads_fork_while_others_open_and_close),
		ENTRY(a_host_with_its_own_liburcu_and_fork_handlers),
	};

	return RUN_TESTS(tests);
}
