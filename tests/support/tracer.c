/* SPDX-License-Identifier: MIT */
/*
 * Breakpoints are in the debug registers, which belong to one thread: a trap
 * written into the code would also catch the keeper thread. Foreign code runs at
 * full speed, for cost and because a stepped clock read in the vDSO may never end.
 */
#include "tracer.h"

#include <link.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "await.h"

#ifdef __x86_64__
#define USER_OFFSET(field) offsetof(struct user, field)
#else
#define USER_OFFSET(field) 0 /* never used: see need_tracing() */
#endif

#define SYSCALL_STOP (SIGTRAP | 0x80)
/* The control register's bits that arm breakpoints 0 and 1 for execution. */
#define BREAK_AT_TARGET 0x1U
#define BREAK_AT_END 0x4U

struct code_search {
	uintptr_t address;
	uintptr_t start;
	uintptr_t end;
};

/* The code that is stepped: this program's and the library's. */
static struct code_search own_code[2];

#ifdef __x86_64__
/* A lazily bound call is made by the dynamic linker, which is foreign, and would not be stepped. */
__attribute__((constructor)) static void restart_with_symbols_bound(int count, char **arguments)
{
	(void)count;
	if (!getenv("LD_BIND_NOW") && setenv("LD_BIND_NOW", "1", 1) == 0)
		execv("/proc/self/exe", arguments);
}
#endif

static int find_code(struct dl_phdr_info *object, size_t size, void *argument)
{
	struct code_search *search = argument;

	(void)size;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *part = &object->dlpi_phdr[i];

		search->start = object->dlpi_addr + part->p_vaddr;
		search->end = search->start + part->p_memsz;
		if (part->p_type == PT_LOAD && search->address >= search->start &&
		    search->address < search->end)
			return 1;
	}
	return 0;
}

static bool is_own_code(uintptr_t address)
{
	for (size_t i = 0; i < COUNT_OF(own_code); i++)
		if (address >= own_code[i].start && address < own_code[i].end)
			return true;
	return false;
}

/* The raw call, whose arguments are integers and whose reads store through `data`. */
static long try_trace(const struct child *child, int request, uintptr_t address, uintptr_t data)
{
	return syscall(SYS_ptrace, (long)request, (long)child->pid, address, data);
}

static void trace(const struct tracer *tracer, int request, uintptr_t address, uintptr_t data)
{
	if (try_trace(tracer->child, request, address, data) < 0)
		fail_now("ptrace request %d failed", request);
}

static uintptr_t peek(const struct tracer *tracer, int request, uintptr_t address)
{
	uintptr_t word = 0;

	trace(tracer, request, address, (uintptr_t)&word);
	return word;
}

static void offer_and_linger(void *unused)
{
	(void)unused;
	if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
		(void)raise(SIGSTOP);
}

static bool tracing_works(void)
{
	struct child *probe = child_start(offer_and_linger, NULL);
	const int status = child_wait(probe, 0);
	struct __ptrace_syscall_info call;

	return WIFSTOPPED(status) &&
	       try_trace(probe, PTRACE_GET_SYSCALL_INFO, sizeof(call), (uintptr_t)&call) > 0 &&
	       try_trace(probe, PTRACE_POKEUSER, USER_OFFSET(u_debugreg[0]),
			 (uintptr_t)tracing_works) == 0;
}

void need_tracing(void)
{
#ifndef __x86_64__
	skip_because("the tracer knows only x86-64's registers");
#endif
	if (own_code[0].address != 0)
		return;
	if (!tracing_works())
		skip_because("it needs ptrace, debug registers and Linux 5.3");
	own_code[0].address = (uintptr_t)need_tracing;
	own_code[1].address = (uintptr_t)shmcoord_open;
	for (size_t i = 0; i < COUNT_OF(own_code); i++)
		require_equal(dl_iterate_phdr(find_code, &own_code[i]), 1);
}

void tracer_offer(void)
{
	require_ok(ptrace(PTRACE_TRACEME, 0, NULL, NULL));
	require_ok(raise(SIGSTOP));
}

static int await_stop(struct tracer *tracer)
{
	const int status = child_wait(tracer->child, 0);

	if (!WIFSTOPPED(status))
		fail_now("the traced child ended with wait status %#x", (unsigned)status);
	return WSTOPSIG(status);
}

static bool is_entering_sleep(const struct tracer *tracer)
{
	struct __ptrace_syscall_info call = {0};

	trace(tracer, PTRACE_GET_SYSCALL_INFO, sizeof(call), (uintptr_t)&call);
	if (call.op != PTRACE_SYSCALL_INFO_ENTRY || call.entry.nr != SYS_futex)
		return false;

	const int operation = (int)call.entry.args[1] & ~FUTEX_CLOCK_REALTIME;
	return operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET;
}

