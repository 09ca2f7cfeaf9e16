// SPDX-License-Identifier: MIT
#include "objects/report.h"

#include "objects/pins.h"

#include <stdarg.h>
#include <stdio.h>

void sc_fault(struct sc_checker *checker, const char *format, ...)
{
	if (checker->subject && !sc_ref_current(checker->subject))
		return;
	checker->faults++;
	if (!checker->report)
		return;
	char text[SHMCOORD_NAME_MAX + 256] = "";
	int length = 0;
	if (checker->subject)
		length = snprintf(text, sizeof(text), "\"%s\": ", checker->subject_name);
	length = SC_MAX(length, 0);
	va_list arguments;
	va_start(arguments, format);
	(void)vsnprintf(text + length, sizeof(text) - (size_t)length, format, arguments);
	va_end(arguments);
	checker->report(text, checker->context);
}

void sc_check_hold(struct sc_checker *checker, const struct sc_ref *ref, const struct sc_hold *hold)
{
	struct sc_state state = sc_hold_read(hold);
	uint32_t owner = sc_owner(state);
	if (owner == 0 || owner == SC_DETACHED || checker->segment->before_reboot)
		return;
	uint64_t life = sc_life_word(checker->segment, owner);
	bool attached = sc_life_of(life) & 1;
	bool findable = attached && (!ref || sc_used_by(ref, owner));
	// What changed meanwhile proves nothing, and nobody sweeps what is condemned.
	if (findable || atomic_load(&hold->low) != state.low ||
	    sc_life_word(checker->segment, owner) != life ||
	    (ref && sc_queue_deleted(sc_object_queue(ref))))
		return;
	sc_fault(checker,
		 attached ? "participant %u has a hold that its death would not free"
			  : "participant %u has a hold, but is not attached",
		 owner);
}

void sc_check_queue(struct sc_checker *checker, const struct sc_queue *queue)
{
	uint64_t gate = atomic_load(&queue->gate);
	if (sc_gate_front(gate) > sc_waiter_count(checker->segment))
		sc_fault(checker, "the front of a queue is no waiter");
	if (sc_gate_front(gate) == 0 && (gate & (SC_GATE_CLOSED | SC_GATE_ARMED | SC_GATE_DOZING)))
		sc_fault(checker, "a queue is reserved for nobody");
	if ((gate & SC_GATE_DELETED) && !checker->subject && !sc_destroyed(checker->segment))
		sc_fault(checker, "the structure latch is closed for good");
}

void sc_check_latch(struct sc_checker *checker, const struct sc_ref *ref,
		    const struct sc_latch *latch)
{
	struct sc_state state = sc_hold_read(&latch->hold);
	if (sc_owner(state) == SC_DETACHED ||
	    (state.low & SC_HOLD_STATE & ~(SC_HOLD_OWNER | SC_LATCH_ABANDONED)))
		sc_fault(checker, "a mutex is in a state that none can have");
	sc_check_hold(checker, ref, &latch->hold);
	sc_check_queue(checker, &latch->queue);
}
