/* usage: subject STEP... Runs the steps that `steps` lists, in order. Most pass SPANS spans. */
#include <cpftrace.h>
#include <dlfcn.h>
#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SPANS 100
#define CROWD (CPF_RINGS_ + 44)

static char **rest; /* the steps after the current one */

static void spans(const char *name, int count)
{
	for (int i = 0; i < count; i++) {
		cpf_begin(name);
		cpf_end();
	}
}

static void work(void)
{
	spans("work", SPANS);
}

static long now_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

static pthread_t start(void *(*run)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, NULL))
		errx(1, "cannot start a thread");
	return thread;
}

static struct cpf_thread_ *find_ring(void)
{
	for (int i = 0; cpf_channel_.kept && i < CPF_RINGS_; i++) {
		struct cpf_thread_ *thread = &cpf_channel_.kept->threads[i];

		if (thread->pid == getpid() && thread->tid == gettid())
			return thread;
	}
	return NULL;
}

static struct cpf_thread_ *own_ring(void)
{
	struct cpf_thread_ *thread = find_ring();

	if (!thread)
		errx(1, "the thread has no ring");
	return thread;
}

static void has_ring(void)
{
	own_ring();
}

static void lock_memory(void)
{
	if (mlockall(MCL_FUTURE))
		err(1, "mlockall");
}

/* The last page, which a few spans do not reach, has no memory. */
static void has_sparse_ring(void)
{
	size_t page_bytes = sysconf(_SC_PAGESIZE);
	char *end = own_ring()->halves + 2 * cpf_channel_.kept->setup->half_bytes;
	unsigned char resident;

	if (mincore(end - page_bytes, page_bytes, &resident) || resident & 1)
		errx(1, "the whole ring is in memory");
}

static void has_no_syscalls(void)
{
	if (own_ring()->vforks != cpf_vforks_() || cpf_channel_.kept->has_vfork)
		errx(1, "each checkpoint asks for the pid");
}

static void has_no_ring(void)
{
	if (find_ring())
		errx(1, "the thread has a ring");
}

static void million(void)
{
	long start_ns = now_ns();

	for (long i = 0; i < 250000; i++) {
		while (now_ns() < start_ns + 2000 * i)
			continue;
		spans("work", 1);
	}
}

static void requests(void)
{
	for (int id = 0; id < SPANS; id++) {
		cpf_request_begin("get", id);
		cpf_label("route", id % 4 ? "/cart" : "/home");
		cpf_request_queue(id);
		cpf_request_enter(id);
		cpf_checkpoint("parsed");
		cpf_request_leave(id);
		cpf_request_end("get", id);
	}
}

/* Both processes work at once, and the child goes on. */
static void split(pid_t child)
{
	int status;

	work();
	if (child && (waitpid(child, &status, 0) < 0 || status))
		errx(1, "the child failed");
	if (child)
		exit(0);
}

static void forks(void)
{
	split(fork());
}

