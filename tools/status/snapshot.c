// SPDX-License-Identifier: MIT
/* The segment as a whole, and what objects of every kind have in common. */
#include <stdlib.h>
#include <string.h>

#include "jobs/companion.h"
#include "status.h"

static int by_name(const void *name, const void *entry)
{
	return strcmp(name, (*(const struct shmcoord_object_info *const *)entry)->name);
}

const struct shmcoord_object_info *snapshot_find(const struct shmcoord_snapshot *snapshot,
						 const char *name)
{
	const struct shmcoord_object_info *const *entry =
		bsearch(name, snapshot->objects, snapshot->object_count, sizeof(void *), by_name);

	return entry ? *entry : NULL;
}

void object_print(const struct shmcoord_object_info *object, bool alone)
{
	const struct kind_view *view = kind_view_of(object->kind);

	fputs(style(STYLE_BOLD), stdout);
	print_safe("%s", object->name);
	printf("%s: %s", style(STYLE_PLAIN), shmcoord_kind_name(object->kind));
	if (view->summarize)
		view->summarize(object);
	if (object->ttl != SHMCOORD_FOREVER)
		printf(", expires in %s", duration_text(object->ttl).text);
	printf("%s (%s)\n", object->traced ? ", traced" : "", size_text(object->memory).text);
	if (view->print)
		view->print(object, alone);
}

json_t *object_json(const struct shmcoord_object_info *object)
{
	const struct kind_view *view = kind_view_of(object->kind);
	json_t *json = json_object();

	json_object_set_new(json, "name", json_text(object->name));
	json_object_set_new(json, "kind", json_text(shmcoord_kind_name(object->kind)));
	json_object_set_new(json, "memory", json_count(object->memory));
	json_object_set_new(json, "age", json_duration(object->age));
	json_object_set_new(json, "ttl", json_duration(object->ttl));
	json_object_set_new(json, "traced", json_boolean(object->traced));
	if (view->add_json)
		view->add_json(json, object);
	return json;
}

static void print_segment(const struct shmcoord_snapshot *snapshot)
{
	print_safe("%s: %s:%s, mode %03o, ", snapshot->path, user_text(snapshot->uid).text,
		   group_text(snapshot->gid).text, snapshot->mode);
	printf("%s used of %s, %zu attached\n", size_text(snapshot->memory).text,
	       size_text(snapshot->max_size).text, snapshot->process_count);
	if (snapshot->orphaned)
		printf("%sIts file was removed while in use.%s\n", style(STYLE_WARNING),
		       style(STYLE_PLAIN));
}

void snapshot_print(const struct shmcoord_snapshot *snapshot)
{
	bool follows_table = true;

	print_segment(snapshot);
	for (size_t i = 0; i < snapshot->object_count; i++) {
		const struct shmcoord_object_info *object = snapshot->objects[i];
		bool in_use = object->holder_count || object->waiter_count;

		if (!in_use && is_companion(object->name))
			continue;
		if (in_use || follows_table)
			putchar('\n');
		object_print(object, false);
		follows_table = in_use;
	}
}

static json_t *entry_json(const void *objects, size_t index)
{
	return object_json(((const struct shmcoord_object_info *const *)objects)[index]);
}

void snapshot_print_json(const struct shmcoord_snapshot *snapshot, json_t *cycles)
{
	json_t *processes = json_array();
	json_t *json = json_object();

	for (size_t i = 0; i < snapshot->process_count; i++) {
		json_t *process = process_json(snapshot->processes[i]);

		json_object_set_new(process, "age", json_duration(snapshot->processes[i]->age));
		json_array_append_new(processes, process);
	}
	json_object_set_new(json, "path", json_text(snapshot->path));
	json_object_set_new(json, "format", json_count(snapshot->format));
	json_object_set_new(json, "mode", json_text(short_text("%04o", snapshot->mode).text));
	json_object_set_new(json, "uid", json_count(snapshot->uid));
	json_object_set_new(json, "gid", json_count(snapshot->gid));
	json_object_set_new(json, "orphaned", json_boolean(snapshot->orphaned));
	json_object_set_new(json, "memory", json_count(snapshot->memory));
	json_object_set_new(json, "max_size", json_count(snapshot->max_size));
	json_object_set_new(json, "processes", processes);
	json_object_set_new(json, "cycles", cycles);
	json_print_with_list(json, "objects", snapshot->objects, snapshot->object_count,
			     entry_json);
}
