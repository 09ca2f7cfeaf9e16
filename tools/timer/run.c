// SPDX-License-Identifier: MIT
/* timer run. The library's threads run the commands, while this one waits for a reason to stop. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "run/supervise.h"
#include "timer.h"

#define ID_VARIABLE "SHMCOORD_TASK="
#define ATTEMPT_VARIABLE "SHMCOORD_ATTEMPT="
/* From another of our threads: there is no more to do. */
#define SIGNAL_DONE SIGRTMIN

static struct {
	const char *handler;
	int64_t jobs;
	int64_t retry;
	bool drain;
} chosen = {.handler = DEFAULT_HANDLER, .jobs = 1, .retry = SHMCOORD_SEC(1)};

static char **program;
static sigset_t inherited_mask;
static sigset_t stop_signals;
static pthread_t main_thread;
static atomic_int failure;

/* Takes no more tasks, which also ends a drain. */
static void stop(struct shmcoord_wheel *wheel, int status)
{
	int none = STATUS_DONE;

	atomic_compare_exchange_strong(&failure, &none, status);
	while (shmcoord_wheel_handle(wheel, chosen.handler, NULL, NULL) == -ETIMEDOUT)
		note("%s", shmcoord_last_error());
	pthread_kill(main_thread, SIGNAL_DONE);
}

static bool is_ours(const char *variable)
{
	return strncmp(variable, ID_VARIABLE, strlen(ID_VARIABLE)) == 0 ||
	       strncmp(variable, ATTEMPT_VARIABLE, strlen(ATTEMPT_VARIABLE)) == 0;
}

/* The caller frees it, and its first two entries. */
static char **environment_for(const struct shmcoord_task *task)
{
	size_t count = 0;

	while (environ[count])
		count++;
	char **variables = allocated(calloc(count + 3, sizeof(char *)));
	variables[0] = format_text(ID_VARIABLE "%s", id_text(&task->id).text);
	variables[1] = format_text(ATTEMPT_VARIABLE "%" PRIu32, task->attempt);
	for (size_t from = 0, to = 2; from < count; from++)
		if (!is_ours(environ[from]))
			variables[to++] = environ[from];
	return variables;
}

/* Its task runs again once we are dead, so the command must not outlive us. */
static _Noreturn void become_command(int input, int report, char **variables, pid_t runner)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() == runner && dup2(input, STDIN_FILENO) >= 0) {
		sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
		execvpe(program[0], program, variables);
	}
	const int error = errno;

	_exit(write(report, &error, sizeof(error)) < 0 ? STATUS_RUN_FAILED : STATUS_CANNOT_EXECUTE);
}

/* Returns the wait status, or a negative errno if the command did not start. */
static int run_with_input(const struct shmcoord_task *task, int input)
{
	int report[2];

	if (pipe2(report, O_CLOEXEC | O_NONBLOCK) < 0)
		return -errno;
	char **variables = environment_for(task);
	const pid_t runner = getpid();
	const pid_t command = fork();
	int wait_status = 0;
	int error = 0;

	if (command == 0)
		become_command(input, report[1], variables, runner);
	if (command < 0 || waitpid(command, &wait_status, 0) < 0)
		error = errno;
	else if (read(report[0], &error, sizeof(error)) != sizeof(error))
		error = 0;
	close(report[0]);
	close(report[1]);
	free(variables[0]);
	free(variables[1]);
	free(variables);
	return error ? -error : wait_status;
}

/* The payload is a file, so it does not matter whether the command reads it. */
static int run_command_for(const struct shmcoord_task *task)
{
	const int input = memfd_create("payload", MFD_CLOEXEC);

	if (input < 0)
		return -errno;
	errno = ENOSPC;
	const int result = pwrite(input, task->data, task->size, 0) == (ssize_t)task->size
				   ? run_with_input(task, input)
				   : -errno;

	close(input);
	return result;
}

static int run_task(const struct shmcoord_task *task, void *wheel)
{
	const int result = run_command_for(task);
	int status = shell_status(result);

	/* That is no fault of the task's, and every other task would fare the same. */
	if (result < 0) {
		status = result == -ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
		note("cannot run '%s': %s", program[0], strerror(-result));
		stop(wheel, status);
	}
	if (result < 0 || WIFSIGNALED(result) || status == STATUS_BUSY)
		if (shmcoord_task_retry(task, status == STATUS_BUSY ? chosen.retry : 0) == 0)
			return 0;
	if (status != 0)
		note("task %s failed with status %d; see `shmcoord timer errors`",
		     id_text(&task->id).text, status);
	return status;
}

