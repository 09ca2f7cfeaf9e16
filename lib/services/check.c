// SPDX-License-Identifier: MIT
// Verifying a segment that may be in use. Nothing here writes to it or waits for anyone.
#include "events/lanes.h"
#include "objects/directory.h"
#include "objects/heap.h"
#include "objects/report.h"
#include "services/expiry.h"

#include <stdlib.h>
#include <string.h>

// The heap and the lists can be judged only between two changes of the structure.
#define STRUCTURE_ATTEMPTS 16

struct page_census {
	struct sc_checker *checker;
	bool *used;
};

static void count_pages(uint32_t first, uint32_t count, void *context)
{
	struct page_census *census = context;
	struct shmcoord *segment = census->checker->segment;
	if (first < sc_header_pages(segment->identity.max_pages) ||
	    (uint64_t)first + count > sc_space_end(segment, NULL) ||
	    !sc_space_at(segment, first, count)) {
		sc_fault(census->checker, "%u pages from page %u lie outside the used space", count,
			 first);
		return;
	}
	bool *used = census->used + first;
	if (memchr(used, true, count))
		sc_fault(census->checker, "%u pages from page %u overlap others", count, first);
	memset(used, true, count);
}

static void check_heap(struct sc_checker *checker, bool *used, bool at_rest)
{
	struct shmcoord *segment = checker->segment;
	memset(used, false, segment->identity.max_pages);
	uint32_t end = sc_heap_each_use(segment, count_pages, &(struct page_census){checker, used});
	uint32_t leaked = 0;
	uint32_t doubled = 0;
	uint32_t free_pages = 0;
	for (uint32_t page = sc_header_pages(segment->identity.max_pages); at_rest && page < end;
	     page++) {
		bool is_free = sc_heap_is_free(segment, page);
		leaked += !is_free && !used[page];
		doubled += is_free && used[page];
		free_pages += is_free;
	}
	if (leaked > 0)
		sc_fault(checker, "%u pages are neither in use nor free", leaked);
	if (doubled > 0)
		sc_fault(checker, "%u pages are both in use and free", doubled);
	if (at_rest && free_pages != sc_peek(&sc_catalogue(segment)->free_page_count))
		sc_fault(checker, "the count of free pages is wrong");
}

static void check_free_records(struct sc_checker *checker, uint32_t expected)
{
	struct sc_ref ref;
	uint32_t listed = 0;
	uint32_t link = sc_racy_load(&sc_catalogue(checker->segment)->free_objects);
	for (; link != 0 && listed <= expected; listed++) {
		if (!sc_ref_at(checker->segment, link - 1, &ref) ||
		    sc_object_life(ref.state) != SC_OBJECT_FREE)
			break;
		link = sc_peek(&ref.object->next_free);
	}
	if (link != 0 || listed != expected)
		sc_fault(checker, "%u object records are free, but their list is not just those",
			 expected);
}

static void check_records(struct sc_checker *checker, bool at_rest)
{
	struct shmcoord *segment = checker->segment;
	uint32_t lives[SC_STATE_LIFE + 1] = {0};
	char name[SHMCOORD_NAME_MAX + 1];
	struct sc_ref ref;
	struct sc_ref found;
	for (uint32_t index = 0; index < sc_object_count(segment); index++) {
		if (!sc_ref_at(segment, index, &ref) ||
		    sc_object_life(ref.state) > SC_OBJECT_DELETED) {
			sc_fault(checker, "object record %u is missing, or in no known state",
				 index);
			return;
		}
		lives[sc_object_life(ref.state)]++;
		if (sc_object_life(ref.state) == SC_OBJECT_LIVE &&
		    (!sc_directory_name(&ref, name) ||
		     sc_directory_find(segment, name, &found) < 0 ||
		     (at_rest && found.index != index)))
			sc_fault(checker, "object %u cannot be found by its name", index);
	}
	if (!at_rest)
		return;
	check_free_records(checker, lives[SC_OBJECT_FREE]);
	if (lives[SC_OBJECT_DELETED] != sc_peek(&sc_catalogue(segment)->deleted_count))
		sc_fault(checker, "the count of deleted objects is wrong");
	if (!sc_directory_accounts_for(segment, lives[SC_OBJECT_LIVE]))
		sc_fault(checker, "the directory has lost names, or has some to spare");
}

