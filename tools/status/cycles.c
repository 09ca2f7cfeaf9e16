// SPDX-License-Identifier: MIT
/*
 * A ring of waits is not yet a deadlock: a semaphore's other holders may release,
 * and a lease may end. So every process starts as stuck, and is acquitted if all
 * its requests could be met by what the acquitted hold. Each one that remains
 * waits for another that remains, and following those waits leads into a cycle.
 */
#include <stdlib.h>

#include "cycles.h"
#include "kin.h"

/* A process, whatever its number of handles. */
struct node {
	const struct shmcoord_process_info *process;
	struct node *run; /* whose command this is part of */
	bool traced;      /* `run` has been looked up */
	bool is_run;
	bool is_tool;   /* it does nothing else while it waits, even asynchronously */
	size_t waits;   /* of its threads */
	size_t threads; /* that could release */
	bool stuck;
	bool surely_stuck;
	struct link link;     /* why it is stuck */
	struct node *blocker; /* for whom it waits */
	/* Its youngest hold on the object being judged. */
	const struct shmcoord_object_info *holds;
	int64_t hold_age;
	const struct node *visitor;
};

struct graph {
	struct node *nodes; /* by pid */
	size_t node_count;
	struct node *by_participant[SHMCOORD_PARTICIPANTS_MAX + 1];
	const struct shmcoord_object_info **contended;
	size_t contended_count;
};

static int by_pid(const void *left, const void *right)
{
	const struct shmcoord_process_info *a = ((const struct node *)left)->process;
	const struct shmcoord_process_info *b = ((const struct node *)right)->process;

	if (a->foreign != b->foreign)
		return a->foreign - b->foreign;
	return (a->pid > b->pid) - (a->pid < b->pid);
}

static void add_nodes(struct graph *graph, const struct shmcoord_snapshot *snapshot)
{
	struct node *nodes = allocated(calloc(snapshot->process_count + 1, sizeof(*nodes)));
	size_t count = 0;

	for (size_t i = 0; i < snapshot->process_count; i++)
		nodes[i].process = snapshot->processes[i];
	qsort(nodes, snapshot->process_count, sizeof(*nodes), by_pid);
	for (size_t i = 0; i < snapshot->process_count; i++) {
		const struct shmcoord_process_info *process = nodes[i].process;

		/* Equal foreign pids may be from different namespaces. */
		if (count == 0 || process->foreign || by_pid(&nodes[count - 1], &nodes[i]) != 0)
			nodes[count++].process = process;
		graph->by_participant[process->participant] = &nodes[count - 1];
	}
	graph->nodes = nodes;
	graph->node_count = count;
}

static struct node *node_of(struct graph *graph, const struct shmcoord_process_info *process)
{
	return process ? graph->by_participant[process->participant] : NULL;
}

static void trace_runs(struct graph *graph, struct node *node)
{
	for (; node && !node->traced && !node->process->foreign; node = node->run) {
		const struct shmcoord_process_info run = {.pid = enclosing_run(node->process->pid)};

		node->traced = true;
		node->run = bsearch(&(struct node){.process = &run}, graph->nodes,
				    graph->node_count, sizeof(*node), by_pid);
		if (node->run)
			node->run->is_run = true;
	}
}

static void examine(struct node *node)
{
	const struct shmcoord_process_info *process = node->process;

	node->is_tool = !process->foreign && is_this_tool(process->pid);
	if (node->is_tool)
		node->threads = 1;
	else
		node->threads = process->foreign ? SIZE_MAX : acting_threads(process->pid);
}

static bool blocks(const struct node *node, const struct shmcoord_waiter_info *waiter)
{
	return !waiter->asynchronous || node->is_tool;
}

static void add_waits(struct graph *graph, const struct shmcoord_object_info *object)
{
	for (size_t i = 0; i < object->waiter_count; i++) {
		struct node *node = node_of(graph, object->waiters[i]->process);

		if (!node)
			continue;
		if (node->threads == 0)
			examine(node);
		if (blocks(node, object->waiters[i])) {
			node->waits++;
			trace_runs(graph, node);
		}
	}
}

static bool has_free_thread(const struct node *node)
{
	return node->threads > node->waits;
}

/* A run renews its lease for as long as it waits for its command, unless it is stopped. */
static bool keeps(const struct node *node, const struct shmcoord_holder_info *holder)
{
	return node->stuck && !holder->wanted &&
	       (holder->lease_left == SHMCOORD_FOREVER ||
		(node->is_run && !holder->process->stopped));
}

/* Returns how many permits the stuck keep, and sets `keeper` to one of those. */
static int64_t count_kept(struct graph *graph, const struct shmcoord_object_info *object,
			  struct node **keeper)
{
	int64_t kept = 0;

