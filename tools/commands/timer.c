// SPDX-License-Identifier: MIT
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "timer/timer.h"

static struct {
	const char *handler;
	int64_t every;
	bool json;
	int64_t step, slots, max_errors, attempts, max_pending;
} chosen = {.handler = DEFAULT_HANDLER};

static struct {
	struct shmcoord_id id;
	int64_t delay;
	const char *data;
	size_t size;
} task;

int with_wheel(const char *name, unsigned flags, const struct shmcoord_wheel_options *options,
	       int (*action)(struct shmcoord_wheel *wheel))
{
	struct shmcoord *segment = NULL;
	struct shmcoord_wheel *wheel = NULL;
	int status = segment_open(flags, &segment);

	if (status == STATUS_DONE)
		status = status_of(shmcoord_wheel_open(segment, name, flags ? SHMCOORD_EXISTING : 0,
						       options, &wheel));
	if (status == STATUS_DONE)
		status = action(wheel);
	shmcoord_wheel_close(wheel);
	return status;
}

int check_handler(const char *name)
{
	if (!*name || strlen(name) > SHMCOORD_NAME_MAX)
		return usage_error("--handler is %s; give 1 to %d bytes",
				   *name ? "too long" : "empty", SHMCOORD_NAME_MAX);
	return STATUS_DONE;
}

static bool differs(int64_t wanted, int64_t actual)
{
	return wanted != 0 && wanted != actual;
}

static int compare_options(struct shmcoord_wheel *wheel)
{
	struct shmcoord_wheel_info info = {.size = sizeof(info)};
	int status = status_of(shmcoord_wheel_describe(wheel, &info));

	if (status == STATUS_DONE &&
	    (differs(chosen.step, info.step) || chosen.slots > info.slots ||
	     differs(chosen.max_errors, info.max_errors) ||
	     differs(chosen.attempts, info.max_attempts) ||
	     differs(chosen.max_pending, info.max_pending)))
		return fail("'%s' exists with other options, which `shmcoord status` shows; "
			    "remove it, or use another name",
			    info.name);
	return status;
}

static int create_wheel(const struct arguments *arguments)
{
	if (chosen.step != 0 && chosen.step < SHMCOORD_MS(1) / 1000)
		return usage_error("--step is at least 1us");
	const struct shmcoord_wheel_options options = {
		.size = sizeof(options),
		.step = chosen.step,
		.slots = (uint32_t)chosen.slots,
		.max_errors = (uint32_t)chosen.max_errors,
		.max_attempts = (uint32_t)chosen.attempts,
		.max_pending = (uint32_t)chosen.max_pending,
	};

	return with_wheel(arguments->operand[0], 0, &options, compare_options);
}

static int add(struct shmcoord_wheel *wheel)
{
	int status =
		status_of(chosen.every ? shmcoord_wheel_add_periodic(wheel, task.delay,
								     chosen.every, chosen.handler,
								     task.data, task.size, &task.id)
				       : shmcoord_wheel_add(wheel, task.delay, chosen.handler,
							    task.data, task.size, &task.id));
	if (status != STATUS_DONE)
		return status;

	signal(SIGPIPE, SIG_IGN);
	if (chosen.json)
		json_print(json_pack("{so}", "id", json_id(&task.id)));
	else
		puts(id_text(&task.id).text);
	/* Whoever sees this fail will take it that nothing was added. */
	status = output_flush();
	if (status != STATUS_DONE && shmcoord_wheel_cancel(wheel, &task.id) != 0)
		note("the task was added all the same, as %s", id_text(&task.id).text);
	return status;
}

static int read_payload(const char *operand)
{
	static char input[SHMCOORD_PAYLOAD_MAX + 1];

	task.data = operand ? operand : input;
	task.size = operand ? strlen(operand) : fread(input, 1, sizeof(input), stdin);
	if (ferror(stdin))
		return fail("cannot read the payload from standard input: %s", strerror(errno));
	if (task.size > SHMCOORD_PAYLOAD_MAX)
		return fail("the payload is too large: the limit is %d bytes",
			    SHMCOORD_PAYLOAD_MAX);
	return STATUS_DONE;
}