static void announce_sleep(struct tracer *tracer)
{
	void (*on_sleep)(void) = tracer->on_sleep;

	if (tracer->sleeps_to_skip > 0) {
		tracer->sleeps_to_skip--;
		return;
	}
	tracer->on_sleep = NULL;
	await(process_state(tracer->child->pid) != 'R');
	on_sleep();
}

/* Resumes until the next trap, passing on signals and noting system calls. */
static void resume(struct tracer *tracer, int request)
{
	bool sleeps = false;
	int pending = 0;

	for (;;) {
		trace(tracer, request, 0, (uintptr_t)pending);
		if (sleeps)
			announce_sleep(tracer);

		const int stop = await_stop(tracer);
		if (stop == SIGTRAP)
			break;
		pending = stop == SYSCALL_STOP ? 0 : stop;
		tracer->made_call |= stop == SYSCALL_STOP;
		sleeps = stop == SYSCALL_STOP && tracer->on_sleep && is_entering_sleep(tracer);
	}
	tracer->pc = peek(tracer, PTRACE_PEEKUSER, USER_OFFSET(regs.rip));
}

bool tracer_run_to(struct tracer *tracer, uintptr_t pc, size_t arrivals)
{
	trace(tracer, PTRACE_POKEUSER, USER_OFFSET(u_debugreg[0]), pc);
	trace(tracer, PTRACE_POKEUSER, USER_OFFSET(u_debugreg[7]),
	      BREAK_AT_TARGET | (tracer->end ? BREAK_AT_END : 0));
	while (arrivals-- > 0 && tracer->pc != tracer->end)
		resume(tracer, PTRACE_SYSCALL);
	trace(tracer, PTRACE_POKEUSER, USER_OFFSET(u_debugreg[7]), 0);
	return tracer->pc != tracer->end;
}

/* At the first instruction of a function. */
static uintptr_t return_address(const struct tracer *tracer)
{
	const uintptr_t stack = peek(tracer, PTRACE_PEEKUSER, USER_OFFSET(regs.rsp));
	const uintptr_t address = peek(tracer, PTRACE_PEEKDATA, stack);

	if (!is_own_code(address))
		fail_now("the traced child left for %#lx with no way back", tracer->pc);
	return address;
}

void tracer_begin(struct tracer *tracer, struct child *child, void (*function)(void))
{
	*tracer = (struct tracer){.child = child, .pc = UINTPTR_MAX};
	require_equal(await_stop(tracer), SIGSTOP);
	trace(tracer, PTRACE_SETOPTIONS, 0, PTRACE_O_TRACESYSGOOD);
	require(tracer_run_to(tracer, (uintptr_t)function, 1));
	tracer->end = return_address(tracer);
	trace(tracer, PTRACE_POKEUSER, USER_OFFSET(u_debugreg[1]), tracer->end);
}

/* The length of the next instruction if it is to be run and not stepped, else 0. */
static size_t unsteppable_length(const struct tracer *tracer)
{
	/* A system call, and the string moves and stores, which trap after every repetition. */
	static const char *const codes[] = {"\x0f\x05", "\xf3\xa4",     "\xf3\xa5",    "\xf3\xaa",
					    "\xf3\xab", "\xf3\x48\xa5", "\xf3\x48\xab"};
	const uintptr_t code = peek(tracer, PTRACE_PEEKTEXT, tracer->pc);

	for (size_t i = 0; i < COUNT_OF(codes); i++)
		if (memcmp(&code, codes[i], strlen(codes[i])) == 0)
			return strlen(codes[i]);
	return 0;
}

bool tracer_step(struct tracer *tracer)
{
	const size_t length = unsteppable_length(tracer);

	tracer->made_call = false;
	if (length > 0)
		return tracer_run_to(tracer, tracer->pc + length, 1);
	resume(tracer, PTRACE_SINGLESTEP);
	if (!is_own_code(tracer->pc))
		return tracer_run_to(tracer, return_address(tracer), 1);
	return tracer->pc != tracer->end;
}

void tracer_leave_stopped(struct tracer *tracer)
{
	/* It replaces the trap's signal, so it is taken before any further instruction. */
	trace(tracer, PTRACE_DETACH, 0, SIGSTOP);
	const int status = child_wait(tracer->child, WUNTRACED);
	require(WIFSTOPPED(status) && WSTOPSIG(status) == SIGSTOP);
}