static void *drain(void *wheel)
{
	int result = 0;

	while ((result = shmcoord_wheel_drain(wheel, SHMCOORD_FOREVER)) == -ETIMEDOUT)
		note("%s", shmcoord_last_error());
	stop(wheel, status_of(result));
	return NULL;
}

/* Returns the signal that asked for it, or 0. */
static int await_end(struct shmcoord_wheel *wheel)
{
	struct shmcoord_wheel_info info = {.size = sizeof(info)};
	sigset_t signals = stop_signals;
	int signal = 0;

	sigaddset(&signals, SIGNAL_DONE);
	while ((signal = sigtimedwait(&signals, NULL, &(struct timespec){.tv_sec = 2})) < 0)
		if (!chosen.drain && shmcoord_wheel_describe(wheel, &info) < 0)
			stop(wheel, fail("%s", shmcoord_last_error()));
	return signal == SIGNAL_DONE ? 0 : signal;
}

static int serve(struct shmcoord_wheel *wheel)
{
	pthread_t drainer;
	int status = status_of(shmcoord_wheel_handle(wheel, chosen.handler, run_task, wheel));

	if (status == STATUS_DONE)
		status = status_of(shmcoord_wheel_start(wheel, (uint32_t)chosen.jobs));
	if (status != STATUS_DONE)
		return status;
	const bool drains = chosen.drain;
	if (drains && (errno = pthread_create(&drainer, NULL, drain, wheel)) != 0)
		return fail("cannot start a thread: %s", strerror(errno));

	const int signal = await_end(wheel);
	/* Commands that have begun may finish, unless a second signal ends us and them. */
	pthread_sigmask(SIG_UNBLOCK, &stop_signals, NULL);
	stop(wheel, signal && drains ? STATUS_SIGNALLED + signal : STATUS_DONE);
	if (drains)
		pthread_join(drainer, NULL);
	shmcoord_wheel_quit(wheel);
	return atomic_load(&failure);
}

static void block_signals(void)
{
	static const int stopping[] = {SIGHUP, SIGINT, SIGTERM};
	struct sigaction action;

	sigemptyset(&stop_signals);
	for (size_t i = 0; i < COUNT_OF(stopping); i++)
		if (sigaction(stopping[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(&stop_signals, stopping[i]);
	sigset_t blocked = stop_signals;
	sigaddset(&blocked, SIGNAL_DONE);
	pthread_sigmask(SIG_BLOCK, &blocked, &inherited_mask);
	/* If it were ignored, no command's status could be had. */
	signal(SIGCHLD, SIG_DFL);
}

static int timer_run(const struct arguments *arguments)
{
	const int status = check_handler(chosen.handler);

	if (status != STATUS_DONE)
		return status;
	program = arguments->program;
	main_thread = pthread_self();
	block_signals();
	return with_wheel(arguments->operand[0], 0, NULL, serve);
}

const struct command timer_run_command = {
	.name = "run",
	.summary = "run CMD for each task that falls due, with its payload on standard input",
	.details = "CMD gets the task's id in SHMCOORD_TASK, and its attempt in SHMCOORD_ATTEMPT.\n"
		   "If it exits with 75, or it or this command is killed, the task has another\n"
		   "attempt. Any other failure sends the task to the error queue.\n"
		   "INT, TERM or HUP ends this command once those that have begun are done.\n",
	.operands = {"WHEEL"},
	.takes_program = true,
	.options =
		(const struct command_option[]){
			OPTION_TEXT("handler", 0, "NAME", &chosen.handler,
				    "run this handler's tasks (default: " DEFAULT_HANDLER ")"),
			OPTION_FLAG("drain", 0, &chosen.drain,
				    "end once it has no tasks left but periodic ones"),
			OPTION_NUMBER("jobs", 'j', "N", &chosen.jobs, 1, 1024,
				      "run up to N at once (default: 1)"),
			OPTION_DURATION("retry", 0, "D", &chosen.retry,
					"try again D after status 75 (default: 1s)"),
			OPTION_END},
	.run = timer_run,
};
