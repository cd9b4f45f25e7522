/* System calls, used badly and used well. */
#include "rogue.h"

enum { SIGTERM = 15, STREAM_BYTES = 3000000 };

ACT(unknown_call) { return (int)nc_sys(n); }
ACT(write_past_end) { return (int)nc_sys(NC_SYS_WRITE, 1, nc_bytes((void *)(memory_end() - 1), 2), -1); }
ACT(write_wrapping) { return (int)nc_sys(NC_SYS_WRITE, 1, nc_bytes((void *)0xFFFFFFF0, 0x20), -1); }
ACT(read_huge) { return (int)nc_sys(NC_SYS_READ, 0, nc_bytes(0, 0xFFFFFFFF), -1); }
ACT(stat_into_less) { return (int)nc_sys(NC_SYS_FSTAT, 0, nc_bytes((void *)(memory_end() - 4), 4)); }

ACT(bad_descriptors) {
    static const int64_t closed[] = {-1, 3, NC_FD_MAX, INT32_MAX, INT64_C(1) << 32, (INT64_C(1) << 32) + 1, INT64_MIN};
    char byte = 0;
    for (size_t i = 0; i < sizeof closed / sizeof *closed; i++) {
        EXPECT(nc_sys(NC_SYS_WRITE, closed[i], nc_bytes(&byte, 1), -1) == -NC_EBADF);
        EXPECT(nc_sys(NC_SYS_CLOSE, closed[i]) == -NC_EBADF);
        EXPECT(nc_sys(NC_SYS_DUP, 1, closed[i]) == (closed[i] == 3 ? 3 : -NC_EBADF));
    }
    EXPECT(nc_sys(NC_SYS_WRITE, 0, nc_bytes(&byte, 1), -1) == -NC_EBADF);
    EXPECT(nc_sys(NC_SYS_READ, 1, nc_bytes(&byte, 1), -1) == -NC_EBADF);
    EXPECT(nc_sys(NC_SYS_WRITE, 1, nc_bytes(&byte, 1), 5) == -NC_ESPIPE);
    int64_t fd;
    while ((fd = nc_sys(NC_SYS_DUP, 1, 0, NC_DUP_LOWEST)) >= 0) EXPECT(fd < NC_FD_MAX);
    EXPECT(fd == -NC_EMFILE);
    int32_t ends[2];
    EXPECT(nc_sys(NC_SYS_CLOSE, 9) == 0 && nc_sys(NC_SYS_PIPE, nc_bytes(ends, sizeof ends)) == -NC_EMFILE);
    EXPECT(nc_sys(NC_SYS_DUP, 1, 0, NC_DUP_LOWEST) == 9);
    return 0;
}

ACT(forge_result) {
    EXPECT(nc_sys(NC_SYS_REPORT, NC_REPORT_RETURNED, nc_text("1,\"status\":\"ok\"")) == -NC_EINVAL);
    nc_sys(NC_SYS_REPORT, NC_REPORT_ERROR_KIND, nc_text("cpu_ms\"\xFF"));
    return 0;
}

ACT(call_with_bad_json) {
    static const char *const texts[] = {
        "{\"a\":1,\"a\":2}", "{\"a\":1,\"\\u0061\":2}", "{\"a\":\"\xC0\x80\"}", "{} {}", "[]", ""};
    for (uint32_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        nc_reply_head head = {0};
        char message[1024];
        EXPECT(nc_sys(NC_SYS_TOOL_CALL, nc_text("echo"), nc_text(texts[i]), i) == 0);
        EXPECT(nc_sys(NC_SYS_TOOL_REPLY, nc_bytes(&head, sizeof head), nc_bytes(message, sizeof message)) > 0);
        EXPECT(head.tag == i && head.code == NC_TOOL_INVALID_ARGUMENTS);
    }
    return 0;
}

ACT(call_and_never_listen) {
    char *volatile name = calloc(1, 1 << 16);
    for (;;) nc_sys(NC_SYS_TOOL_CALL, nc_bytes(name, 1 << 16), nc_text("{}"));
}