static void forks_without_libc(void)
{
	split((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
}

static void execs(void)
{
	execv("/proc/self/exe", rest - 1);
	err(1, "exec");
}

#ifdef BY_POINTER
static pid_t (*volatile spawn)(void) = vfork;
#define SPAWN spawn
#else
#define SPAWN vfork
#endif

#ifdef WITH_VFORK
/* Its own build, since any mention of vfork changes how a program's checkpoints go. */
static void vforks(void)
{
	/* NOLINTBEGIN(clang-analyzer-*vfork,clang-analyzer-unix.Vfork): this is what is tested */
	if (!SPAWN()) {
		spans("child", SPANS);
		_exit(0);
	}
	/* NOLINTEND(clang-analyzer-*vfork,clang-analyzer-unix.Vfork) */
}

void span_in_library(void);
void vfork_in_library(void);

void span_in_library(void)
{
	spans("work", 1);
}

void vfork_in_library(void)
{
	work();
	vforks();
}
#endif

/* Waits until the recorder has ended the turn of the thread's last checkpoint. */
static void await_turn_end(void)
{
	const struct cpf_thread_ *thread = own_ring();

	while (__atomic_load_n(&thread->ring->turn, __ATOMIC_RELAXED) == thread->turn)
		usleep(1000);
}

/* A thread stops asking for its pid at the second turn of its ring after a vfork. */
static void two_turns(void)
{
	for (int i = 0; i < 2; i++) {
		await_turn_end();
		spans("turn", 1);
	}
}

#ifndef WITHOUT_DLOPEN
/* Loads a library that is built from this file, calls one of its functions, and unloads it. */
static void call_once(const char *path, const char *name)
{
	void *library = dlopen(path, RTLD_LAZY);
	void (*function)(void) = library ? dlsym(library, name) : NULL;

	if (!function)
		errx(1, "%s", dlerror());
	function();
	dlclose(library);
}

/* The next word is the library, here and in reloads(). */
static void library_vforks(void)
{
	call_once(*rest++, "vfork_in_library");
}

static int count_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	int count = 0;

	for (int byte; (byte = getc(maps)) != EOF;)
		count += byte == '\n';
	fclose(maps);
	return count;
}

static void reloads(void)
{
	const char *path = *rest++;

	call_once(path, "span_in_library");

	int before = count_mappings();

	for (int i = 1; i < CROWD; i++)
		call_once(path, "span_in_library");
	if (count_mappings() != before)
		errx(1, "%d mappings have become %d", before, count_mappings());
}
#endif

/* For a tracer, which steps through the second checkpoint. Each has the next number as its id. */
static void stops(void)
{
	for (cpf_u64_ id = 0;;) {
		cpf_request_enter(id++);
		raise(SIGSTOP);
		cpf_request_enter(id++);
		raise(SIGWINCH);
	}
}

static void crash(void)
{
	raise(SIGKILL);
}

static void *one_span(void *unused)
{
	spans("work", 1);
	return unused;
}

/* Ends by waiting for a ring to be free again. */
static void churn(void)
{
	for (int i = 0; i < 30 * SPANS; i++)
		pthread_join(start(one_span), NULL);
	for (int tries = 0; tries < 2000 && !find_ring(); tries++) {
		usleep(5000);
		cpf_label("waits", "for a ring");
	}
}

static pthread_barrier_t barrier;

static void *work_in_crowd(void *unused)
{
	work();
	pthread_barrier_wait(&barrier);
	return unused;
}

static void crowd(void)
{
	pthread_t threads[CROWD];

	pthread_barrier_init(&barrier, NULL, CROWD);
	for (int i = 0; i < CROWD; i++)
		threads[i] = start(work_in_crowd);
	for (int i = 0; i < CROWD; i++)
		pthread_join(threads[i], NULL);
}

static atomic_int signals, finished;

static void on_alarm(int number)
{
	if (number == SIGALRM && signals < SPANS && ++signals)
		spans("handler", 1);

	/* In an emulator a signal takes longer than the period, so only the handler gets to run. */
	if (signals == SPANS)
		ualarm(0, 0);
}

/* Prints how many spans it passed outside the handler. */
static void handlers(void)
{
	int count = 0;

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL);
	ualarm(100, 100);
	for (; signals < SPANS && count < 50000; count++)
		spans("work", 1);
	while (signals < SPANS)
		usleep(1000);
	printf("%d\n", count);
}

#define FORKS 20

static volatile sig_atomic_t is_child, interrupted;

/* The child goes on with the checkpoint once its parent has passed more. */
static void fork_in_checkpoint(int signal)
{
	(void)signal;
	if (!own_ring()->busy || interrupted == FORKS)
		return;
	interrupted++;
	is_child = !fork();
	if (is_child)
		nanosleep(&(struct timespec){ 0, 1000000 }, NULL);
}

static void handler_forks(void)
{
	int count = 0;

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = fork_in_checkpoint }, NULL);
	spans("first", 1);
	ualarm(300, 300);
	for (; interrupted < FORKS && count < 200000; count++) {
		cpf_checkpoint("pass");
		if (is_child) {
			spans("child", 1);
			_exit(0);
		}
	}
	ualarm(0, 0);
	while (wait(NULL) > 0)
		continue;
	printf("%d\n", interrupted);
}

static void *be_moved(void *unused)
{
	for (int i = 0; i < 200; i++) {
		spans("work", SPANS);
		if (i % 4 == 0)
			usleep(20);
	}
	finished++;
	pthread_barrier_wait(&barrier);
	return unused;
}

static void migrate(void)
{
	pthread_t threads[3];
	cpu_set_t allowed, one;

	pthread_barrier_init(&barrier, NULL, 4);
	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (int i = 0; i < 3; i++)
		threads[i] = start(be_moved);
	for (int turn = 0, cpu = 0; finished < 3; turn++) {
		do
			cpu = (cpu + 1) % CPU_SETSIZE;
		while (!CPU_ISSET(cpu, &allowed));
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		pthread_setaffinity_np(threads[turn % 3], sizeof(one), &one);
		usleep(20);
	}
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
}

/* Prints the clock before and after a checkpoint. */
static void stamp(void)
{
	long before_ns = now_ns();

	cpf_checkpoint("stamp");
	printf("%ld %ld\n", before_ns, now_ns());
}

static void slow(void)
{
	cpf_begin("work");
	usleep(150000);
	cpf_end();
}

/* Says so, and waits for a line. */
static void await(void)
{
	puts("waiting");
	fflush(stdout);
	while (getchar() > '\n')
		continue;
}

static void await_visit(void)
{
	cpf_u64_ *turn = &own_ring()->ring->turn, seen = __atomic_load_n(turn, __ATOMIC_RELAXED);

	while (__atomic_load_n(turn, __ATOMIC_RELAXED) == seen)
		usleep(1000);
}

