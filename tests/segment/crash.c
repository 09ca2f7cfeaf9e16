/* SPDX-License-Identifier: MIT */
/* Creating, attaching, looking and destroying, with the victim stopped or killed at every point. */
#include <dirent.h>

#include "../support/support.h"
#include "../support/tracer.h"
#include "../support/watch.h"

static struct shmcoord *segment;
static struct shmcoord_sem *sem;
static struct shmcoord *victims;
static struct child *creator;
static uint64_t memory_undisturbed;

static void attach(void)
{
	require_ok(shmcoord_open(test_segment(), NULL, &victims));
}

static void attach_and_use(void)
{
	struct shmcoord *own = open_segment(SHMCOORD_NO_THREAD);

	require_free(make_sem(own, "pool", 2), 2);
}

static void require_no_stray_file(void)
{
	DIR *directory = opendir(test_directory());

	require(directory != NULL);
	for (const struct dirent *entry; (entry = readdir(directory));)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			require_text(entry->d_name, "segment");
	closedir(directory);
}

static void require_usable(bool completed)
{
	(void)completed;
	attach_and_use();
	require_no_stray_file();

	const struct shmcoord_snapshot *snapshot = inspect(open_segment(SHMCOORD_READ_ONLY), NULL);
	for (size_t i = 0; i < snapshot->process_count; i++)
		require_equal(snapshot->processes[i]->pid, getpid());
}

static void require_victim_attached(void)
{
	const struct shmcoord_snapshot *snapshot = inspect(open_segment(SHMCOORD_READ_ONLY), NULL);
	size_t others = 0;

	for (size_t i = 0; i < snapshot->process_count; i++)
		others += snapshot->processes[i]->pid != getpid();
	require_equal(others, 1);
}

static const struct scenario create_the_segment = {
	.operate = attach,
	.while_stopped = attach_and_use,
	.finished = require_victim_attached,
	.after_death = require_usable,
};

static void make_pool(void)
{
	segment = open_segment(SHMCOORD_NO_THREAD);
	sem = make_sem(segment, "pool", 2);
}

static void leave_dead_holder(void)
{
	make_pool();
	child_kill(
		start_holder((struct request){.name = "pool", .open_flags = SHMCOORD_NO_THREAD}));
}

static const struct scenario attach_after_a_death = {
	.arrange = leave_dead_holder,
	.operate = attach,
	.while_stopped = attach_and_use,
	.finished = require_victim_attached,
	.after_death = require_usable,
};

static void tick_inherited_handle(void)
{
	require_ok(shmcoord_tick(segment));
}

static const struct scenario attach_in_a_forked_child = {
	.arrange = make_pool,
	.operate = tick_inherited_handle,
	.while_stopped = attach_and_use,
	.finished = require_victim_attached,
	.after_death = require_usable,
};

static void create_object(void)
{
	struct shmcoord_sem *created = NULL;

	require_ok(shmcoord_sem_open(victims, "new", 0, &created));
}

/* Creating may wait for the victim. Opening what exists and using it may not. */
static void open_existing_and_use(void)
{
	require_free(open_sem(open_segment(SHMCOORD_NO_THREAD), "pool"), 2);
	require_range(inspect(segment, NULL)->object_count, 1, 2);
}

/* The survey comes first, and shows how much memory this takes with no crash. */
static void require_created_once(bool completed)
{
	require_range(inspect(segment, NULL)->object_count, completed ? 2 : 1, 2);
	require_free(make_sem(segment, "new", 1), 1);
	open_mutex(segment, "another");

	const struct shmcoord_snapshot *snapshot = inspect(segment, NULL);
	require_equal(snapshot->object_count, 3);
	if (memory_undisturbed == 0)
		memory_undisturbed = snapshot->memory;
	require_range(snapshot->memory, 1, memory_undisturbed);
}

static const struct scenario create_an_object = {
	.arrange = make_pool,
	.prepare = attach,
	.operate = create_object,
	.while_stopped = open_existing_and_use,
	.after_death = require_created_once,
};

static void create_unfinished_object(void)
{
	struct shmcoord_mutex *created = NULL;

	require_ok(shmcoord_mutex_open(victims, "unfinished", 0, &created));
}

