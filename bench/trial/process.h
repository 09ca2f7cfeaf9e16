/* SPDX-License-Identifier: MIT */
/* Starting processes and programs. */
#ifndef BENCH_PROCESS_H
#define BENCH_PROCESS_H

#include "trial/trial.h"

/* As fork(), but the child has no signal blocked, and is killed if the calling thread ends. */
pid_t bench_try_fork(void);
/* The absolute path of a program on the PATH, to be freed, or NULL. */
char *bench_find_program(const char *name);
/* Runs a program with `input` and `output`, or /dev/null for -1. It shares standard error. */
pid_t bench_try_spawn(const char *const argv[], int input, int output);

/* The rest is for trials, which it fails on any error. */

pid_t bench_fork(void);
/* Waits for a child, which must exit with 0. */
void bench_join(pid_t child);
void bench_kill(pid_t child);
/* Waits until the child's first thread sleeps. */
void bench_await_sleep(pid_t child);

/* Runs a program, whose path is argv[0], to a successful end. Returns how long that took. */
int64_t bench_command(const char *const argv[], int input, int output);
/* Takes samples of a program that has no input and whose output is dropped. */
void bench_time_command(struct bench_trial *trial, const char *const argv[]);

#define BENCH_ARGV(...) ((const char *const[]){__VA_ARGS__, NULL})

#endif
