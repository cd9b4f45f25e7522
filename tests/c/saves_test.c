/* A save with no key may have been written by anybody. Whatever it says, loading it and using the result is safe. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "files.h"
#include "sandbox/sandbox.h"
#include "sandbox/save.h"

#define POLICY                                                                                   \
    "{\"grants\": [{\"tool\": \"pay\"}], \"guards\": [{\"tool\": \"pay\", \"then\": \"ask\"}], " \
    "\"limits\": {\"cpu_ms\": 200, \"wall_ms\": 200, \"memory_mb\": 32, \"files_mb\": 8}}"
#define SET_UP                                                                                          \
    "mkdir -p d/e /tmp/t; echo x > d/f; ln d/f /tmp/t/g; ln -s ../f d/e/l; truncate -s 200000 d/f; "    \
    "mv /over/sub /over/moved; rm /over/a; cd /rw/sub; exec 3<> /tmp/gone 4>> in 5< /over/moved/in 6< " \
    "/dev/zero; rm /tmp/gone"
#define RUN "ls . /over; read x < in; echo $x > out; ln -s in l; echo $RANDOM; tool pay --n 1 > /dev/null; echo z >&4"
#define PROBE                                                                                                  \
    "echo y >&3; echo y >&4; read <&5; cat ../../outside /rw/../outside; grep -rs '' . /workspace /tmp /over " \
    "/rw /ro; echo >> /ro/a; mv /workspace/d /tmp; rm -rf /tmp/* /over/* /ro/*; echo > /rw/new; rm /rw/new"

typedef struct {
    char top[256];
} folders;

static folders make_folders(void) {
    folders host;
    scratch_make(host.top);
    static const char *const rows[][2] = {
        {"outside", "SECRET"}, {"o"}, {"o/a", "a"}, {"o/sub"}, {"o/sub/in", "in"}, {"w"}, {"w/sub"},
        {"w/sub/in", "in"},    {"r"}, {"r/a", "a"}};
    for (size_t i = 0; i < NC_COUNT(rows); i++) scratch_put(host.top, rows[i][0], rows[i][1]);
    return host;
}

static void pay(nacre_call *call, void *unused) {
    (void)unused;
    nacre_call_return(call, NC_LIT("1"));
}

static nacre_sandbox *configure(const folders *host) {
    static const char *const mounts[][2] = {{"o", "/over"}, {"r", "/ro"}, {"w", "/rw"}};
    nacre_sandbox *sandbox = new_sandbox(POLICY);
    CHECK_OK(nacre_sandbox_add_tool(sandbox, &(nacre_tool){sizeof(nacre_tool), NC_LIT("pay"), .handler = pay},
                                    &check_error));
    for (nacre_mount_mode mode = 0; mode <= NACRE_MOUNT_RW; mode++) {
        char path[300];
        (void)snprintf(path, sizeof path, "%s/%s", host->top, mounts[mode][0]);
        CHECK_OK(nacre_sandbox_mount(sandbox, nacre_cstr(path), nacre_cstr(mounts[mode][1]), mode, &check_error));
    }
    return sandbox;
}

static void decide(nacre_approval *approval, void *verdict) {
    nacre_approval_answer(approval, &(nacre_decision){sizeof(nacre_decision), *(nacre_verdict *)verdict}, NULL);
}

/* With no code, it resumes. */
static nacre_run_status run_deciding(nacre_sandbox *sandbox, const char *code, nacre_verdict verdict) {
    nacre_run_options options = {sizeof options,        code ? NACRE_SH : NACRE_JS, nacre_cstr(code), .user = &verdict,
                                 .on_approval = decide, .saveable = true,           .resume = !code};
    nacre_result *result;
    CHECK_OK(nacre_run(&result, sandbox, &options, &check_error));
    nacre_run_status status = nacre_result_status(result);
    bool has_escaped = strstr(nacre_result_stdout(result).ptr, "SECRET");
    nacre_result_free(result);
    CHECK(!has_escaped);
    return status;
}

