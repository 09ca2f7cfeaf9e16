/* SPDX-License-Identifier: MIT */
#include "peers/redis.h"

#include "trial/process.h"
#include "trial/timing.h"

#ifdef HAVE_HIREDIS

#include <hiredis/hiredis.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* In the run's private directory. It is relative, because a socket's path has only 107 bytes. */
#define SOCKET "redis.sock"

static pid_t server;

static bool answers(void)
{
	redisContext *redis = redisConnectUnix(SOCKET);
	bool connected = redis && !redis->err;

	redisFree(redis);
	return connected;
}

static void stop(void)
{
	kill(server, SIGKILL);
	waitpid(server, NULL, 0);
}

static const char *start(void)
{
	char *path = bench_find_program("redis-server");
	int64_t deadline = bench_now() + SHMCOORD_SEC(10);

	if (!path)
		return "redis-server is not installed";
	server = bench_try_fork();
	if (server == 0) {
		/* Out of the terminal's reach, and scheduled as a trial is. */
		setsid();
		execl(path, path, "--port", "0", "--unixsocket", SOCKET, "--unixsocketperm", "600",
		      "--save", "", "--appendonly", "no", "--logfile", "/dev/null", (char *)NULL);
		_exit(127);
	}
	free(path);
	if (server < 0)
		return "redis-server cannot be started";
	for (; !answers(); bench_sleep(SHMCOORD_MS(2))) {
		if (waitpid(server, NULL, WNOHANG) == server)
			return "redis-server exited as it started";
		if (bench_now() > deadline) {
			stop();
			return "redis-server does not answer";
		}
	}
	return NULL;
}

const struct bench_facility bench_redis = {start, stop};

static redisReply *checked(const redisContext *redis, redisReply *reply)
{
	if (!reply || reply->type == REDIS_REPLY_ERROR)
		bench_fail("Redis: %s", reply ? reply->str : redis->errstr);
	return reply;
}

struct redisContext *bench_redis_connect(void)
{
	redisContext *redis = redisConnectUnix("../" SOCKET);

	if (!redis || redis->err)
		bench_fail("Redis: %s", redis ? redis->errstr : "out of memory");
	bench_redis_call(redis, "FLUSHALL");
	return redis;
}

const char *bench_redis_script(struct redisContext *redis, const char *lua)
{
	return checked(redis, redisCommand(redis, "SCRIPT LOAD %s", lua))->str;
}

long long bench_redis_call(struct redisContext *redis, const char *format, ...)
{
	va_list arguments;
	redisReply *reply;
	long long result;

	va_start(arguments, format);
	reply = checked(redis, redisvCommand(redis, format, arguments));
	va_end(arguments);
	result = reply->type == REDIS_REPLY_INTEGER ? reply->integer
						    : reply->type != REDIS_REPLY_NIL;
	freeReplyObject(reply);
	return result;
}

#else

static const char *start(void)
{
	return "hiredis was missing at build time";
}

const struct bench_facility bench_redis = {.start = start};

struct redisContext *bench_redis_connect(void)
{
	bench_fail("%s", start());
}

const char *bench_redis_script(struct redisContext *redis, const char *lua)
{
	(void)redis;
	bench_fail("%s: %s", lua, start());
}

long long bench_redis_call(struct redisContext *redis, const char *format, ...)
{
	(void)redis;
	bench_fail("%s: %s", format, start());
}

#endif