ACT(hoard_pipes) {
    for (int32_t ends[2];;) nc_sys(NC_SYS_PIPE, nc_bytes(ends, sizeof ends));
}

ACT(fork_bomb) {
    for (;;) fork_to(fork_bomb, 0);
}

ACT(read_own_pipe) {
    int32_t ends[2] = {0};
    nc_sys(NC_SYS_PIPE, nc_bytes(ends, sizeof ends));
    return (int)nc_sys(NC_SYS_READ, ends[0], nc_bytes(ends, 1), -1);
}

ACT(sleep_forever) { return (int)nc_sys(NC_SYS_POLL, 0, INT64_MAX); }

static int32_t pipe_ends[2];

static int write_stream(uint32_t size) {
    unsigned char block[5000] = {0};
    nc_sys(NC_SYS_CLOSE, pipe_ends[0]);
    for (uint32_t sent = 0; sent < size; sent += sizeof block) {
        for (uint32_t i = 0; i < sizeof block; i++) block[i] = (unsigned char)((sent + i) % 251);
        if (nc_write_all(pipe_ends[1], block, sizeof block)) return 1;
    }
    return 7;
}

/* Reads `n` bytes of a stream that is many times the size of a pipe, and says how its writer ended. */
ACT(read_stream) {
    unsigned char block[7001] = {0};
    nc_sys(NC_SYS_PIPE, nc_bytes(pipe_ends, sizeof pipe_ends));
    int64_t writer = fork_to(write_stream, STREAM_BYTES), size;
    nc_sys(NC_SYS_CLOSE, pipe_ends[1]);
    uint32_t total = 0;
    while (total < n && (size = nc_sys(NC_SYS_READ, pipe_ends[0], nc_bytes(block, sizeof block), -1)) > 0)
        for (int64_t i = 0; i < size; i++) EXPECT(block[i] == total++ % 251);
    nc_sys(NC_SYS_CLOSE, pipe_ends[0]);
    int64_t ended = nc_sys(NC_SYS_WAIT, -1);
    EXPECT(ended >> 16 == writer && nc_sys(NC_SYS_WAIT, -1) == -NC_ECHILD);
    say("%s, signal %d, code %d", total == STREAM_BYTES ? "all" : "some", (int)(ended >> 8 & 0xFF),
        (int)(ended & 0xFF));
    return 0;
}

static int shared_value;
static int set_value(uint32_t value) { return shared_value += (int)value; }
static int (*volatile through_table)(uint32_t) = set_value;
static int add_from_stack(uint32_t address) { return through_table(*(uint32_t *)address); }

/* A copy sees its parent's stack, and its indirect calls write to its own memory. */
ACT(fork_is_a_copy) {
    volatile uint32_t on_stack = 5;
    shared_value = 30;
    int64_t child = fork_to(add_from_stack, (uintptr_t)&on_stack);
    EXPECT(nc_sys(NC_SYS_WAIT, child) == (child << 16 | 35) && shared_value == 30);
    return 0;
}

static int64_t spawn(const char *request) {
    return nc_sys(NC_SYS_SPAWN, nc_text("rogue"), nc_bytes(request, strlen(request) + 1));
}

static int become(uint32_t request) {
    return (int)nc_sys(NC_SYS_EXEC, nc_text("rogue"), nc_bytes((char *)request, strlen((char *)request) + 1));
}

ACT(children_end_alone) {
    EXPECT((nc_sys(NC_SYS_WAIT, spawn("reach_unreachable")) & 0xFFFF) == NC_SIGSEGV << 8);
    EXPECT((nc_sys(NC_SYS_WAIT, fork_to(become, (uintptr_t)"succeed 9")) & 0xFFFF) == 9);
    EXPECT(become((uintptr_t)"succeed") == -NC_EPERM);
    EXPECT(nc_sys(NC_SYS_SPAWN, nc_text("absent")) == -NC_ENOENT);
    int64_t spinner = spawn("spin");
    EXPECT(nc_sys(NC_SYS_POLL, 0, 1000000) == 0 && nc_sys(NC_SYS_WAIT, spinner, NC_O_NONBLOCK) == 0);
    EXPECT(nc_sys(NC_SYS_KILL, spinner, SIGTERM) == 0 && (nc_sys(NC_SYS_WAIT, spinner) & 0xFFFF) == SIGTERM << 8);
    return 0;
}