static nacre_bytes make_save(const folders *host, bool has_memory, bool has_run) {
    nacre_sandbox *sandbox = configure(host);
    CHECK_INT(run_deciding(sandbox, SET_UP, NACRE_REJECT), NACRE_RUN_OK);
    if (!has_memory) run_deciding(sandbox, "kill -9 $$", NACRE_REJECT);
    if (has_run) CHECK_INT(run_deciding(sandbox, RUN, NACRE_SUSPEND), NACRE_RUN_SUSPENDED);
    nacre_bytes save;
    CHECK_OK(nacre_sandbox_save(&save, sandbox, NC_LIT(""), &check_error));
    nacre_sandbox_free(sandbox);
    return save;
}

/* Returns whether it loaded. */
static bool try_body(const folders *host, nacre_str body, unsigned flags) {
    nc_buf save = nc_save_begin();
    nc_buf_add(&save, body);
    nc_save_seal(&save, flags, NC_LIT(""));
    nacre_sandbox *sandbox = configure(host), *fork = NULL;
    bool has_loaded = nacre_sandbox_load(sandbox, nc_buf_str(&save), NC_LIT(""), &check_error) == NACRE_OK;
    nc_buf_dispose(&save);
    if (has_loaded) {
        if (flags & NC_SAVE_HAS_RUN) run_deciding(sandbox, NULL, NACRE_APPROVE);
        if (nacre_sandbox_fork(&fork, sandbox, &check_error) == NACRE_OK) run_deciding(fork, PROBE, NACRE_REJECT);
    }
    nacre_sandbox_free(sandbox);
    nacre_sandbox_free(fork);
    return has_loaded;
}

static void mutate(nc_buf *body, size_t from, uint64_t *random) {
    /* The guest's memory is most of a save, and the least of its risks, so the two ends are favoured. */
    size_t span = body->len - from, near = NC_MIN(span, 700), offset = check_random(random, (uint32_t)near);
    size_t at = check_random(random, 2) ? from + offset : body->len - 1 - offset;
    switch (check_random(random, 6)) {
    case 0: body->ptr[at] = (char)check_random(random, 256); break;
    case 1: body->ptr[at] = (char)(body->ptr[at] ^ 1 << check_random(random, 8)); break;
    case 2: nc_buf_truncate(body, at + 1); break;
    case 3: memcpy(body->ptr + at, "../", NC_MIN(body->len - at, 3)); break;
    default: body->ptr[at] = (char)check_random(random, 8);
    }
}

static void check_host_is_intact(const folders *host) {
    static const char *const names[] = {"outside", "o/a", "o/sub/in", "r/a"};
    static const off_t sizes[] = {6, 1, 2, 1};
    for (size_t i = 0; i < NC_COUNT(names); i++) {
        char path[300];
        struct stat info;
        (void)snprintf(path, sizeof path, "%s/%s", host->top, names[i]);
        CHECK(stat(path, &info) == 0 && info.st_size == sizes[i]);
    }
}

TEST(a_forged_save_harms_nothing) {
    const char *asked = getenv("NACRE_FORGERIES");
    uint64_t count = asked ? strtoul(asked, NULL, 10) : 300;
    for (unsigned kind = 0; kind < 4; kind++) {
        folders host = make_folders();
        nacre_bytes save = make_save(&host, kind & 1, kind & 2);
        nacre_str original;
        unsigned flags;
        CHECK_OK(nc_save_open(&original, &flags, (nacre_str){save.ptr, save.len}, NC_LIT(""), &check_error));
        CHECK_OK(try_body(&host, original, flags) ? NACRE_OK : NACRE_EINVAL);
        size_t policy_end = (size_t)((char *)memmem(original.ptr, original.len, "[]}]}]}", 7) - original.ptr);
        size_t loaded = 0;
        for (uint64_t seed = 0; seed < count; seed++) {
            check_row("kind %u, seed %zu", kind, (size_t)seed);
            uint64_t random = seed;
            nc_buf body = nc_buf_make(NULL, SIZE_MAX);
            nc_buf_add(&body, original);
            for (uint32_t left = 1 + check_random(&random, 2); left > 0; left--) mutate(&body, policy_end, &random);
            /* A masked save's requests are not compared, so more of it is believed. */
            loaded += try_body(&host, nc_buf_str(&body), flags | (seed % 2 ? NC_SAVE_MASKED : 0));
            nc_buf_dispose(&body);
            check_host_is_intact(&host);
        }
        CHECK(loaded > 0 && loaded < count);
        nacre_bytes_free(&save);
        scratch_remove(host.top);
    }
}