static int timer_add(const struct arguments *arguments)
{
	int status = parse_duration("DELAY", arguments->operand[1], &task.delay);

	if (status == STATUS_DONE)
		status = check_handler(chosen.handler);
	if (status == STATUS_DONE)
		status = read_payload(arguments->operand[2]);
	return status ? status : with_wheel(arguments->operand[0], 0, NULL, add);
}

static int cancel(struct shmcoord_wheel *wheel)
{
	return status_of(shmcoord_wheel_cancel(wheel, &task.id));
}

static int timer_cancel(const struct arguments *arguments)
{
	int status = parse_id(arguments->operand[1], &task.id);

	return status ? status : with_wheel(arguments->operand[0], SHMCOORD_EXISTING, NULL, cancel);
}

static int reschedule(struct shmcoord_wheel *wheel)
{
	return status_of(shmcoord_wheel_reschedule(wheel, &task.id, task.delay));
}

static int timer_reschedule(const struct arguments *arguments)
{
	int status = parse_id(arguments->operand[1], &task.id);

	if (status == STATUS_DONE)
		status = parse_duration("DELAY", arguments->operand[2], &task.delay);
	return status ? status
		      : with_wheel(arguments->operand[0], SHMCOORD_EXISTING, NULL, reschedule);
}

static const struct command create_command = {
	.name = "create",
	.summary = "create a wheel with other options than the defaults",
	.operands = {"WHEEL"},
	.options =
		(const struct command_option[]){
			OPTION_LEASE("step", 0, "D", &chosen.step,
				     "a task falls due at most D late (default: 1ms)"),
			OPTION_NUMBER("slots", 0, "N", &chosen.slots, 1, 4096,
				      "slots in each level (default: 256)"),
			OPTION_NUMBER("attempts", 0, "N", &chosen.attempts, 1, UINT16_MAX,
				      "attempts at one task (default: 5)"),
			OPTION_NUMBER("max-errors", 0, "N", &chosen.max_errors, 1, 1 << 20,
				      "errors that are kept (default: 1024)"),
			OPTION_NUMBER("max-pending", 0, "N", &chosen.max_pending, 1, INT32_MAX,
				      "refuse tasks beyond N (default: as many as fit)"),
			OPTION_END},
	.run = create_wheel,
};

static const struct command add_command = {
	.name = "add",
	.summary = "add a task that falls due after DELAY, and print its id",
	.details = "Without PAYLOAD, the payload is read from standard input.\n"
		   "The task waits until 'shmcoord timer run' or a program has its handler.\n",
	.operands = {"WHEEL", "DELAY", "[PAYLOAD]"},
	.options =
		(const struct command_option[]){
			OPTION_TEXT("handler", 0, "NAME", &chosen.handler,
				    "the handler that is to run it (default: " DEFAULT_HANDLER ")"),
			OPTION_LEASE("every", 0, "D", &chosen.every,
				     "then repeat it every D, until it fails or is cancelled"),
			OPTION_JSON(&chosen.json), OPTION_END},
	.run = timer_add,
};

static const struct command cancel_command = {
	.name = "cancel",
	.summary = "cancel a task that is not running",
	.operands = {"WHEEL", "ID"},
	.run = timer_cancel,
};

static const struct command reschedule_command = {
	.name = "reschedule",
	.summary = "make a task fall due after DELAY from now instead",
	.operands = {"WHEEL", "ID", "DELAY"},
	.run = timer_reschedule,
};

const struct command timer_command = {
	.name = "timer",
	.summary = "add, cancel, list and run delayed tasks",
	.subcommands =
		(const struct command *const[]){&add_command, &cancel_command, &reschedule_command,
						&timer_run_command, &timer_list_command,
						&timer_errors_command, &create_command, NULL},
};