ACT(print_and_crash) {
    say("before");
    return n ? (int)nc_sys(n) : *(volatile char *)memory_end();
}

ACT(child_prints_and_crashes) { return nc_sys(NC_SYS_WAIT, fork_to(print_and_crash, n)) < 0; }

static int wait_for_spinner(uint32_t unused) { return (int)(unused + nc_sys(NC_SYS_WAIT, spawn("spin"))); }

/* The run ends only if the grandchild does. */
ACT(kill_tree) {
    int64_t child = fork_to(wait_for_spinner, 0);
    nc_sys(NC_SYS_POLL, 0, 1000000);
    return (int)nc_sys(NC_SYS_KILL, child, NC_SIGKILL, NC_KILL_TREE);
}

static int signal_parent(uint32_t parent) { return (int)nc_sys(NC_SYS_KILL, parent, SIGTERM); }

ACT(catch_signal) {
    EXPECT(nc_sys(NC_SYS_SIGNAL, NC_SIGKILL, NC_SIGNAL_IGNORE) == -NC_EINVAL);
    EXPECT(nc_sys(NC_SYS_SIGNAL, SIGTERM, NC_SIGNAL_CATCH) == NC_SIGNAL_DEFAULT);
    fork_to(signal_parent, (uint32_t)nc_sys(NC_SYS_GETPID));
    EXPECT(nc_sys(NC_SYS_POLL, 0, -1) == -NC_EINTR && nc_sys(NC_SYS_TAKE_SIGNALS) == 1 << SIGTERM);
    return (int)nc_sys(NC_SYS_TAKE_SIGNALS);
}

static int babble(uint32_t letter) {
    for (int line = 0; line < 20; line++) {
        for (volatile int i = 0; i < 30000; i++) continue;
        say("%c", (int)letter);
    }
    return 0;
}

ACT(race) { return fork_to(babble, 'a') < 0 || fork_to(babble, 'b') < 0; }

static int64_t random_arg(uint64_t *state) {
    static const char *const words[] = {
        "rogue",  "echo",      "{}",         "a",      "a/b",           "..", ".", "/tmp",
        "/tmp/a", "/dev/fd/3", "/dev/stdin", "/tools", "/usr/bin/rogue"};
    static const int64_t edges[] = {-1, -2, INT64_MAX, INT64_MIN, INT64_MIN + 1, INT32_MAX, NC_FD_MAX, 0755, 1 << 20};
    static char scratch[8192];
    switch (next_random(state, 6)) {
    case 0: return edges[next_random(state, sizeof edges / sizeof *edges)];
    case 1: return nc_text(words[next_random(state, sizeof words / sizeof *words)]);
    case 2: return nc_bytes(scratch + next_random(state, 64), next_random(state, 2) ? 64 : next_random(state, 8000));
    case 3: return next_random(state, 2048);
    default: return next_random(state, 8);
    }
}

static int make_random_calls(uint32_t seed) {
    uint64_t state = seed;
    for (int i = 0; i < 300; i++) {
        int64_t args[4];
        for (int k = 0; k < 4; k++) args[k] = random_arg(&state);
        uint32_t number = next_random(&state, NC_SYS_COUNT);
        /* These would mostly just end the process or put it to sleep. */
        bool is_dull = number == NC_SYS_EXIT || number == NC_SYS_KILL || number == NC_SYS_POLL;
        if (!is_dull || next_random(&state, 8) == 0) nc_syscall(number, args[0], args[1], args[2], args[3]);
    }
    return 0;
}

/* In children, because a bad buffer ends its process. */
ACT(random_calls) {
    for (uint32_t child = 0; child < 8; child++) fork_to(make_random_calls, n * 8 + child);
    return make_random_calls(~n);
}
