/* All that threads may share, used by several at once. `make races` runs this under ThreadSanitizer. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "files.h"
#include "nacre_host.h"
#include "rogue.h"

enum { THREADS = 4, ROUNDS = 12 };

typedef struct {
    void (*run)(void *shared, int index);
    void *shared;
    int index;
    pthread_t id;
} worker;

static void *work(void *argument) {
    worker *self = argument;
    self->run(self->shared, self->index);
    return NULL;
}

static void start(worker *self) { CHECK_INT(pthread_create(&self->id, NULL, work, self), 0); }
static void join(worker *self) { CHECK_INT(pthread_join(self->id, NULL), 0); }

static void together(void (*run)(void *shared, int index), void *shared) {
    worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (worker){run, shared, i};
        start(&workers[i]);
    }
    for (int i = 0; i < THREADS; i++) join(&workers[i]);
}

static void add_tool(nacre_sandbox *sandbox, const char *name, nacre_tool_fn handler, void *user) {
    nacre_tool tool = {sizeof tool, nacre_cstr(name), .handler = handler, .user = user,
                       .input_schema =
                           NC_LIT("{\"properties\": {\"s\": {\"pattern\": \"^a+$\", \"default\": \"a\"}}}")};
    CHECK_OK(nacre_sandbox_add_tool(sandbox, &tool, &check_error));
}

static void count_call(nacre_call *call, void *count) {
    ++*(atomic_int *)count;
    nacre_call_return(call, NC_LIT("\"a secret\""));
}

static void use_own_sandboxes(void *unused, int index) {
    (void)unused;
    char code[128], want[32];
    (void)snprintf(code, sizeof code, "`${globalThis.mine} ${mine = %d} ${'x'.repeat(1e6).length}`", index);
    (void)snprintf(want, sizeof want, "undefined %d 1000000", index);
    for (int round = 0; round < ROUNDS; round++) {
        nacre_sandbox *sandbox = new_sandbox(NULL);
        CHECK_SHOWS(run_js(sandbox, code), want);
        CHECK_SHOWS(run_sh(sandbox, "echo ${x-unset} $(ls /usr/bin | head -3 | wc -l); x=1"), "unset 3");
        CHECK_INT(rogue_exit_code("load_past_end"), 139);
        nacre_sandbox_free(sandbox);
    }
}

TEST(separate_sandboxes_share_only_the_pool) { together(use_own_sandboxes, NULL); }

static bool count_event(nacre_str event, void *count) {
    (void)event;
    return ++*(atomic_int *)count > 0;
}

static void spend(void *forks, int index) {
    nacre_sandbox *sandbox = ((nacre_sandbox **)forks)[index];
    for (int round = 0; round < ROUNDS; round++) {
        nacre_sandbox *next;
        nacre_bytes bytes;
        nacre_child_options all = {sizeof all, NC_LIT("{\"grants\": [{\"tool\": \"**\"}]}")};
        CHECK_OK(round % 4 == 3 ? nacre_sandbox_child(&next, sandbox, &all, &check_error)
                                : nacre_sandbox_fork(&next, sandbox, &check_error));
        CHECK_OK(nacre_sandbox_save(&bytes, sandbox, NC_LIT(""), &check_error));
        nacre_bytes_free(&bytes);
        CHECK_OK(nacre_sandbox_describe(&bytes, sandbox, &check_error));
        nacre_bytes_free(&bytes);
        nacre_sandbox_free(sandbox);
        sandbox = next;
        CHECK_SHOWS(run_js(sandbox, "for (let i = 0; i < 5; i++) await pay({n: 2}).catch(() => {}); await mark();"
                                    "fs.appendFileSync('big', 'x'); fs.appendFileSync('/over/a', 'x');"
                                    "fs.readFileSync('/tools/pay.d.ts'); await send().catch((e) => e.code)"),
                    "denied");
    }
    CHECK_SHOWS(run_sh(sandbox, "wc -c < big; cat /over/a"), "300012\naxxxxxxxxxxxx");
    nacre_sandbox_free(sandbox);
}

TEST(forks_share_budgets_marks_and_unchanged_files) {
    char top[256];
    atomic_int paid = 0, others = 0, events = 0;
    nacre_sandbox *forks[THREADS],
        *origin = new_sandbox(
            "{\"grants\": [{\"tool\": \"pay\", \"max_total\": {\"n\": 200}, \"rate\": \"999/1h\"}, {\"tool\": "
            "\"mark\"},"
            " {\"tool\": \"send\"}], \"guards\": [{\"tool\": \"send\", \"after\": \"mark\", \"then\": \"deny\"}]}");
    add_tool(origin, "pay", count_call, &paid);
    add_tool(origin, "mark", count_call, &others);
    add_tool(origin, "send", count_call, &others);
    scratch_make(top);
    scratch_put(top, "a", "a");
    nacre_audit_options audit = {sizeof audit, count_event, .user = &events, .capture_content = true};
    CHECK_OK(nacre_sandbox_audit(origin, &audit, &check_error));
    CHECK_OK(nacre_sandbox_scrub(origin, NC_LIT("a secret"), &check_error));
    CHECK_OK(nacre_sandbox_mount(origin, nacre_cstr(top), NC_LIT("/over"), NACRE_MOUNT_OVERLAY, &check_error));
    CHECK_SHOWS(run_js(origin, "fs.writeFileSync('big', 'b'.repeat(3e5)); 'done'"), "done");
    for (int i = 0; i < THREADS; i++) CHECK_OK(nacre_sandbox_fork(&forks[i], origin, &check_error));
    nacre_sandbox_free(origin);
    together(spend, (void *)forks);
    CHECK_INT(paid, 100);
    CHECK_INT(others, THREADS * ROUNDS);
    CHECK(events > THREADS * ROUNDS * 7);
    scratch_remove(top);
}

typedef struct {
    pthread_mutex_t lock;
    nacre_sandbox *sandbox;
    nacre_result *result;
    int last, moves;
} relay;

static void take_turns(void *shared, int index) {
    relay *run = shared;
    for (bool is_done = false; !is_done; sched_yield()) {
        pthread_mutex_lock(&run->lock);
        if (!run->result && run->last != index) {
            const nacre_event *event;
            CHECK_OK(nacre_run_next(&event, run->sandbox, 20000, &check_error));
            if (event->type == NACRE_EVENT_CALL) nacre_call_return(event->call, NC_LIT("2"));
            if (event->type == NACRE_EVENT_DONE) run->result = event->result;
            run->last = index;
            run->moves++;
        }
        is_done = run->result;
        pthread_mutex_unlock(&run->lock);
    }
}

TEST(a_run_moves_between_threads_at_every_event) {
    relay run = {PTHREAD_MUTEX_INITIALIZER, new_sandbox("{\"grants\": [{\"tool\": \"two\"}]}")};
    add_tool(run.sandbox, "two", NULL, NULL);
    nacre_run_options options = {sizeof options, NACRE_JS,
                                 NC_LIT("const f = (n) => n < 2 ? n : f(n - 1) + f(n - 2); let sum = f(20);"
                                        "for (let i = 0; i < 30; i++) sum += await two();"
                                        "sum + ' ' + (await shell('seq 9999 | sort -r | tail -1')).stdout")};
    CHECK_OK(nacre_run_start(run.sandbox, &options, &check_error));
    together(take_turns, &run);
    CHECK(run.moves > 30);
    CHECK_SHOWS(run.result, "6825 1");
    nacre_sandbox_free(run.sandbox);
}

typedef struct {
    nacre_sandbox *sandbox;
    atomic_bool is_over;
    worker workers[64];
    int count;
} crowd;

static void keep_cancelling(void *shared, int pause) {
    for (crowd *self = shared; !self->is_over; usleep((useconds_t)pause)) nacre_sandbox_cancel(self->sandbox);
}

static nacre_status write_file(nacre_sandbox *sandbox, void *unused, nacre_error *err) {
    (void)unused;
    return nacre_file_write(sandbox, NC_LIT("visited"), NC_LIT("yes"), err);
}

static void answer_late(void *call, int index) {
    usleep((useconds_t)index * 97 % 1500);
    nacre_status checked = nacre_call_recheck(call, NC_LIT("{\"s\": \"b\"}"), NULL);
    nacre_status visited = nacre_call_visit(call, write_file, NULL, NULL);
    CHECK(checked != NACRE_OK && (visited == NACRE_OK || nacre_call_cancelled(call)));
    nacre_call_return(call, nacre_call_args(call));
}

static void approve_late(void *approval, int index) {
    usleep((useconds_t)index * 97 % 1500);
    nacre_decision decision = {sizeof decision, NACRE_APPROVE, index % 5 ? NACRE_ONCE : NACRE_THIS_RUN};
    CHECK_OK(nacre_approval_answer(approval, &decision, &check_error));
}

static void hand_over(crowd *self, void (*run)(void *, int), void *what) {
    CHECK(self->count < (int)NC_COUNT(self->workers));
    self->workers[self->count] = (worker){run, what, self->count};
    start(&self->workers[self->count++]);
}

static void on_call(nacre_call *call, void *self) { hand_over(self, answer_late, call); }
static void on_approval(nacre_approval *approval, void *self) { hand_over(self, approve_late, approval); }

TEST(answers_race_with_cancels_time_limits_and_the_sandboxs_end) {
    static const char *const scripts[] = {
        "for (let i = 0; i < 8; i++) await Promise.allSettled([t(), ask()]); for (;;);",
        "for i in 1 2 3 4; do tool t & tool ask; done; yes | cat > /dev/null"};
    for (int round = 0; round < 4 * ROUNDS; round++) {
        crowd self = {
            new_sandbox("{\"grants\": [{\"tool\": \"*\"}], \"guards\": [{\"tool\": \"ask\", \"then\": \"ask\"}],"
                        " \"limits\": {\"tool_ms\": 1}}")};
        add_tool(self.sandbox, "t", on_call, &self);
        add_tool(self.sandbox, "ask", on_call, &self);
        CHECK_OK(nacre_sandbox_scrub(self.sandbox, NC_LIT("a secret"), &check_error));
        worker canceller = {keep_cancelling, &self, 300 * (round + 1)};
        start(&canceller);
        nacre_run_options options = {sizeof options, round % 2, nacre_cstr(scripts[round % 2]), .user = &self,
                                     .on_approval = on_approval};
        nacre_result *result;
        CHECK_OK(nacre_run(&result, self.sandbox, &options, &check_error));
        CHECK_INT(nacre_result_status(result), NACRE_RUN_CANCELLED);
        self.is_over = true;
        join(&canceller);
        nacre_result_free(result);
        nacre_sandbox_free(self.sandbox);
        while (self.count) join(&self.workers[--self.count]);
    }
}

typedef struct {
    nacre_host *host;
    nacre_audit_file *file;
} hosted;

static void call_programs(void *shared, int index) {
    hosted *self = shared;
    nacre_sandbox *sandbox;
    nacre_audit_options audit = {sizeof audit, nacre_audit_file_write, .user = self->file};
    CHECK_OK(nacre_host_sandbox_new(&sandbox, self->host, &check_error));
    CHECK_OK(nacre_sandbox_audit(sandbox, &audit, &check_error));
    CHECK_SHOWS(run_js(sandbox, "(await Promise.all([1, 2, 3, 4].map((n) => echo({n})))).map((r) => r.n).join()"),
                "1,2,3,4");
    CHECK_OK(nacre_sandbox_set_limit(sandbox, NC_LIT("wall_ms"), 5 + 10 * index, &check_error));
    CHECK_SHOWS(run_js(sandbox, "await Promise.all([slow(), slow(), echo()])"), "wall_ms");
    nacre_sandbox_free(sandbox);
}

TEST(sandboxes_share_a_host_and_an_audit_file) {
    char top[256], path[300];
    hosted self;
    nacre_bytes summary;
    nacre_host_options options = {
        sizeof options,
        .config =
            NC_LIT("{\"tools\": {\"echo\": {\"command\": [\"cat\"]}, \"slow\": {\"command\": [\"sleep\", \"60\"]}},"
                   " \"grants\": [{\"tool\": \"echo\"}, {\"tool\": \"slow\"}]}")};
    scratch_make(top);
    (void)snprintf(path, sizeof path, "%s/audit", top);
    CHECK_OK(nacre_host_new(&self.host, &options, &check_error));
    CHECK_OK(nacre_audit_file_open(&self.file, nacre_cstr(path), &check_error));
    together(call_programs, &self);
    nacre_host_free(self.host);
    nacre_audit_file_close(self.file);
    CHECK_OK(nacre_audit_file_verify(&summary, nacre_cstr(path), &check_error));
    nacre_bytes_free(&summary);
    scratch_remove(top);
}

static void read_stored(void *forks, int index) {
    nacre_sandbox *sandbox = ((nacre_sandbox **)forks)[index];
    CHECK_SHOWS(run_sh(sandbox, "cat f* | wc -l; echo >> f1"), "210");
    nacre_sandbox_free(sandbox);
}

TEST(forks_fetch_a_workspaces_files_at_once) {
    char top[256];
    nacre_sandbox *forks[THREADS];
    scratch_make(top);
    for (int is_reader = 0; is_reader < 2; is_reader++) {
        nacre_sandbox *sandbox = new_sandbox(NULL);
        nacre_workspace *workspace;
        CHECK_OK(nacre_workspace_open(&workspace, sandbox, nacre_cstr(top), NC_LIT("{\"lease\": true}"), &check_error));
        if (!is_reader) CHECK_SHOWS(run_sh(sandbox, "for i in {1..20}; do seq $i > f$i; done; echo made"), "made");
        CHECK_OK(nacre_workspace_commit(NULL, workspace, NC_LIT(""), &check_error));
        for (int i = 0; is_reader && i < THREADS; i++) CHECK_OK(nacre_sandbox_fork(&forks[i], sandbox, &check_error));
        nacre_workspace_close(workspace);
        nacre_sandbox_free(sandbox);
    }
    together(read_stored, (void *)forks);
    scratch_remove(top);
}
