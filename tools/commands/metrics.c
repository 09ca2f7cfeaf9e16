// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "jobs/companion.h"
#include "metrics/families.h"

#define PREFIX "shmcoord_"
#define EXACT_MAX 0x1p53 /* a double counts in ones up to here */

static bool as_json;

struct subject {
	const struct shmcoord_object_info *object;
	char *labels;
};

/* A label must be UTF-8, so it gets the escapes of JSON's text and then its own three. */
static char *label_value(const char *text)
{
	json_t *valid = json_text(text);
	char *safe = output_is_terminal()
			     ? safe_text(json_string_value(valid), json_string_length(valid))
			     : NULL;
	const char *plain = safe ? safe : json_string_value(valid);
	char *value = allocated(calloc(strlen(plain) + 1, 2));

	for (char *end = value; *plain; plain++) {
		if (strchr("\\\"\n", *plain))
			*end++ = '\\';
		*end++ = (char)(*plain == '\n' ? 'n' : *plain);
	}
	free(safe);
	json_decref(valid);
	return value;
}

static bool is_whole(double value)
{
	return value > -EXACT_MAX && value < EXACT_MAX && (double)(int64_t)value == value;
}

static void print_family(const struct reading *reading)
{
	const char *suffix = strrchr(reading->name, '_');
	bool counts = suffix && strcmp(suffix, "_total") == 0;

	printf("# HELP " PREFIX "%s %s\n", reading->name, reading->help);
	printf("# TYPE " PREFIX "%s %s\n", reading->name, counts ? "counter" : "gauge");
}

static void print_sample(const struct reading *reading, const char *labels)
{
	if (is_whole(reading->value))
		printf(PREFIX "%s{%s} %" PRId64 "\n", reading->name, labels,
		       (int64_t)reading->value);
	else
		printf(PREFIX "%s{%s} %.15g\n", reading->name, labels, reading->value);
}

/* The format wants a family's samples together. */
static void print_class(const struct subject *subjects, size_t count, enum metric_class class)
{
	bool found = true;

	for (size_t family = 0; family < FAMILIES_MAX && found; family++) {
		found = false;
		for (size_t i = 0; i < count; i++) {
			struct readings readings = object_readings(subjects[i].object, class);

			if (!readings.of[family].name)
				continue;
			if (!found)
				print_family(&readings.of[family]);
			found = true;
			print_sample(&readings.of[family], subjects[i].labels);
		}
	}
}

static void print_text(const struct shmcoord_snapshot *snapshot, struct subject *subjects,
		       size_t count)
{
	struct readings readings = segment_readings(snapshot);
	char *path = label_value(snapshot->path);
	char *segment = format_text("segment=\"%s\"", path);

	for (const struct reading *reading = readings.of; reading->name; reading++) {
		print_family(reading);
		print_sample(reading, segment);
	}
	for (size_t i = 0; i < count; i++) {
		char *name = label_value(subjects[i].object->name);

		subjects[i].labels =
			format_text("name=\"%s\",kind=\"%s\",%s", name,
				    shmcoord_kind_name(subjects[i].object->kind), segment);
		free(name);
	}
	for (enum metric_class class = 0; class < CLASS_COUNT; class ++)
		print_class(subjects, count, class);
	for (size_t i = 0; i < count; i++)
		free(subjects[i].labels);
	free(segment);
	free(path);
}

static void add_readings(json_t *json, struct readings readings)
{
	for (const struct reading *reading = readings.of; reading->name; reading++)
		json_object_set_new(json, reading->name,
				    is_whole(reading->value)
					    ? json_integer((json_int_t)reading->value)
					    : json_real(reading->value));
}

static json_t *subject_json(const void *subjects, size_t index)
{
	const struct shmcoord_object_info *object =
		((const struct subject *)subjects)[index].object;
	json_t *json = json_pack("{so ss}", "name", json_text(object->name), "kind",
				 shmcoord_kind_name(object->kind));

	for (enum metric_class class = 0; class < CLASS_COUNT; class ++)
		add_readings(json, object_readings(object, class));
	return json;
}

static int show_metrics(const struct arguments *arguments)
{
	struct shmcoord_snapshot *snapshot = NULL;
	int status = snapshot_take(SHMCOORD_READ_ONLY, NULL, &snapshot);
	size_t count = 0;

	(void)arguments;
	if (status != STATUS_DONE)
		return status;
	struct subject *subjects = allocated(calloc(snapshot->object_count + 1, sizeof(*subjects)));
	for (size_t i = 0; i < snapshot->object_count; i++)
		if (!is_companion(snapshot->objects[i]->name))
			subjects[count++].object = snapshot->objects[i];
	if (as_json) {
		json_t *json = json_pack("{so}", "segment", json_text(snapshot->path));

		add_readings(json, segment_readings(snapshot));
		json_print_with_list(json, "objects", subjects, count, subject_json);
	} else {
		print_text(snapshot, subjects, count);
	}
	free(subjects);
	shmcoord_snapshot_free(snapshot);
	return STATUS_DONE;
}

const struct command metrics_command = {
	.name = "metrics",
	.summary = "print usage and totals for Prometheus",
	.details =
		"It writes nothing and waits for nobody. For node_exporter's textfile collector:\n"
		"\n"
		"  shmcoord metrics >shmcoord.new && mv shmcoord.new shmcoord.prom\n",
	.options = (const struct command_option[]){OPTION_JSON(&as_json), OPTION_END},
	.run = show_metrics,
};
