/* Whatever a guest does, it harms nothing: the run ends with its cause named, and the sandbox goes on. */
#include <stdio.h>

#include "files.h"
#include "rogue.h"
#include "sandbox/sandbox.h"

#define OUT_OF_BOUNDS "rogue crashed: memory access out of bounds"
#define BAD_BUFFER "rogue crashed: a system call was given a bad buffer"

static nacre_sandbox *new_cage(const char *limits) {
    char policy[256];
    (void)snprintf(policy, sizeof policy, "{\"grants\": [{\"tool\": \"echo\"}], \"limits\": {%s}}",
                   limits ? limits : "");
    nacre_sandbox *sandbox = new_sandbox(policy);
    CHECK_OK(nacre_sandbox_add_tool(sandbox, &(nacre_tool){sizeof(nacre_tool), NC_LIT("echo")}, &check_error));
    return sandbox;
}

static nacre_result *perform(nacre_sandbox *sandbox, const char *act) {
    check_row("%s", act);
    nacre_result *result = rogue_run(sandbox, act, &check_error);
    CHECK_OK(result ? NACRE_OK : NACRE_ESYSTEM);
    return result;
}

/* Nothing may be left charged to the sandbox once its interpreter is gone. */
static void check_usable_and_free(nacre_sandbox *sandbox) {
    for (nc_limit limit = 0; limit < NC_LIMIT_COUNT; limit++)
        nc_kernel_set_limit(&sandbox->kernel, limit, nc_limit_defaults[limit]);
    nacre_result *result = rogue_run(sandbox, "succeed 42", &check_error);
    CHECK(result && nacre_result_exit_code(result) == 42);
    nacre_result_free(result);
    nc_process_free(&sandbox->kernel, sandbox->kernel.sessions[0]);
    sandbox->kernel.sessions[0] = NULL;
    CHECK_INT(sandbox->kernel.heap.used, 0);
    nacre_sandbox_free(sandbox);
}

TEST(a_trap_or_a_bad_request_ends_only_the_process) {
    static const struct {
        const char *act, *message;
    } rows[] = {
        {"load 0x7FFFFFFF", OUT_OF_BOUNDS},
        {"load 0xFFFFFFFF", OUT_OF_BOUNDS},
        {"store 0x80000000", OUT_OF_BOUNDS},
        {"load_past_end", OUT_OF_BOUNDS},
        {"load_across_end", OUT_OF_BOUNDS},
        {"load_farthest", OUT_OF_BOUNDS},
        {"copy_from_outside 9", OUT_OF_BOUNDS},
        {"copy_to_outside 9", OUT_OF_BOUNDS},
        {"copy_to_outside 0xFFFFFFFF", OUT_OF_BOUNDS},
        {"fill_outside 9", OUT_OF_BOUNDS},
        {"fill_outside 0xFFFFFFFF", OUT_OF_BOUNDS},
        {"divide_by_zero", "rogue crashed: integer division by zero"},
        {"remainder_by_zero", "rogue crashed: integer division by zero"},
        {"overflow_division", "rogue crashed: integer overflow"},
        {"convert_huge", "rogue crashed: integer overflow"},
        {"convert_nan", "rogue crashed: invalid conversion to an integer"},
        {"reach_unreachable", "rogue crashed: unreachable code was reached"},
        {"call_index 0", "rogue crashed: invalid indirect call"},
        {"call_index 0xFFFFFFFF", "rogue crashed: invalid indirect call"},
        {"call_wrong_type", "rogue crashed: invalid indirect call"},
        {"recurse_natively", "rogue crashed: call stack exhausted"},
        {"recurse_in_memory", "rogue crashed: call stack exhausted"},
        {"unknown_call 999", "rogue crashed: unknown system call"},
        {"unknown_call 0xFFFFFFFF", "rogue crashed: unknown system call"},
        {"write_past_end", BAD_BUFFER},
        {"write_wrapping", BAD_BUFFER},
        {"read_huge", BAD_BUFFER},
        {"stat_into_less", BAD_BUFFER},
    };
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        nacre_sandbox *sandbox = new_cage(NULL);
        nacre_result *result = perform(sandbox, rows[i].act);
        CHECK_INT(nacre_result_status(result), NACRE_RUN_ERROR);
        CHECK(nacre_result_error(result) && nacre_result_state_lost(result));
        CHECK_STR(nacre_result_error(result)->message, rows[i].message);
        CHECK_STR(nacre_result_stdout(result), "");
        nacre_result_free(result);
        check_usable_and_free(sandbox);
    }
}