TEST(a_name_on_the_host_cannot_be_forged_to_lead_out) {
    folders host = make_folders();
    nacre_bytes save = make_save(&host, false, false);
    nacre_str body;
    unsigned flags;
    CHECK_OK(nc_save_open(&body, &flags, (nacre_str){save.ptr, save.len}, NC_LIT(""), &check_error));
    char *origin = memmem(save.ptr, save.len, "\4sub/", 5);
    CHECK(origin);
    static const char *const forgeries[] = {"..//", "../.", "/../", "./..", "a\0b/"};
    for (size_t i = 0; i < NC_COUNT(forgeries); i++) {
        memcpy(origin + 1, forgeries[i], 4);
        CHECK(!try_body(&host, body, flags));
    }
    memcpy(origin + 1, "a/b/", 4);
    CHECK(try_body(&host, body, flags));
    nacre_bytes_free(&save);
    scratch_remove(host.top);
}

TEST(each_allocation_of_a_load_can_fail) {
    folders host = make_folders();
    nacre_bytes save = make_save(&host, true, true);
    for (size_t n = 1, unused = 0; !unused; n++) {
        check_row("allocation %zu", n);
        nacre_sandbox *sandbox = configure(&host);
        sandbox->kernel.heap.fail_in = n;
        nacre_status status = nacre_sandbox_load(sandbox, (nacre_str){save.ptr, save.len}, NC_LIT(""), &check_error);
        unused = sandbox->kernel.heap.fail_in;
        sandbox->kernel.heap.fail_in = 0;
        CHECK_INT(status == NACRE_OK, unused > 0);
        if (!unused) CHECK_INT(nacre_sandbox_set_env(sandbox, NC_LIT("A"), NC_LIT(""), NULL), NACRE_ESTATE);
        nacre_sandbox_free(sandbox);
    }
    nacre_bytes_free(&save);
    scratch_remove(host.top);
}

TEST(only_a_run_that_could_be_suspended_keeps_a_journal) {
    static const struct {
        const char *policy;
        bool saveable, has_journal;
    } rows[] = {{POLICY, true, true}, {POLICY, false, false}, {NULL, true, false}};
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        nacre_sandbox *sandbox = new_sandbox(rows[i].policy);
        CHECK_OK(nacre_sandbox_add_tool(sandbox, &(nacre_tool){sizeof(nacre_tool), NC_LIT("pay")}, &check_error));
        nacre_run_options options = {sizeof options, .approval_events = true, .saveable = rows[i].saveable};
        CHECK_OK(nacre_run_start(sandbox, &options, &check_error));
        CHECK_INT(sandbox->kernel.run.journal != NULL, rows[i].has_journal);
        nacre_sandbox_free(sandbox);
    }
}

TEST(a_child_cannot_be_widened_afterwards) {
    nacre_sandbox *parent = new_sandbox("{\"limits\": {\"cpu_ms\": 50}}"), *child, *fork;
    CHECK_OK(nacre_sandbox_child(&child, parent, NULL, &check_error));
    CHECK_OK(nacre_sandbox_fork(&fork, child, &check_error));
    nacre_sandbox_free(parent);
    nacre_sandbox_free(child);
    CHECK_INT(nacre_sandbox_set_limit(fork, NC_LIT("cpu_ms"), 51, NULL), NACRE_ECONFIG);
    CHECK_OK(nacre_sandbox_set_limit(fork, NC_LIT("cpu_ms"), 49, &check_error));
    CHECK_INT(nacre_sandbox_mount(fork, NC_LIT("."), NC_LIT("/data"), NACRE_MOUNT_RO, NULL), NACRE_ECONFIG);
    nacre_sandbox_free(fork);
}
