/* Many mixed runs in one process, whose memory, descriptors and mappings must stay flat. `make soak` does a million. */
#include <dirent.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "files.h"
#include "sandbox/sandbox.h"

#define POLICY                                                                                                        \
    "{\"grants\": [{\"tool\": \"*\"}], \"guards\": [{\"tool\": \"pay\", \"then\": \"ask\"}], \"limits\": {\"steps\":" \
    " 400000, \"memory_mb\": 12, \"files_mb\": 1, \"processes\": 6, \"tool_calls\": 20, \"output_bytes\": 4096}}"

enum { SANDBOXES = 12, PARTS = 10, USUAL_RUNS = 3000, HEAP_SLACK = 16 << 10, RESIDENT_SLACK = 4 << 20 };

typedef struct {
    uint32_t weight;
    nacre_language language;
    const char *code, *want;
    nacre_run_status status;
} script;

static const script benign[] = {
    {250, NACRE_JS, "var rows = [3, 1, 2].map((n) => ({n})); JSON.stringify(rows)", "[{\"n\":3}"},
    {150, NACRE_JS, "(await Promise.all([echo({a: 'a secret'}), echo({})]))[0].a", "[secret]"},
    {30, NACRE_JS, "await pay({}); await tools.none({}).catch((e) => e.code)", "unknown_tool"},
    {80, NACRE_JS, "fs.writeFileSync('a', 'x'.repeat(999)); fs.renameSync('a', 'b'); fs.readFileSync('/over/a') + ''",
     "host"},
    {30, NACRE_JS, "setTimeout(() => {}, 1e6); echo({}); null.x", "TypeError", NACRE_RUN_ERROR},
    {250, NACRE_SH, "x=ab; for i in 1 2; do x+=$i; done; echo ${x^^}", "AB12"},
    {60, NACRE_SH, "exec 3< /over/a; read -u 3 x; echo $x >| /over/b; echo $(< /over/b)", "host"},
    {15, NACRE_SH, "tool echo --n 1 | tr n m", "\"m\""},
    {5, NACRE_JS, "(await shell('yes | head -1')).stdout", "y"},
};
static const script runaway[] = {
    {4, NACRE_JS, "for (;;) try { for (;;); } catch {}", "steps", NACRE_RUN_LIMIT},
    {2, NACRE_JS, "for (let all = [];;) all.push(new ArrayBuffer(5e6))", "limit", NACRE_RUN_LIMIT},
    {2, NACRE_JS, "try { (function f() { f() })() } catch { for (;;); }", "limit", NACRE_RUN_LIMIT},
    {4, NACRE_JS, "for (;;) echo({})", "tool_calls", NACRE_RUN_LIMIT},
    {2, NACRE_JS, "try { for (;;) fs.appendFileSync('big', 'x'.repeat(3e5)) } finally { fs.rmSync('big') }", "limit",
     NACRE_RUN_LIMIT},
    {4, NACRE_JS, "await hang({})", "cancel", NACRE_RUN_CANCELLED},
    {2, NACRE_SH, "f() { f | f & }; f; wait; while :; do :; done", "limit", NACRE_RUN_LIMIT},
    {2, NACRE_SH, "yes", "steps", NACRE_RUN_LIMIT},
    {2, NACRE_SH, "yes > /dev/null & kill -9 $$", "steps", NACRE_RUN_LIMIT},
};

static struct {
    char top[256];
    uint64_t random, runs, runaways, copies, saves;
    nacre_call *unanswered;
} soak = {.random = 1};

static void echo(nacre_call *call, void *unused) {
    (void)unused;
    nacre_call_return(call, nacre_call_args(call));
}

static nacre_sandbox *running;

static void hang(nacre_call *call, void *unused) {
    (void)unused;
    soak.unanswered = call;
    nacre_sandbox_cancel(running);
}

static void decide(nacre_approval *approval, void *verdict) {
    nacre_decision decision = {sizeof decision, *(nacre_verdict *)verdict};
    CHECK_OK(nacre_approval_answer(approval, &decision, &check_error));
}

static bool audit(nacre_str event, void *unused) {
    (void)unused;
    return event.len > 0;
}

