/* SPDX-License-Identifier: MIT */
/* A private redis-server on a Unix socket, with no TCP port and no persistence. */
#ifndef BENCH_REDIS_H
#define BENCH_REDIS_H

#include "trial/row.h"

/* A side that needs it can call the rest whether or not hiredis is built in. */
extern const struct bench_facility bench_redis;

struct redisContext;

/* Connects, and empties the server. */
struct redisContext *bench_redis_connect(void);
/* Loads a Lua script, and returns its name for EVALSHA. */
const char *bench_redis_script(struct redisContext *redis, const char *lua);
/* Runs a command in redisCommand()'s format. Returns its integer, 0 for nil, else 1. */
long long bench_redis_call(struct redisContext *redis, const char *format, ...);

#endif