TEST(every_limit_holds_against_a_guest_that_ignores_it) {
    static const struct {
        const char *act, *limits, *kind;
    } rows[] = {
        {"spin", "\"cpu_ms\": 20", "cpu_ms"},
        {"spin", "\"cpu_ms\": 0", "cpu_ms"},
        {"spin", "\"wall_ms\": 20", "wall_ms"},
        {"spin", "\"steps\": 100000", "steps"},
        {"succeed", "\"steps\": 0", "steps"},
        {"branch", "\"cpu_ms\": 20", "cpu_ms"},
        {"fill_forever 100000000", "\"cpu_ms\": 20", "cpu_ms"},
        {"fill_forever 1000000", "\"steps\": 100000", "steps"},
        {"grow 2000", "\"steps\": 100000", "steps"}, /* Clearing huge pages is paid for as they are added. */
        {"sleep_forever", "\"wall_ms\": 20", "wall_ms"},
        {"touch_new_pages", "\"memory_mb\": 64", "memory_mb"},
        {"grow 0xFFFFFFFF", NULL, "memory_mb"},
        {"recurse_natively", "\"memory_mb\": 2", "memory_mb"},
        {"hoard_pipes", "\"memory_mb\": 8", "memory_mb"},
        {"succeed", "\"memory_mb\": 0", "memory_mb"},
        {"call_and_never_listen", NULL, "tool_calls"},
        {"call_and_never_listen", "\"tool_calls\": null, \"memory_mb\": 2", "memory_mb"},
        {"fork_bomb", "\"cpu_ms\": null", "processes"},
        {"fork_bomb", "\"processes\": null, \"cpu_ms\": null, \"memory_mb\": 16", "memory_mb"},
        {"succeed", "\"processes\": 0", "processes"},
    };
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        nacre_sandbox *sandbox = new_cage(rows[i].limits);
        nacre_result *result = perform(sandbox, rows[i].act);
        CHECK_INT(nacre_result_status(result), NACRE_RUN_LIMIT);
        CHECK_INT(nacre_result_exit_code(result), 124);
        CHECK_STR(nacre_result_error(result)->kind, rows[i].kind);
        CHECK(nacre_result_usage(result)->memory_bytes <= sandbox->kernel.heap.limit);
        nacre_result_free(result);
        check_usable_and_free(sandbox);
    }
}

TEST(acts_that_check_themselves) {
    static const struct {
        const char *act, *out, *err;
    } rows[] = {
        {"load_last_byte"},
        {"bad_descriptors"},
        {"call_with_bad_json"},
        {"fork_is_a_copy"},
        {"children_end_alone", "", "rogue crashed: unreachable code was reached\n"},
        {"kill_tree"},
        {"wrong_processes"},
        {"wrong_polls"},
        {"wrong_files"},
        {"wrong_meetings"},
        {"catch_signal"},
        {"read_stream 9000000", "all, signal 0, code 7"},
        {"read_stream 10", "some, signal 13, code 0"},
        {"churn_heap 1"},
        {"churn_heap 2"},
        {"scan_strings"},
        {"move_overlapping 1"},
        {"move_overlapping 70000"},
    };
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        nacre_sandbox *sandbox = new_cage(NULL);
        nacre_result *result = perform(sandbox, rows[i].act);
        CHECK_STR(nacre_result_stdout(result), rows[i].out);
        CHECK_STR(nacre_result_stderr(result), rows[i].err);
        CHECK_INT(nacre_result_exit_code(result), 0);
        nacre_result_free(result);
        check_usable_and_free(sandbox);
    }
}