static nacre_sandbox *make(const char *policy) {
    nacre_sandbox *sandbox = new_sandbox(policy);
    nacre_tool tools[] = {{sizeof *tools, NC_LIT("echo"), .handler = echo},
                          {sizeof *tools, NC_LIT("pay"), .handler = echo},
                          {sizeof *tools, NC_LIT("hang"), .handler = hang}};
    for (size_t i = 0; i < NC_COUNT(tools); i++) CHECK_OK(nacre_sandbox_add_tool(sandbox, &tools[i], &check_error));
    CHECK_OK(nacre_sandbox_scrub(sandbox, NC_LIT("a secret"), &check_error));
    CHECK_OK(nacre_sandbox_audit(sandbox, &(nacre_audit_options){sizeof(nacre_audit_options), audit}, &check_error));
    CHECK_OK(nacre_sandbox_mount(sandbox, nacre_cstr(soak.top), NC_LIT("/over"), NACRE_MOUNT_OVERLAY, &check_error));
    return sandbox;
}

/* With no code, it resumes. */
static void run(nacre_sandbox *sandbox, const script *what) {
    nacre_verdict verdict = what->status == NACRE_RUN_SUSPENDED ? NACRE_SUSPEND : NACRE_APPROVE;
    nacre_run_options options = {sizeof options,       what->language,        nacre_cstr(what->code),
                                 .user = &verdict,     .on_approval = decide, .saveable = verdict == NACRE_SUSPEND,
                                 .resume = !what->code};
    nacre_result *result;
    check_row("run %" PRIu64 ": %s", ++soak.runs, what->code ? what->code : "resumed");
    CHECK_OK(nacre_run(&result, running = sandbox, &options, &check_error));
    nacre_run_status status = nacre_result_status(result);
    CHECK_SHOWS(result, what->want);
    CHECK_INT(status, what->status);
    if (soak.unanswered) nacre_call_fail(soak.unanswered, NC_LIT("too late"));
    soak.unanswered = NULL;
}

static const script *pick(const script *scripts, size_t count) {
    uint32_t total = 0;
    for (size_t i = 0; i < count; i++) total += scripts[i].weight;
    for (uint32_t left = check_random(&soak.random, total); left >= scripts->weight; scripts++) left -= scripts->weight;
    return scripts;
}

static nacre_sandbox *copy_by_save(nacre_sandbox *sandbox, bool has_run) {
    nacre_sandbox *loaded = make(NULL);
    nacre_bytes save;
    if (has_run) run(sandbox, &(script){0, NACRE_SH, "echo one; tool pay; echo two", "one", NACRE_RUN_SUSPENDED});
    CHECK_OK(nacre_sandbox_save(&save, sandbox, NC_LIT("key"), &check_error));
    CHECK_OK(nacre_sandbox_load(loaded, (nacre_str){save.ptr, save.len}, NC_LIT("key"), &check_error));
    nacre_bytes_free(&save);
    if (has_run) run(loaded, &(script){.want = "two"});
    soak.saves++;
    return loaded;
}

static nacre_sandbox *successor(nacre_sandbox *sandbox, uint32_t kind) {
    nacre_sandbox *copy = NULL;
    nacre_child_options all = {sizeof all, NC_LIT("{\"grants\": [{\"tool\": \"*\"}]}")};
    if (kind < 2) return copy_by_save(sandbox, kind);
    if (kind >= 10) return make(POLICY);
    CHECK_OK(kind < 6 ? nacre_sandbox_fork(&copy, sandbox, &check_error)
                      : nacre_sandbox_child(&copy, sandbox, &all, &check_error));
    soak.copies++;
    return copy;
}

/* `elder` lasts for the whole soak, and keeps its interpreters. */
static void churn(nacre_sandbox *elder, uint64_t until) {
    nacre_sandbox *sandboxes[SANDBOXES];
    for (size_t i = 0; i < SANDBOXES; i++) sandboxes[i] = make(POLICY);
    while (soak.runs < until) {
        nacre_sandbox **slot = &sandboxes[check_random(&soak.random, SANDBOXES)], *old = *slot;
        uint32_t kind = check_random(&soak.random, 1000);
        if (kind < 80) {
            *slot = successor(old, kind);
            nacre_sandbox_free(old);
        } else if (kind < 100) {
            run(old, pick(runaway, NC_COUNT(runaway)));
            soak.runaways++;
        } else {
            run(kind < 300 ? elder : old, pick(benign, NC_COUNT(benign)));
        }
    }
    for (size_t i = 0; i < SANDBOXES; i++) nacre_sandbox_free(sandboxes[i]);
}

