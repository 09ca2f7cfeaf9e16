// SPDX-License-Identifier: MIT
// What one listener makes of the segment's events, and of what it sees for itself.
//
// Events say at once what happened and why, but one can be lost, or never be recorded. So a
// listener also looks at its subject, and makes up the event that must not be missed.
#ifndef SC_SERVICES_LISTENERS_LISTENER_H
#define SC_SERVICES_LISTENERS_LISTENER_H

#include "objects/handle.h"
#include "services/agenda.h"

#include <sys/queue.h>

struct sc_sight {
	int64_t left; // of the lease; it starts as SC_NEVER
	bool wanted;
};

struct shmcoord_listener {
	struct shmcoord *segment;
	void (*callback)(const struct shmcoord_event *event, void *context);
	void *context;
	uint64_t types;
	struct sc_ref ref;        // unpinned; it has no object if the listener hears them all
	struct sc_handle *handle; // borrowed; NULL unless the subject is a hold
	// Looks at the hold. Returns 0 if it lasts, -EIDRM if its object is gone, or another error.
	int (*look_at_hold)(const struct shmcoord_listener *listener, struct sc_sight *sight);
	// What a made-up event says of the subject. `name` is the last one heard.
	struct shmcoord_event subject;
	char name[SHMCOORD_NAME_MAX + 1];

	// The rest is under the dispatcher's lock.
	uint64_t first_event; // earlier ones are not for it
	bool told_wanted;
	int64_t doubted_until; // a look found the subject ended, and an event may yet say why
	bool finished;         // it has had its last event
	struct sc_dispatcher *dispatcher;
	uint64_t tag; // of the attachment whose dispatcher that is
	TAILQ_ENTRY(shmcoord_listener) link;
	struct sc_reminder reminder;
};

// Each of these returns the type of event to tell the listener, or 0.

// `event` is about the listener's object, if it has one.
enum shmcoord_event_type sc_listener_hear(struct shmcoord_listener *listener,
					  const struct shmcoord_event *event);

// Call it after all the events up to `now` have been heard. It stores when to look again.
enum shmcoord_event_type sc_listener_look(struct shmcoord_listener *listener, int64_t now,
					  int64_t *due);

// Fails if the subject has ended. Else it stores when to look first.
int sc_listener_begin(const struct shmcoord_listener *listener, int64_t *due);

#endif
