// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/follow.h"

#define LAST_TYPE SHMCOORD_EVENT_REBOOTED
#define LAST_KIND SHMCOORD_KIND_WHEEL
#define KEPT_MAX 8192

static struct {
	const char *object;
	const char *kinds;
	bool follow;
	bool only_new;
	bool json;
	bool off;
} chosen;

/* A bit for each that was asked for; none means all. */
static uint32_t wanted_types;
static uint32_t wanted_kinds;

static struct shmcoord_events *events;
static int64_t lost_reported;

static bool want(char *word)
{
	for (char *letter = word; (letter = strchr(letter, '_'));)
		*letter = '-';
	for (enum shmcoord_event_type type = 1; type <= LAST_TYPE; type++)
		if (strcasecmp(word, shmcoord_event_name(type)) == 0)
			return (wanted_types |= 1U << type) != 0;
	for (enum shmcoord_kind kind = 1; kind <= LAST_KIND; kind++)
		if (strcasecmp(word, shmcoord_kind_name(kind)) == 0 ||
		    (kind == SHMCOORD_KIND_SEM && strcasecmp(word, "sem") == 0))
			return (wanted_kinds |= 1U << kind) != 0;
	return false;
}

static int parse_kinds(void)
{
	char *list = allocated(strdup(chosen.kinds));
	char *rest = NULL;
	int status = STATUS_DONE;

	for (char *word = strtok_r(list, ", ", &rest); word && !status;
	     word = strtok_r(NULL, ", ", &rest))
		if (!want(word))
			status = usage_error("'%s' is no kind of event or object", word);
	free(list);
	if (!status && !wanted_types && !wanted_kinds)
		status = usage_error("--kind is empty");
	return status;
}

static bool among(uint32_t wanted, uint32_t number)
{
	return !wanted || (number < 32 && (wanted >> number & 1));
}

static bool is_wanted(const struct shmcoord_event *event)
{
	return among(wanted_types, event->type) && among(wanted_kinds, event->kind) &&
	       (!chosen.object || strcmp(event->name, chosen.object) == 0);
}

static bool has_permit(const struct shmcoord_event *event)
{
	return (event->id.word[0] | event->id.word[1]) != 0;
}

static void print_json(const struct shmcoord_event *event)
{
	json_t *json =
		json_pack("{so ss ss}", "number", json_count(event->number), "time",
			  time_text(event->time).text, "event", shmcoord_event_name(event->type));

	if (event->object)
		json_object_update_new(json, json_pack("{so ss}", "name", json_text(event->name),
						       "kind", shmcoord_kind_name(event->kind)));
	if (has_permit(event))
		json_object_update_new(json, json_pack("{so so}", "id", json_id(&event->id), "slot",
						       json_count(event->slot)));
	if (event->token)
		json_object_set_new(json, "token", json_count(event->token));
	if (event->type == SHMCOORD_EVENT_RESIZED)
		json_object_set_new(json, "permits", json_integer(event->value));
	if (event->type == SHMCOORD_EVENT_ACQUIRED)
		json_object_set_new(json, "waited", json_duration(event->value));
	if (event->type == SHMCOORD_EVENT_RELEASED)
		json_object_set_new(json, "held",
				    event->value < 0 ? json_null() : json_duration(event->value));
	if (event->pid)
		json_object_update_new(json, json_pack("{si so so}", "pid", event->pid, "uid",
						       json_count(event->uid), "command",
						       json_text(event->command)));
	json_print(json);
}

static void print_text(const struct shmcoord_event *event)
{
	printf("%s %s", time_text(event->time).text, shmcoord_event_name(event->type));
	if (event->object)
		print_safe(" %s '%s'", shmcoord_kind_name(event->kind), event->name);
	if (has_permit(event))
		printf(", slot %u, id %s", event->slot, id_text(&event->id).text);
	if (event->token)
		printf(", token %" PRIu64, event->token);
	if (event->type == SHMCOORD_EVENT_RESIZED)
		printf(", limit %" PRId64, event->value);
	if (event->type == SHMCOORD_EVENT_ACQUIRED)
		printf(", waited %s", duration_text(event->value).text);
	if (event->type == SHMCOORD_EVENT_RELEASED && event->value >= 0)
		printf(", held %s", duration_text(event->value).text);
	if (event->pid)
		print_safe(", pid %d (%s)", event->pid, event->command);
	putchar('\n');
}

