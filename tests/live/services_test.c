/* Runs the manual's commands on Debian's own nginx and PostgreSQL. */
#include "base/range.h"
#include "tests/support/live.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define HERE "tests/live/services/"
#define ROUNDS 8
#define FAST_PER_ROUND 10
#define CLIENTS 8
#define REQUESTS_PER_CLIENT 50
#define SLOW_EVERY 10
#define SLOW_NS (150 * NS_PER_MS)
#define SLOW_QUERY "select pg_sleep(0.15);"

static struct job *start_manual_command(const char *page, const char *word, GPid pid,
					const char *folder)
{
	struct job *job = job_start(HERE "manual-command " CPFTRACE
					 " %s %s %d -o %s/trace.dat --json --report-file %s/report",
				    page, word, pid, folder, folder);

	job_await(job, "cpftrace: recording");
	return job;
}

static json_t *finish(struct job *recorder, const char *folder)
{
	kill(recorder->pid, SIGINT);
	if (job_finish(recorder))
		fail_msg("the recorder failed:\n%s", recorder->said->str);
	return shell_json("cat %s/report", folder);
}

static void stop_server(struct job *server, int signal)
{
	kill(server->pid, signal);
	assert_int_equal(job_finish(server), 0);
}

static long port_of(struct job *upstream)
{
	return strtol(job_await(upstream, "port ") + strlen("port "), NULL, 10);
}

/* A master and one worker, as Debian runs it on one CPU. */
static struct job *start_nginx(const char *folder, long fast_port, long slow_port)
{
	g_autofree char *path = g_build_filename(folder, "nginx.conf", NULL);
	g_autofree char *text = g_strdup_printf(
		"daemon off; pid pid; error_log stderr notice; events {}\n"
		"http { access_log off; client_body_temp_path body; proxy_temp_path proxy;\n"
		"fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;\n"
		"server { listen unix:%s/socket;\n"
		"location /fast { proxy_pass http://127.0.0.1:%ld; }\n"
		"location /slow { proxy_pass http://127.0.0.1:%ld; } } }\n",
		folder, fast_port, slow_port);

	assert_true(g_file_set_contents(path, text, -1, NULL));

	struct job *nginx = job_start("setpriv --pdeathsig TERM " BUILD_DIR
				      "/tests/live/probes/nginx -e stderr -p %s -c %s",
				      folder, path);

	job_await(nginx, "start worker process ");
	return nginx;
}

static int request(const char *folder, const char *path)
{
	struct sockaddr_un address = { AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	g_snprintf(address.sun_path, sizeof(address.sun_path), "%s/socket", folder);
	assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof(address)), 0);
	assert_true(dprintf(fd, "GET %s HTTP/1.0\r\n\r\n", path) > 0);
	return fd;
}

static void await_reply(int fd)
{
	char reply[1024] = { 0 };

	assert_true(recv(fd, reply, sizeof(reply) - 1, MSG_WAITALL) > 0);
	assert_contains(reply, "200 OK");
	close(fd);
}

struct client {
	const char *folder;
	int number;
};

/* Asks without a pause, so that slow and fast requests of the clients begin and end together. */
static void *run_client(void *context)
{
	const struct client *client = context;

	for (int i = 0; i < REQUESTS_PER_CLIENT; i++) {
		bool is_slow = (i + client->number) % SLOW_EVERY == 0;

		await_reply(request(client->folder, is_slow ? "/slow" : "/fast"));
	}
	return NULL;
}

/* How many intervals spent most of SLOW_NS suspended for the tasks of a name. */
static int count_waiting_for(json_t *intervals, const char *name)
{
	json_t *interval, *cause;
	size_t i, k;
	int count = 0;

	json_array_foreach(intervals, i, interval)
		json_array_foreach(json_at(interval, "causes"), k, cause)
			count += !g_strcmp0(json_string_value(json_object_get(cause, "object")),
					    name) &&
				 number_at(cause, "ns") > (int64_t)SLOW_NS / 4 * 3;
	return count;
}

/* Each request awaits its upstream alone: no client, and not the other upstream. */
static void assert_no_other_is_awaited(json_t *intervals)
{
	json_t *interval, *cause;
	size_t i, k;

	json_array_foreach(intervals, i, interval)
		json_array_foreach(json_at(interval, "causes"), k, cause) {
			const char *name = json_string_value(json_object_get(cause, "object"));
			bool is_slow =
				number_at(interval, "end_ns") - number_at(interval, "start_ns") >=
				(int64_t)SLOW_NS;

			assert_int_not_equal(g_strcmp0(name, "client"), 0);
			assert_true(is_slow || g_strcmp0(name, "billing"));
		}
}

