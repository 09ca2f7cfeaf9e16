// SPDX-License-Identifier: MIT
// Facts about processes and the machine, and threads of the library's own.
#ifndef SC_OS_PROCESS_H
#define SC_OS_PROCESS_H

#include "os/compiler.h"

#include <pthread.h>

// Reads a small file into a string. Returns -1 and sets errno on failure.
int sc_read_text(const char *path, char *text, size_t size);

// The inode of one of this process's namespaces, or 0 if /proc does not tell.
uint64_t sc_process_namespace(const char *kind);

// For display only.
bool sc_process_stopped(int32_t pid);

// A number that changes when the machine boots.
int sc_boot_id(uint64_t *out);

int sc_random(void *bytes, size_t size);

// Starts a thread with every signal blocked, so that it takes none of the host's.
int sc_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

// Names the calling thread, and makes its timers exact.
void sc_thread_prepare(const char *name);

// Returns false if the thread is still running after `wait`.
bool sc_thread_join(pthread_t thread, int64_t wait);

void sc_thread_yield(void);

#endif