typedef struct {
    size_t heap, elder, resident, descriptors, mappings;
} holdings;

static size_t count_lines(const char *path) {
    size_t count = 0;
    FILE *file = fopen(path, "re");
    CHECK(file);
    for (int byte; (byte = getc(file)) != EOF;) count += byte == '\n';
    CHECK_INT(fclose(file), 0);
    return count;
}

/* glibc counts the small blocks in a thread's cache as used. Filled, it always holds the same. */
static void fill_malloc_cache(void) {
    for (size_t size = 16; size <= 1040; size += 16) {
        void *volatile blocks[32];
        for (size_t i = 0; i < NC_COUNT(blocks); i++) blocks[i] = malloc(size);
        for (size_t i = 0; i < NC_COUNT(blocks); i++) free(blocks[i]);
    }
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations" /* The oldest glibc that we support has no mallinfo2(). */

static holdings measure(const nacre_sandbox *elder) {
    /* This leaves the same in the pool each time. */
    nacre_sandbox *sandbox = new_sandbox(NULL);
    CHECK_SHOWS(run_sh(sandbox, "for i in {1..60}; do sleep 99 & done; sleep .01; kill $(jobs -p); echo ended"),
                "ended");
    nacre_sandbox_free(sandbox);
    fill_malloc_cache();
    malloc_trim(0);
    struct mallinfo heap = mallinfo();
    size_t kept = elder->kernel.heap.used;
    holdings now = {(size_t)heap.uordblks + (size_t)heap.hblkhd, kept, .mappings = count_lines("/proc/self/maps")};
    char sizes[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    CHECK(file && fgets(sizes, sizeof sizes, file) && fclose(file) == 0);
    now.resident = strtoul(strchr(sizes, ' '), NULL, 10) * (size_t)getpagesize();
    DIR *folder = opendir("/proc/self/fd");
    CHECK(folder);
    while (readdir(folder)) now.descriptors++;
    closedir(folder);
    return now;
}

TEST(memory_descriptors_and_mappings_stay_flat) {
    const char *asked = getenv("NACRE_SOAK_RUNS");
    uint64_t total = asked ? strtoull(asked, NULL, 10) : USUAL_RUNS;
    scratch_make(soak.top);
    scratch_put(soak.top, "a", "host\n");
    nacre_sandbox *elder = make(POLICY);
    holdings first = {0};
    for (uint64_t part = 1; part <= PARTS; part++) {
        churn(elder, total * part / PARTS);
        for (size_t i = 0; i < NC_COUNT(benign); i++) run(elder, &benign[i]);
        holdings now = measure(elder);
        if (asked)
            printf("%8" PRIu64
                   " runs: heap %zu KiB, oldest sandbox %zu KiB, resident %zu KiB, %zu descriptors, %zu mappings\n",
                   soak.runs, now.heap >> 10, now.elder >> 10, now.resident >> 10, now.descriptors, now.mappings);
        if (part <= 2) first = now;
        check_row("after %" PRIu64 " runs", soak.runs);
        CHECK_INT(now.descriptors, first.descriptors);
        CHECK(now.heap <= first.heap + HEAP_SLACK && now.elder <= first.elder + (1 << 20));
#ifndef __SANITIZE_ADDRESS__ /* It holds on to freed memory, and looks for leaks itself. */
        CHECK(now.resident <= first.resident + RESIDENT_SLACK && now.mappings <= first.mappings + 8);
#endif
    }
    if (asked)
        printf("with %" PRIu64 " runaways, %" PRIu64 " forks and children, and %" PRIu64 " saves\n", soak.runaways,
               soak.copies, soak.saves);
    nacre_sandbox_free(elder);
    scratch_remove(soak.top);
}