// The structure latch serves as a sequence lock. While it is held or abandoned, only what
// holds at every step of a change is checked; and a live holder may be making steps.
static int check_structure(struct sc_checker *checker)
{
	struct shmcoord *segment = checker->segment;
	const struct sc_hold *hold = &sc_catalogue(segment)->latch.hold;
	bool *used = malloc(segment->identity.max_pages);
	if (!used)
		return sc_no_memory();
	struct sc_checker trial = {.segment = segment};
	int failures = 0;
	bool at_rest = false;
	for (int attempt = 0; attempt < STRUCTURE_ATTEMPTS && failures < 2; attempt++) {
		struct sc_state before = sc_hold_read(hold);
		at_rest = !(before.low & SC_HOLD_STATE) && !segment->before_reboot;
		trial.faults = 0;
		check_heap(&trial, used, at_rest);
		check_records(&trial, at_rest);
		atomic_thread_fence(memory_order_acquire);
		if (atomic_load(&hold->low) != before.low)
			failures = 0;
		else if (trial.faults == 0)
			break;
		else
			failures++;
	}
	if (failures == 2) {
		check_heap(checker, used, at_rest);
		check_records(checker, at_rest);
	}
	free(used);
	return 0;
}

static void check_tables(struct sc_checker *checker)
{
	struct shmcoord *segment = checker->segment;
	struct sc_header *header = segment->header;
	if (memcmp(&header->identity, &segment->identity, sizeof(header->identity)) != 0 ||
	    sc_peek(&header->bell) != 0 ||
	    (uint32_t)sc_peek(&header->frontier) > segment->identity.max_pages)
		sc_fault(checker, "the header is altered");
	if (sc_peek(&header->participant_count) > SHMCOORD_PARTICIPANTS_MAX ||
	    sc_peek(&header->waiter_count) > SHMCOORD_WAITERS_MAX ||
	    sc_peek(&sc_catalogue(segment)->object_count) > SHMCOORD_OBJECTS_MAX)
		sc_fault(checker, "a table is longer than its limit");
	for (uint32_t participant = 1; participant <= SHMCOORD_PARTICIPANTS_MAX; participant++)
		if (sc_participant_attached(segment, participant) &&
		    participant > sc_participant_count(segment))
			sc_fault(checker, "participant %u is where nobody would look for it",
				 participant);

	uint32_t index = 0;
	for (const struct sc_waiter *waiter; (waiter = sc_waiter_next(segment, 0, &index));) {
		uint64_t word = atomic_load(&waiter->word);
		if (sc_waiter_owner(word) != 0 &&
		    !sc_participant_attached(segment, sc_waiter_owner(word)) &&
		    atomic_load(&waiter->word) == word && !segment->before_reboot)
			sc_fault(checker, "waiter %u belongs to nobody who is attached", index);
	}
	sc_check_latch(checker, NULL, &sc_catalogue(segment)->latch);
	const char *fault = sc_events_fault(segment);
	if (fault)
		sc_fault(checker, "in the segment's events, %s", fault);
}

static void check_objects(struct sc_checker *checker)
{
	struct sc_ref ref;
	char name[SHMCOORD_NAME_MAX + 1];
	checker->subject = &ref;
	checker->subject_name = name;
	for (uint32_t cursor = 0; sc_ref_next(checker->segment, SC_OBJECT_LIVE, &cursor, &ref);) {
		const struct sc_kind *kind = sc_kind_of(&ref);
		if (!sc_directory_name(&ref, name))
			continue;
		if (kind)
			kind->check(&ref, checker);
		else
			sc_fault(checker, "it is no known kind of object");
	}
	checker->subject = NULL;
	checker->subject_name = NULL;
}

int shmcoord_check(struct shmcoord *segment, void (*report)(const char *fault, void *context),
		   void *context)
{
	if (!segment)
		return sc_null_argument();
	if (sc_destroyed(segment))
		return sc_fail_destroyed();
	struct sc_checker checker = {.segment = segment, .report = report, .context = context};
	check_tables(&checker);
	int result = check_structure(&checker);
	check_objects(&checker);
	sc_expiry_check(segment, &checker);
	if (result == 0 && checker.faults > 0 && segment->before_reboot)
		return sc_fail(
			EUCLEAN,
			"%s has faults (%llu) that a power cut may have left; mend those with "
			"`shmcoord sync`, and check it again",
			segment->path, (unsigned long long)checker.faults);
	if (result == 0 && checker.faults > 0)
		return sc_fail(EUCLEAN,
			       "%s is damaged (faults found: %llu); destroy it and create it again",
			       segment->path, (unsigned long long)checker.faults);
	return result;
}