/* A slow request whose reply the trace cannot tell from another's has no known upstream. */
static void nginx_s_slow_requests_are_put_down_to_their_upstream(G_GNUC_UNUSED void **state)
{
	need_tracing();

	const char *folder = scratch_folder();
	g_autoptr(job) fast = job_start("python3 " HERE "upstream.py catalog 0");
	g_autoptr(job) slow = job_start("python3 " HERE "upstream.py billing 0.15");
	g_autoptr(job) nginx = start_nginx(folder, port_of(fast), port_of(slow));
	g_autoptr(job) recorder =
		start_manual_command("docs/probes.md", "ngx_http", nginx->pid, folder);
	struct client clients[CLIENTS];
	GThread *threads[CLIENTS];

	for (int i = 0; i < CLIENTS; i++) {
		clients[i] = (struct client){ folder, i };
		threads[i] = g_thread_new("client", run_client, &clients[i]);
	}
	for (int i = 0; i < CLIENTS; i++)
		g_thread_join(threads[i]);

	g_autoptr(json_t) report = finish(recorder, folder);
	g_autoptr(json_t) all =
		shell_json(CPFTRACE " report --json --intervals all %s/trace.dat", folder);
	const char *verdict = text_at(report, "groups.0.verdict");
	int slow_count = CLIENTS * REQUESTS_PER_CLIENT / SLOW_EVERY;
	int named = count_waiting_for(json_at(all, "groups.0.intervals"), "billing");

	stop_server(nginx, SIGTERM);
	print_message("# %d of %d are named. %s\n", named, slow_count, verdict);
	assert_int_equal(number_at(report, "groups.0.count"), CLIENTS * REQUESTS_PER_CLIENT);
	assert_in_range(named, slow_count / 3, slow_count);
	assert_int_equal(count_waiting_for(json_at(all, "groups.0.intervals"), "catalog"), 0);
	assert_no_other_is_awaited(json_at(all, "groups.0.intervals"));
	assert_contains(verdict, "billing");
}

static void postgresql_s_slow_queries_are_grouped_by_their_text(G_GNUC_UNUSED void **state)
{
	need_tracing();

	/* A guest has no PostgreSQL. */
	if (!g_file_test("/usr/lib/postgresql", G_FILE_TEST_IS_DIR))
		skip();

	const char *folder = scratch_folder();
	g_autoptr(job) server = job_start(
		HERE "postgres-server " BUILD_DIR "/tests/live/waits/postgres %s", folder);

	job_await(server, "ready to accept connections");

	g_autoptr(job) recorder =
		start_manual_command("docs/labels.md", "query__start", server->pid, folder);
	g_autoptr(outcome) client = shell("for i in $(seq %d); do yes 'select 1;' | head -%d; echo "
					  "'select now();'; echo '" SLOW_QUERY "'; "
					  "done | psql -Xq -h %s -U test postgres",
					  ROUNDS, FAST_PER_ROUND, folder);
	g_autoptr(json_t) report = finish(recorder, folder);
	g_autoptr(json_t) whole = shell_json(CPFTRACE " report --json %s/trace.dat", folder);

	stop_server(server, SIGINT);
	print_message("# %s\n# %s\n", text_at(report, "groups.0.verdict"),
		      text_at(whole, "groups.0.verdict"));
	assert_status(client, 0);
	assert_int_equal(json_array_size(json_at(report, "groups")), 3);
	assert_int_equal(number_at(report, "lead"), 0);
	assert_string_equal(text_at(report, "groups.0.labels.query"), SLOW_QUERY);
	assert_int_equal(number_at(report, "groups.0.count"), ROUNDS);
	assert_true(number_at(report, "groups.0.wall_ns.min") >= (int64_t)SLOW_NS);
	assert_int_equal(number_at(whole, "groups.0.count"), ROUNDS * (FAST_PER_ROUND + 2));
	assert_contains(text_at(whole, "groups.0.verdict"), "query=\"" SLOW_QUERY "\"");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nginx_s_slow_requests_are_put_down_to_their_upstream),
		cmocka_unit_test(postgresql_s_slow_queries_are_grouped_by_their_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
