// SPDX-License-Identifier: MIT
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "jobs/ledger.h"
#include "run/nesting.h"
#include "run/obtain.h"
#include "run/supervise.h"

#define DEFAULT_GRACE SHMCOORD_SEC(10)
#define DEFAULT_TTL SHMCOORD_SEC(30)
#define NOT_GIVEN (-1)

static struct request request = {.wait = SHMCOORD_FOREVER, .grace = DEFAULT_GRACE};

static struct {
	bool mutex;
	bool lock;
	int64_t ttl;
	bool existing;
	bool verbose;
	int64_t busy_status;
} chosen = {.busy_status = NOT_GIVEN};

/* Returns one that was given, or NULL. */
static const char *semaphore_option(void)
{
	if (request.limit)
		return "-j";
	if (request.count)
		return "-n";
	if (request.lease)
		return "--lease";
	return request.variable ? "--env" : NULL;
}

static int complete_request(const struct arguments *arguments)
{
	if (chosen.mutex && chosen.lock)
		return usage_error("NAME is either a --mutex or a --lock");
	if (chosen.ttl && !chosen.lock)
		return usage_error("--ttl applies only to --lock; a semaphore takes --lease");
	if ((chosen.mutex || chosen.lock) && semaphore_option())
		return usage_error("%s applies only to a semaphore", semaphore_option());
	if (request.variable && (!*request.variable || strchr(request.variable, '=')))
		return usage_error("--env: '%s' is not a variable's name", request.variable);
	request.name = arguments->operand[0];
	request.program = arguments->program;
	request.open_flags = chosen.existing ? SHMCOORD_EXISTING : 0;
	if (!request.count)
		request.count = 1;
	if (chosen.lock)
		request.lease = chosen.ttl ? chosen.ttl : DEFAULT_TTL;
	if (!request.lease)
		request.lease = SHMCOORD_FOREVER;
	return STATUS_DONE;
}

static const struct hold_kind *chosen_kind(void)
{
	if (chosen.lock)
		return &lock_hold;
	return chosen.mutex ? &mutex_hold : &sem_hold;
}

static int prepare(struct hold *hold, struct ledger_entry *entry)
{
	/* A short job is over before a keeper thread would pay for itself. */
	int status = segment_open(request.open_flags | SHMCOORD_NO_THREAD, &hold->segment);

	if (status == STATUS_DONE)
		status = status_of(shmcoord_set_command(hold->segment, hold->command));
	if (status == STATUS_DONE)
		status = status_of(hold->kind->open(hold));
	if (status == STATUS_DONE && request.background)
		status = status_of(ledger_enter(hold->segment, request.name, entry));
	return status;
}

/* Quiet unless someone is watching: cron would mail every skipped run. */
static int report_busy(void)
{
	if (chosen.verbose || (chosen.busy_status == NOT_GIVEN && isatty(STDERR_FILENO)))
		note("%s", shmcoord_last_error());
	return chosen.busy_status == NOT_GIVEN ? STATUS_BUSY : (int)chosen.busy_status;
}

static struct outcome run_under(struct hold *hold, struct ledger_entry *entry)
{
	int status = prepare(hold, entry) == STATUS_DONE ? hold_obtain(hold) : STATUS_FAILED;

	if (status != STATUS_DONE)
		return (struct outcome){status == STATUS_BUSY ? report_busy() : STATUS_RUN_FAILED,
					false};
	background_announce(STATUS_DONE);
	hold_export(hold);
	nesting_export(hold);
	return supervise(hold);
}

static int run(const struct arguments *arguments)
{
	struct ledger_entry entry = {0};
	int status = complete_request(arguments);

	if (status != STATUS_DONE || (request.background && !background_enter(&status)))
		return status;
	struct hold hold = {
		.request = &request,
		.kind = chosen_kind(),
		.command = command_line_text(request.program),
	};
	struct outcome outcome = run_under(&hold, &entry);
	/* A failure from before the job was queued is the status of `run --bg` itself. */
	bool job_failed = outcome.status != STATUS_DONE && background_announced();
	if (job_failed)
		note("a background job failed with status %d: %s", outcome.status, hold.command);
	ledger_leave(&entry, job_failed);
	hold_close(&hold);
	background_announce(outcome.status);
	if (outcome.interrupted) {
		segment_close();
		raise(SIGINT);
		suffer_signal(SIGINT);
	}
	return outcome.status;
}

static const struct command_option options[] = {
	OPTION_NUMBER("jobs", 'j', "N", &request.limit, 1, SHMCOORD_PERMITS_MAX,
		      "the limit, unless 'sem set' has chosen one (default: 1)"),
	OPTION_NUMBER("count", 'n', "COUNT", &request.count, 1, SHMCOORD_PERMITS_MAX,
		      "hold COUNT permits (default: 1)"),
	OPTION_WAIT(&request.wait),
	OPTION_NUMBER("busy-exit", 0, "N", &chosen.busy_status, 0, 255,
		      "exit with N, not 75, when the wait runs out"),
	OPTION_LEASE("lease", 0, "D", &request.lease,
		     "lose the permits if stopped for D; they are renewed while CMD runs"),
	OPTION_TEXT("env", 0, "VAR", &request.variable,
		    "put the slots in VAR, as well as in SHMCOORD_SLOT"),
	OPTION_FLAG("mutex", 0, &chosen.mutex,
		    "NAME is a mutex; SHMCOORD_OWNER_DIED=1 tells CMD that a holder was killed"),
	OPTION_FLAG("lock", 0, &chosen.lock,
		    "NAME is a TTL lock; CMD gets its fencing token in SHMCOORD_TOKEN"),
	OPTION_LEASE("ttl", 0, "D", &chosen.ttl,
		     "the lock's time to live, prolonged while CMD runs (default: 30s)"),
	OPTION_DURATION("grace", 0, "D", &request.grace,
			"the time from TERM to KILL when the hold is lost (default: 10s)"),
	OPTION_FLAG("bg", 0, &request.background, "return once queued; see 'shmcoord wait'"),
	OPTION_FLAG("reentrant", 0, &request.reentrant,
		    "inside another run on NAME, borrow its hold; siblings take turns"),
	OPTION_FLAG("existing", 0, &chosen.existing, "create neither the segment nor NAME"),
	OPTION_FLAG("verbose", 'v', &chosen.verbose,
		    "say so when the wait runs out, even without a terminal"),
	OPTION_END,
};

const struct command run_command = {
	.name = "run",
	.summary = "run a command while holding permits, a mutex or a lock",
	.details = "The hold ends when CMD exits. Signals pass on to CMD; if 'run' is killed, so\n"
		   "are CMD and its children, before anyone else gets in.\n"
		   "\n"
		   "Exit status: that of CMD, or 75 still busy; 124 the hold was lost or revoked;\n"
		   "125 'run' itself failed; 126 CMD cannot be run; 127 CMD was not found.\n"
		   "\n"
		   "  shmcoord run -j 2 link -- ld -o app main.o\n"
		   "  shmcoord run --env CUDA_VISIBLE_DEVICES -n 2 gpus -- python train.py\n"
		   "  shmcoord run -w 0 --busy-exit 0 backup -- backup.sh\n",
	.operands = {"NAME"},
	.takes_program = true,
	.usage_status = STATUS_RUN_FAILED,
	.options = options,
	.run = run,
};