static void be_creator(void *unused)
{
	(void)unused;
	victims = open_segment(SHMCOORD_NO_THREAD);
	tracer_offer();
	create_unfinished_object();
}

/* Leaves a process stopped in mid-creation, when it has just stored the object's name. */
static void stop_a_creator(void)
{
	struct tracer tracer;

	need_tracing();
	make_pool();
	creator = child_start(be_creator, NULL);
	tracer_begin(&tracer, creator, create_unfinished_object);
	struct watch *watch = watch_start(test_segment());
	do
		require(tracer_step(&tracer));
	while (!watch_changed(watch) ||
	       !memmem(read_file(test_segment()), file_size(test_segment()), "unfinished",
		       strlen("unfinished")));
	tracer_leave_stopped(&tracer);
}

TEST(a_stopped_creator_is_named_by_those_it_blocks)
{
	struct shmcoord_sem *blocked = NULL;
	char pid[16];

	stop_a_creator();
	(void)snprintf(pid, sizeof(pid), "%d", creator->pid);
	require_error(shmcoord_sem_open(segment, "new", 0, &blocked), -ETIMEDOUT, pid);
	child_resume(creator);
	child_join(creator);
	open_sem(segment, "new");
}

static void stop_a_creator_for_repair(void)
{
#ifdef __SANITIZE_ADDRESS__
	skip_because("the repair is too long to step when instrumented");
#endif
	stop_a_creator();
}

static void attach_without_keeper(void)
{
	victims = open_segment(SHMCOORD_NO_THREAD);
}

static void kill_creator(void)
{
	child_kill(creator);
}

static void require_repaired(bool completed)
{
	struct shmcoord_mutex *unfinished = NULL;

	require_equal(shmcoord_mutex_open(segment, "unfinished", SHMCOORD_EXISTING, &unfinished),
		      -ENOENT);
	require_created_once(completed);
}

static const struct scenario repair_after_a_killed_creator = {
	.arrange = stop_a_creator_for_repair,
	.prepare = attach_without_keeper,
	.cue = kill_creator,
	.operate = create_object,
	.while_stopped = open_existing_and_use,
	.after_death = require_repaired,
};

static void look(void)
{
	const struct shmcoord_options options = {.size = sizeof(options),
						 .flags = SHMCOORD_READ_ONLY};
	struct shmcoord_snapshot *snapshot = NULL;

	require_ok(shmcoord_open(test_segment(), &options, &victims));
	require_ok(shmcoord_inspect(victims, NULL, &snapshot));
	shmcoord_close(victims);
}

static void use_and_grow(void)
{
	attach_and_use();
	make_sem(segment, "large", 20000);
}

static const struct scenario look_beside_a_user = {
	.arrange = make_pool,
	.operate = look,
	.while_stopped = use_and_grow,
	.after_death = require_usable,
};

static void destroy(void)
{
	require_ok(shmcoord_destroy(test_segment()));
}

/* Whatever the victim left, the name works again, and never for two live segments. */
static void require_old_or_new_segment(bool completed)
{
	struct shmcoord *opened = open_segment(SHMCOORD_NO_THREAD);
	const bool destroyed = inspect(opened, NULL)->object_count == 0;

	require(destroyed || !completed);
	require_equal(shmcoord_tick(segment), destroyed ? -EIDRM : 0);
	require_equal(shmcoord_sem_acquire(sem, 0, SHMCOORD_FOREVER, &(struct shmcoord_id){{0}}),
		      destroyed ? -EIDRM : 0);
	require_ok(shmcoord_tick(opened));
	undo_now(segment);
	require_usable(completed);
}

static const struct scenario destroy_the_segment = {
	.arrange = make_pool,
	.operate = destroy,
	.after_death = require_old_or_new_segment,
};

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(create_the_segment),
		SCENARIO(attach_after_a_death),
		SCENARIO(attach_in_a_forked_child),
		SCENARIO(create_an_object),
		ENTRY(a_stopped_creator_is_named_by_those_it_blocks),
		SCENARIO(repair_after_a_killed_creator),
		SCENARIO(look_beside_a_user),
		SCENARIO(destroy_the_segment),
	};

	return RUN_TESTS(tests);
}