static void show(const struct shmcoord_event *event)
{
	int64_t lost = shmcoord_events_lost(events) - lost_reported;

	if (lost > 0)
		note("lost %" PRId64 " event%s: gone before being read", lost,
		     lost == 1 ? "" : "s");
	lost_reported += lost;
	if (event && is_wanted(event))
		(chosen.json ? print_json : print_text)(event);
}

/*
 * A busy segment would never run out of events. More than it can keep means that all from before
 * this began have been seen.
 */
static int show_recorded(void)
{
	const struct shmcoord_event *event = NULL;
	int result = 0;

	for (int count = 0;
	     count < KEPT_MAX && (result = shmcoord_events_read(events, 0, &event)) > 0; count++)
		show(event);
	show(NULL);
	return status_of(result);
}

static int follow_events(size_t source)
{
	const struct shmcoord_event *event = NULL;
	int result = shmcoord_events_read(events, SHMCOORD_FOREVER, &event);

	(void)source;
	follow_lock();
	show(event);
	int status = result < 0 ? status_of(result) : output_flush();
	follow_unlock();
	return status;
}

static int show_events(const struct arguments *arguments)
{
	struct shmcoord *segment = NULL;
	int status = chosen.kinds ? parse_kinds() : STATUS_DONE;

	if (arguments->operand[0] && chosen.object)
		return usage_error("give NAME or --object, not both");
	if (arguments->operand[0])
		chosen.object = arguments->operand[0];
	if (!status)
		status = segment_open(SHMCOORD_READ_ONLY, &segment);
	if (!status)
		status = status_of(shmcoord_events_open(
			segment, chosen.only_new ? SHMCOORD_NEXT : SHMCOORD_OLDEST, &events));
	if (!status && (chosen.follow || chosen.only_new))
		follow(1, follow_events);
	if (!status)
		status = show_recorded();
	shmcoord_events_close(events);
	return status;
}

const struct command events_command = {
	.name = "events",
	.summary = "show what has happened in the segment",
	.details = "Kinds of event: created, resized, renamed, deleted, expired, lease-ended,\n"
		   "holder-died, revoked, wanted, rebooted; and, after 'shmcoord trace', acquired\n"
		   "and released. Kinds of object: semaphore, mutex, lock, journal, wheel.\n",
	.operands = {"[NAME]"},
	.options =
		(const struct command_option[]){
			OPTION_FLAG("follow", 'f', &chosen.follow,
				    "go on printing as events happen"),
			OPTION_FLAG("new", 0, &chosen.only_new, "follow, leaving out the past"),
			OPTION_TEXT("object", 0, "NAME", &chosen.object,
				    "only the events of this object"),
			OPTION_TEXT("kind", 'k', "A,B", &chosen.kinds,
				    "only these kinds of event, or of object"),
			OPTION_JSON(&chosen.json),
			OPTION_END,
		},
	.run = show_events,
};

static int trace(const struct arguments *arguments)
{
	struct shmcoord *segment = NULL;
	int status = segment_open(SHMCOORD_EXISTING, &segment);

	if (!status)
		status = status_of(shmcoord_trace(segment, arguments->operand[0], !chosen.off));
	if (!status && !chosen.off && output_is_terminal())
		note("tracing is on until `shmcoord trace --off`; watch with `shmcoord events -f`");
	return status;
}

const struct command trace_command = {
	.name = "trace",
	.summary = "record each acquire and release of an object as an event",
	.operands = {"NAME"},
	.options =
		(const struct command_option[]){OPTION_FLAG("off", 0, &chosen.off, "stop tracing"),
						OPTION_END},
	.run = trace,
};
