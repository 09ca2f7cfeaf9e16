// SPDX-License-Identifier: MIT
#include "services/listeners/listener.h"

#include "ring/bell.h"

// An event is recorded just after what it describes. This is how long one is waited for.
#define RECORDING SC_MS(10)

static bool ends_object(enum shmcoord_event_type type)
{
	return type == SHMCOORD_EVENT_DELETED || type == SHMCOORD_EVENT_EXPIRED;
}

static bool is_our_hold(const struct shmcoord_event *subject, const struct shmcoord_event *event)
{
	return event->id.word[0] == subject->id.word[0] &&
	       event->id.word[1] == subject->id.word[1] && event->token == subject->token;
}

static enum shmcoord_event_type meaning_for_hold(const struct shmcoord_listener *listener,
						 const struct shmcoord_event *event)
{
	if (!ends_object(event->type) && !is_our_hold(&listener->subject, event))
		return 0;
	switch (event->type) {
	case SHMCOORD_EVENT_WANTED:
		return listener->told_wanted ? 0 : event->type;
	case SHMCOORD_EVENT_RELEASED:
		return SHMCOORD_EVENT_ENDED;
	case SHMCOORD_EVENT_DELETED:
	case SHMCOORD_EVENT_EXPIRED:
	case SHMCOORD_EVENT_LEASE_ENDED:
	case SHMCOORD_EVENT_HOLDER_DIED:
	case SHMCOORD_EVENT_REVOKED:
		return event->type;
	default:
		return 0;
	}
}

static enum shmcoord_event_type chosen(const struct shmcoord_listener *listener,
				       enum shmcoord_event_type type)
{
	return (unsigned)type < 64 && (listener->types & SHMCOORD_EVENT_BIT(type)) ? type : 0;
}

enum shmcoord_event_type sc_listener_hear(struct shmcoord_listener *listener,
					  const struct shmcoord_event *event)
{
	if (listener->finished || event->number < listener->first_event)
		return 0;
	if (listener->ref.object && event->type == SHMCOORD_EVENT_RENAMED)
		(void)sc_racy_text(listener->name, event->name, sizeof(listener->name));
	if (!listener->handle) {
		listener->finished = listener->ref.object && ends_object(event->type);
		return chosen(listener, event->type);
	}
	enum shmcoord_event_type type = meaning_for_hold(listener, event);
	listener->told_wanted |= type == SHMCOORD_EVENT_WANTED;
	listener->finished = type != 0 && type != SHMCOORD_EVENT_WANTED;
	return type;
}

static int see(const struct shmcoord_listener *listener, struct sc_sight *sight)
{
	*sight = (struct sc_sight){.left = SC_NEVER};
	if (sc_destroyed(listener->segment) ||
	    (listener->ref.object && !sc_ref_current(&listener->ref)))
		return sc_fail_deleted();
	return listener->handle ? listener->look_at_hold(listener, sight) : 0;
}

// The reader of events wakes at the same instants, so the periodic look costs no wake-up. The
// time left of a lease is rounded down.
static int64_t next_look(const struct shmcoord_listener *listener, const struct sc_sight *sight)
{
	int64_t now = sc_now(listener->segment);
	return SC_MIN(sc_bell_next_period(now), sc_after(now + (int64_t)SC_HOLD_ERA, sight->left));
}

enum shmcoord_event_type sc_listener_look(struct shmcoord_listener *listener, int64_t now,
					  int64_t *due)
{
	*due = SC_NEVER;
	if (listener->finished)
		return 0;
	struct sc_sight sight;
	int result = see(listener, &sight);
	// A lock that lapsed may have been revived since.
	if (result == 0 && listener->doubted_until == 0) {
		bool news = sight.wanted && !listener->told_wanted;
		listener->told_wanted |= news;
		*due = next_look(listener, &sight);
		return news ? SHMCOORD_EVENT_WANTED : 0;
	}
	if (listener->doubted_until == 0)
		listener->doubted_until = sc_now(listener->segment) + RECORDING;
	if (now < listener->doubted_until) {
		*due = listener->doubted_until;
		return 0;
	}
	listener->finished = true;
	return chosen(listener, result == -EIDRM ? SHMCOORD_EVENT_DELETED : SHMCOORD_EVENT_ENDED);
}

int sc_listener_begin(const struct shmcoord_listener *listener, int64_t *due)
{
	struct sc_sight sight;
	int result = see(listener, &sight);
	*due = sight.wanted ? 0 : next_look(listener, &sight);
	return result;
}
