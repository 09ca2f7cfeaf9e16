/* SPDX-License-Identifier: MIT */
/* Runs every primitive under random kills, stops, forks and execs: see doc/testing.md. */
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "supervisor.h"

enum {
	KILLS_IN_A_ROUND = 2000,
	EXIT_USAGE = 2
};

static const char usage[] =
	"usage: torture [--seed N] [--seconds N] [--kills N] [--keep]\n"
	"It stops at the first fault or bound; with no bound, after 60 seconds.\n"
	"--keep leaves the segment behind after a fault.\n";

struct settings {
	uint64_t seed;
	uint64_t seconds;
	uint64_t kills;
	bool keep;
};

static uint64_t number(const char *text)
{
	char *end;
	const uint64_t value = strtoull(text, &end, 10);

	if (end == text || *end || value > UINT32_MAX) {
		fprintf(stderr, "torture: '%s' is not a number from 0 to %u\n", text, UINT32_MAX);
		exit(EXIT_USAGE);
	}
	return value;
}

/* After an exec. */
static _Noreturn void live_again(const char *seat_and_seed)
{
	char *colon;
	const uint32_t seat = (uint32_t)strtoul(seat_and_seed, &colon, 10);

	stage_inherit();
	live(seat, strtoull(colon + 1, NULL, 10));
}

static struct settings read_settings(int argc, char **argv)
{
	static const struct option options[] = {
		{"seed", required_argument, NULL, 's'},
		{"seconds", required_argument, NULL, 't'},
		{"kills", required_argument, NULL, 'n'},
		{"keep", no_argument, NULL, 'k'},
		{"life", required_argument, NULL, 'l'},
		{"help", no_argument, NULL, 'h'},
		{0},
	};
	struct settings settings = {.seed = 1};
	int option;

	while ((option = getopt_long(argc, argv, "", options, NULL)) != -1 || optind < argc) {
		if (option == 's') {
			settings.seed = number(optarg);
		} else if (option == 't') {
			settings.seconds = number(optarg);
		} else if (option == 'n') {
			settings.kills = number(optarg);
		} else if (option == 'k') {
			settings.keep = true;
		} else if (option == 'l') {
			live_again(optarg);
		} else {
			fputs(usage, option == 'h' ? stdout : stderr);
			exit(option == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
		}
	}
	if (!settings.seconds && !settings.kills)
		settings.seconds = 60;
	return settings;
}

static double processor_seconds(int who)
{
	struct rusage used;

	getrusage(who, &used);
	return (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
	       (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
}

static void print_landings(const char *name, const uint64_t landed[WHEREABOUTS])
{
	printf("%-16s %12" PRIu64 " %12" PRIu64 " %12" PRIu64 "\n", name, landed[IN_CALL],
	       landed[IN_CALL_THAT_MAY_WAIT], landed[IN_CHECKER]);
}

static void report(const struct tally *tally)
{
	uint64_t landed[WHEREABOUTS] = {0};
	uint64_t acts = 0;

	printf("%-16s %12s %12s %12s\n", "killed", "in a call", "in a wait", "outside");
	for (size_t i = 0; i <= ACTIVITIES; i++) {
		print_landings(i < ACTIVITIES ? activities[i]->name : "open and close",
			       tally->landed[i]);
		for (size_t where = 0; where < WHEREABOUTS; where++)
			landed[where] += tally->landed[i][where];
	}
	print_landings("all", landed);
	for (size_t seat = 0; seat < SEATS; seat++)
		for (size_t thread = 0; thread < THREADS_MAX; thread++)
			acts += stage->seats[seat].posts[thread].acts;
	printf("%" PRIu64 " kills, %" PRIu64 " stops, %" PRIu64 " forks, %" PRIu64
	       " execs, %" PRIu64 " acts, %" PRIu64 " audits\n",
	       tally->kills, tally->stops, stage->forks, stage->execs, acts, tally->rounds);
	printf("%.0f s, %.0f s of CPU; the slowest round took %.2f s to finish\n",
	       (double)(now() - stage->began) / 1e9,
	       processor_seconds(RUSAGE_SELF) + processor_seconds(RUSAGE_CHILDREN),
	       (double)tally->longest_calm / 1e9);
}

int main(int argc, char **argv)
{
	const struct settings settings = read_settings(argc, argv);
	const uint64_t kills = settings.kills ? settings.kills : UINT64_MAX;
	struct tally tally = {0};

	stage_create();
	const int64_t end =
		settings.seconds ? now() + SHMCOORD_SEC((int64_t)settings.seconds) : INT64_MAX;
	bool sound = supervisor_start(settings.seed);

	while (sound && tally.kills < kills && now() < end) {
		const uint64_t next = tally.kills + KILLS_IN_A_ROUND;

		sound = supervise_round(&tally, next < kills ? next : kills, end);
	}
	report(&tally);
	if (!sound && settings.keep)
		printf("the segment is %s\n", stage->segment);
	else
		shmcoord_destroy(stage->segment);
	printf("seed %" PRIu64 ": %s\n", settings.seed, sound ? "no fault" : "FAILED");
	return sound ? EXIT_SUCCESS : EXIT_FAILURE;
}