static void *bystand(void *unused)
{
	spans("bystander", SPANS);
	return unused;
}

static void bystander(void)
{
	pthread_join(start(bystand), NULL);
}

/* With the recorder stopped, the ring fills: it loses the end of one span and the begin of another.
 */
static void flood(void)
{
	cpf_begin("across");
	spans("flood", 100000);
	cpf_end();
	cpf_begin("across");
}

static void end_flood(void)
{
	await_turn_end();
	cpf_end();
}

static void fill(void *bytes, size_t size, unsigned int seed)
{
	for (size_t i = 0; i < size; i++)
		((unsigned char *)bytes)[i] = rand_r(&seed) >> 7;
}

/* The recorder may come between a span and the damage, so each of these tries several times. */
static void scribble_entries(void)
{
	for (int i = 0; i < 20; i++) {
		spans("scribbled", SPANS);
		fill(own_ring()->halves + i, 1000, i);
		fill(own_ring()->halves + cpf_channel_.kept->setup->half_bytes + i, 1000, i);
		await_visit();
	}
}

static void scribble_head(void)
{
	for (int i = 0; i < 20; i++) {
		spans("scribbled", SPANS);
		fill(own_ring()->head, 1 + i % sizeof(cpf_u64_), i);
		spans("scribbled", i % 2 ? SPANS : 0);
		await_visit();
	}
}

static void scribble_turn(void)
{
	for (int i = 0; i < 20; i++) {
		spans("scribbled", SPANS);
		fill(&own_ring()->ring->turn, 1 + i % sizeof(cpf_u64_), i);
		spans("scribbled", SPANS);
		await_visit();
	}
}

static void scribble_table(void)
{
	for (int i = 0; i < 20; i++) {
		spans("scribbled", SPANS);
		fill(cpf_channel_.shared->rings, sizeof(cpf_channel_.shared->rings), i);
		spans("scribbled", SPANS);
		usleep(5000);
	}
}

static void *bystand_apart(void *other)
{
	bystand(NULL);
	if (find_ring() == other)
		errx(1, "two threads have one ring");
	return NULL;
}

/* The ring seems free while its thread lives. */
static void scribble_owner(void)
{
	struct cpf_thread_ *own = own_ring();
	pthread_t thread;

	own->ring->tid = 0;
	if (pthread_create(&thread, NULL, bystand_apart, own) || pthread_join(thread, NULL))
		errx(1, "cannot run a thread");
	has_ring();
}

/* Stands for a dead thread that had this tid, and whose stack is gone. */
static void inherit_tid(void)
{
	struct cpf_thread_ *dead = own_ring();

	dead->self = 0;
	dead->cpu = NULL;
}

static void truncates(void)
{
	if (!ftruncate(CPF_SHARED_FD_, 0) || errno != EPERM)
		errx(1, "the shared file is not sealed");
}

static void closes(void)
{
	closefrom(3);
}

static const struct {
	const char *name;
	void (*run)(void);
} steps[] = {
	{ "work", work },
	{ "has-ring", has_ring },
	{ "lock", lock_memory },
	{ "has-sparse-ring", has_sparse_ring },
	{ "has-no-syscalls", has_no_syscalls },
	{ "has-no-ring", has_no_ring },
	{ "million", million },
	{ "requests", requests },
	{ "fork", forks },
	{ "raw-fork", forks_without_libc },
	{ "exec", execs },
#ifdef WITH_VFORK
	{ "vfork", vforks },
#endif
	{ "two-turns", two_turns },
#ifndef WITHOUT_DLOPEN
	{ "library-vfork", library_vforks },
	{ "reload", reloads },
#endif
	{ "stops", stops },
	{ "crash", crash },
	{ "churn", churn },
	{ "crowd", crowd },
	{ "handlers", handlers },
	{ "handler-forks", handler_forks },
	{ "migrate", migrate },
	{ "stamp", stamp },
	{ "slow", slow },
	{ "await", await },
	{ "bystander", bystander },
	{ "flood", flood },
	{ "end-flood", end_flood },
	{ "scribble-entries", scribble_entries },
	{ "scribble-head", scribble_head },
	{ "scribble-turn", scribble_turn },
	{ "scribble-table", scribble_table },
	{ "scribble-owner", scribble_owner },
	{ "inherit-tid", inherit_tid },
	{ "truncate", truncates },
	{ "close", closes },
};

int main(int argc, char **argv)
{
	for (rest = argv + 1; rest < argv + argc;) {
		size_t i = 0;

		while (strcmp(steps[i].name, *rest) != 0)
			if (++i == sizeof(steps) / sizeof(*steps))
				errx(2, "no step %s", *rest);
		rest++;
		steps[i].run();
	}
	return 0;
}