TEST(a_crash_is_reported_behind_output_that_is_still_to_be_streamed) {
    static const nc_guest *const programs[] = {&nc_guest_rogue, NULL};
    static const char *const acts[] = {"child_prints_and_crashes", "child_prints_and_crashes 999"};
    for (size_t i = 0; i < NC_COUNT(acts); i++) {
        nacre_sandbox *sandbox = new_cage(NULL);
        sandbox->kernel.programs = programs;
        nacre_run_options options = {.code = nacre_cstr(acts[i]), .output_events = true};
        CHECK_OK(nc_sandbox_start(sandbox, &nc_guest_rogue, &options, &check_error));
        const nacre_event *event;
        do CHECK_OK(nacre_run_next(&event, sandbox, NACRE_UNLIMITED, &check_error));
        while (event->type != NACRE_EVENT_DONE);
        CHECK_STR(nacre_result_stdout(event->result), "before");
        CHECK_HAS(nacre_result_stderr(event->result), "rogue crashed: ");
        nacre_result_free(event->result);
        check_usable_and_free(sandbox);
    }
}

static void check_json_has(const char *act, const char *limits, const char *part) {
    nacre_sandbox *sandbox = new_cage(limits);
    nacre_result *result = perform(sandbox, act);
    nacre_bytes json;
    CHECK_OK(nacre_result_json(&json, result, &check_error));
    CHECK_HAS(nacre_cstr(json.ptr), "{\"status\":\"error\"");
    CHECK_HAS(nacre_cstr(json.ptr), part);
    nacre_bytes_free(&json);
    nacre_result_free(result);
    check_usable_and_free(sandbox);
}

TEST(a_guest_cannot_forge_its_result) {
    check_json_has(
        "forge_result", NULL,
        "\"value\":null,\"truncated\":false,\"state_lost\":false,\"error\":{\"kind\":\"cpu_ms\\\"\xEF\xBF\xBD\"");
}

TEST(a_deadlock_is_reported_at_once) { check_json_has("read_own_pipe", "\"wall_ms\": null", "\"kind\":\"deadlock\""); }

TEST(no_memory_passes_2_gib) { check_json_has("grow 32768", "\"memory_mb\": null", "\"kind\":\"out_of_memory\""); }

TEST(scheduling_and_steps_repeat_exactly) {
    nacre_result *results[2];
    for (int i = 0; i < 2; i++) {
        nacre_sandbox *sandbox = new_cage(NULL);
        results[i] = perform(sandbox, "race");
        check_usable_and_free(sandbox);
    }
    CHECK_HAS(nacre_result_stdout(results[0]), "ab");
    CHECK_HAS(nacre_result_stdout(results[0]), "ba");
    CHECK_STR(nacre_result_stdout(results[1]), nacre_result_stdout(results[0]).ptr);
    CHECK_INT(nacre_result_usage(results[1])->steps, nacre_result_usage(results[0])->steps);
    nacre_result_free(results[0]);
    nacre_result_free(results[1]);
}

TEST(random_system_calls_leave_nothing_behind) {
    for (int seed = 0; seed < 300; seed++) {
        char act[32];
        (void)snprintf(act, sizeof act, "random_calls %d", seed);
        nacre_sandbox *sandbox = new_cage("\"wall_ms\": 15, \"files_mb\": 4");
        nacre_result_free(perform(sandbox, act));
        /* The calls may have overwritten the session's own memory. */
        nc_process_free(&sandbox->kernel, sandbox->kernel.sessions[0]);
        sandbox->kernel.sessions[0] = NULL;
        check_usable_and_free(sandbox);
    }
}

static nacre_sandbox *new_mounted_cage(const char *host, nacre_mount_mode mode) {
    static const nc_guest *const programs[] = {&nc_guest_rogue, NULL};
    nacre_sandbox *sandbox = new_cage("\"files_mb\": 1");
    sandbox->kernel.programs = programs;
    CHECK_OK(nacre_sandbox_mount(sandbox, nacre_cstr(host), NC_LIT("/workspace"), mode, &check_error));
    return sandbox;
}