	for (size_t i = 0; i < object->holder_count; i++) {
		const struct shmcoord_holder_info *holder = object->holders[i];
		struct node *node = node_of(graph, holder->process);

		if (!node)
			continue;
		if (node->holds != object || holder->age < node->hold_age)
			node->hold_age = holder->age;
		node->holds = object;
		if (keeps(node, holder)) {
			kept++;
			*keeper = node;
		}
	}
	return kept;
}

/* A request that was just granted is still queued for a moment, beside its own hold. */
static bool may_serve_itself(const struct node *node, const struct shmcoord_object_info *object,
			     const struct shmcoord_waiter_info *waiter)
{
	return node->holds == object &&
	       (has_free_thread(node) || (node->waits == 1 && node->hold_age < waiter->age));
}

/* The runs around a blocked process are blocked with it. */
static void block(struct node *node, struct link link, struct node *blocker)
{
	while (node && !node->blocker) {
		node->link = link;
		node->blocker = blocker;
		blocker = node;
		node = node->run;
		link = (struct link){node ? node->process : NULL, NULL};
	}
}

static void judge_queue(struct graph *graph, const struct shmcoord_object_info *object, bool strict)
{
	struct node *keeper = NULL;
	int64_t supply = object->permits - count_kept(graph, object, &keeper);
	bool jammed = false; /* nobody passes a request that cannot be met */

	for (size_t i = 0; keeper && i < object->waiter_count; i++) {
		const struct shmcoord_waiter_info *waiter = object->waiters[i];
		struct node *node = node_of(graph, waiter->process);

		/* These wait for a signal or a higher limit, and hold nobody up. */
		if (!node || waiter->process->stopped || (int64_t)waiter->count > object->permits)
			continue;
		if (may_serve_itself(node, object, waiter))
			continue;
		jammed |= waiter->count > supply;
		if (jammed && blocks(node, waiter) && !(strict && has_free_thread(node)))
			block(node, (struct link){waiter->process, object}, keeper);
	}
}

/* `strict` acquits any process that has a thread which is not waiting. */
static void acquit(struct graph *graph, bool strict)
{
	for (size_t i = 0; i < graph->node_count; i++)
		graph->nodes[i].stuck = true;
	for (bool changed = true; changed;) {
		changed = false;
		for (size_t i = 0; i < graph->node_count; i++)
			graph->nodes[i].blocker = NULL;
		for (size_t i = 0; i < graph->contended_count; i++)
			judge_queue(graph, graph->contended[i], strict);
		for (struct node *node = graph->nodes; node < graph->nodes + graph->node_count;
		     node++) {
			changed |= node->stuck && !node->blocker;
			node->stuck = node->stuck && node->blocker;
		}
	}
}

static struct cycle *cycle_from(const struct node *first)
{
	size_t length = 1;

	for (const struct node *node = first->blocker; node != first; node = node->blocker)
		length++;
	struct cycle *cycle = allocated(malloc(sizeof(*cycle) + length * sizeof(struct link)));
	*cycle = (struct cycle){.certain = true, .length = length};
	for (size_t i = 0; i < length; i++, first = first->blocker) {
		cycle->links[i] = first->link;
		cycle->certain &= first->surely_stuck;
	}
	return cycle;
}

static struct cycle *follow_waits(struct graph *graph)
{
	struct cycle *cycles = NULL;
	struct cycle **end = &cycles;

	for (struct node *start = graph->nodes; start < graph->nodes + graph->node_count; start++) {
		struct node *node = start;

		for (; node->stuck && !node->visitor; node = node->blocker)
			node->visitor = start;
		if (node->visitor == start) {
			*end = cycle_from(node);
			end = &(*end)->next;
		}
	}
	return cycles;
}

struct cycle *cycles_find(const struct shmcoord_snapshot *snapshot)
{
	struct graph *graph = allocated(calloc(1, sizeof(*graph)));

	add_nodes(graph, snapshot);
	graph->contended = allocated(calloc(snapshot->object_count + 1, sizeof(void *)));
	for (size_t i = 0; i < snapshot->object_count; i++) {
		const struct shmcoord_object_info *object = snapshot->objects[i];

		/* An object's expiry ends every wait for it. */
		if (object->holder_count && object->waiter_count &&
		    object->ttl == SHMCOORD_FOREVER) {
			graph->contended[graph->contended_count++] = object;
			add_waits(graph, object);
		}
	}
	acquit(graph, true);
	for (size_t i = 0; i < graph->node_count; i++)
		graph->nodes[i].surely_stuck = graph->nodes[i].stuck;
	acquit(graph, false);
	struct cycle *cycles = follow_waits(graph);
	free(graph->contended);
	free(graph->nodes);
	free(graph);
	return cycles;
}

void cycles_free(struct cycle *cycles)
{
	while (cycles) {
		struct cycle *next = cycles->next;

		free(cycles);
		cycles = next;
	}
}