/* A replay checks what each call asked for and what it got. */
static void check_replays(nc_kernel *kernel, const char *host, nacre_mount_mode mode) {
    nc_buf saved = nc_buf_make(NULL, SIZE_MAX);
    nc_run_pause(kernel);
    CHECK_OK(nc_kernel_write(&saved, kernel, true, &check_error));
    nacre_sandbox *copy = new_mounted_cage(host, mode);
    CHECK_OK(nc_kernel_read(&copy->kernel, nc_buf_str(&saved), (nc_saved_as){.has_run = true}, &check_error));
    CHECK_INT(copy->kernel.run.process_count, kernel->run.process_count);
    CHECK_INT(copy->kernel.fs->used.bytes, kernel->fs->used.bytes);
    CHECK_INT(copy->kernel.run.console.captured[0].total, kernel->run.console.captured[0].total);
    copy->running = true;
    nacre_sandbox_free(copy);
    nc_buf_dispose(&saved);
    nc_run_unpause(kernel);
}

TEST(random_system_calls_replay_from_any_point) {
    size_t replays = 0;
    for (int seed = 0; seed < 120; seed++) {
        char act[32], host[256];
        (void)snprintf(act, sizeof act, seed % 10 ? "random_calls %d" : "race", seed);
        check_row("%s", act);
        scratch_make(host);
        nacre_mount_mode mode = seed % 2 ? NACRE_MOUNT_RW : NACRE_MOUNT_OVERLAY;
        nacre_sandbox *sandbox = new_mounted_cage(host, mode);
        nc_kernel *kernel = &sandbox->kernel;
        kernel->keeps_journal = true;
        CHECK_OK(nc_run_start(kernel, &nc_guest_rogue, &(nacre_run_options){.code = nacre_cstr(act)}, &check_error));
        sandbox->running = true;
        for (int stop = 0; stop < 20 && !kernel->run.stopping && !nc_run_is_over(kernel); stop++, replays++) {
            check_replays(kernel, host, mode);
            nc_budget_check(kernel);
            CHECK_OK(nc_run_step(kernel, kernel->run.budget.now + 1, &check_error));
        }
        nacre_sandbox_free(sandbox);
        scratch_remove(host);
    }
    CHECK(replays > 240);
}

TEST(a_run_may_be_stopped_inside_any_system_call) {
    for (int writes_through = 0; writes_through < 2; writes_through++) {
        for (int64_t steps = 0, is_done = false; !is_done; steps += 3 + steps / 512) {
            char host[256];
            scratch_make(host);
            scratch_put(host, "old", NULL);
            scratch_put(host, "old/a", "text");
            nacre_sandbox *sandbox = new_mounted_cage(host, writes_through ? NACRE_MOUNT_RW : NACRE_MOUNT_OVERLAY),
                          *fork;
            nc_kernel_set_limit(&sandbox->kernel, NC_LIMIT_STEPS, steps);
            nacre_result *result = perform(sandbox, "use_everything");
            check_row("%d steps, %s", (int)steps, writes_through ? "rw" : "overlay");
            is_done = nacre_result_status(result) != NACRE_RUN_LIMIT;
            if (is_done || nacre_result_stdout(result).len) CHECK_STR(nacre_result_stdout(result), "done");
            nacre_result_free(result);
            /* A copy checks the whole tree, and counts it afresh. */
            CHECK_OK(nacre_sandbox_fork(&fork, sandbox, &check_error));
            CHECK_INT(fork->kernel.fs->used.count, sandbox->kernel.fs->used.count);
            nacre_sandbox_free(fork);
            check_usable_and_free(sandbox);
            scratch_remove(host);
        }
    }
}

TEST(each_allocation_may_fail) {
    static const char *const acts[] = {"read_stream 100000", "children_end_alone", "call_with_bad_json"};
    for (size_t i = 0; i < NC_COUNT(acts); i++) {
        for (size_t n = 1, unused = 0; !unused; n++) {
            check_row("%s, allocation %zu", acts[i], n);
            nacre_sandbox *sandbox = new_cage(NULL);
            sandbox->kernel.heap.fail_in = n;
            nacre_result *result = rogue_run(sandbox, acts[i], &check_error);
            unused = sandbox->kernel.heap.fail_in;
            sandbox->kernel.heap.fail_in = 0;
            if (unused)
                CHECK(result && nacre_result_status(result) == NACRE_RUN_OK);
            else if (!result)
                CHECK_STR(nacre_cstr(check_error.message), "out of memory");
            nacre_result_free(result);
            check_usable_and_free(sandbox);
        }
    }
}
