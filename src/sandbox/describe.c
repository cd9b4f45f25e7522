/* The prompt that tells a model about its sandbox. What can differ between sandboxes or builds is read, not written
 * out here. */
#include <inttypes.h>

#include "gate/rules.h"
#include "kernel/fs/fs.h"
#include "sandbox/sandbox.h"

#define ENVIRONMENT                                                                                                  \
    "Code runs in a sandbox, and you see only what it prints or returns. Files and variables last from run to run. " \
    "The working folder is /workspace. Nothing can be installed, and nothing outside is reached except by tools.\n"  \
    "JavaScript or TypeScript: Node 20's API (fs, path, crypto, zlib, stream, child_process, Intl; no sockets), "    \
    "with require, import, and top-level await and return. `await shell(command)` gives {stdout, stderr, exitCode}.\n"
#define CALLING                                                                                                      \
    "Call a tool with one object: `await tools.NAME({...})`, or in bash `tool NAME --key value`, which prints JSON." \
    " Calls under Promise.all run together. A refused or failed call throws a ToolError, whose code and message say" \
    " why.\n"

/* A model takes the rest of coreutils for granted. */
static const char *const notable_commands[] = {"awk",   "bc", "diff", "file",    "find", "grep", "gzip",  "jq", "node",
                                               "patch", "rg", "sed",  "sqlite3", "tar",  "tree", "xargs", "xxd"};

static void add_shell(nc_buf *out, nacre_sandbox *sandbox) {
    nc_buf_adds(out, "Bash: the usual coreutils");
    for (size_t i = 0; i < NC_COUNT(notable_commands); i++)
        if (nc_kernel_find_program(&sandbox->kernel, nacre_cstr(notable_commands[i])))
            nc_buf_addf(out, ", %s", notable_commands[i]);
    nc_buf_adds(out, " (`ls /bin` lists all). No python or git.\n");
    if (nc_gate_find_granted(sandbox->gate, NC_LIT("http.request")))
        nc_buf_adds(out, "fetch() and curl work, as calls of the tool http.request.\n");
}

/* A child that was given one folder keeps the list of its parent's mounts. */
static bool is_in_view(nc_kernel *kernel, const nc_mount *mount) {
    nc_fs *fs;
    nc_place place;
    if (mount->fd < 0 || nc_fs_begin(&fs, kernel, NULL) != 0) return false;
    bool is_there = nc_walk_to_node(&place, fs, nacre_cstr(mount->path), NC_FOLLOW) == 0 && place.node->mount == mount;
    nc_place_release(fs, &place);
    return nc_fs_end(fs, 0) == 0 && is_there;
}

static void add_mounts(nc_buf *out, nc_kernel *kernel) {
    for (const nc_mount *mount = kernel->fs ? kernel->fs->mounts : NULL; mount; mount = mount->next) {
        if (!is_in_view(kernel, mount)) continue;
        const char *access = mount->mode == NACRE_MOUNT_RO || mount->is_sealed ? "read-only"
                             : mount->mode == NACRE_MOUNT_RW                   ? "changes are real"
                                                                               : "changes stay in the sandbox";
        nc_buf_addf(out, "%s is a folder of the host (%s).\n", mount->path, access);
    }
}

static void add_limits(nc_buf *out, const nc_kernel *kernel, bool has_tools) {
    static const struct {
        nc_limit limit;
        const char *unit;
    } shown[] = {{NC_LIMIT_CPU_MS, "ms of CPU"},
                 {NC_LIMIT_WALL_MS, "ms in all"},
                 {NC_LIMIT_MEMORY_MB, "MB of memory"},
                 {NC_LIMIT_TOOL_CALLS, "tool calls"}};
    size_t start = out->len;
    for (size_t i = 0; i < NC_COUNT(shown); i++) {
        int64_t value = kernel->limits[shown[i].limit];
        if (value == NACRE_UNLIMITED || (shown[i].limit == NC_LIMIT_TOOL_CALLS && !has_tools)) continue;
        nc_buf_addf(out, "%s%" PRId64 " %s", out->len == start ? "A run may use " : ", ", value, shown[i].unit);
    }
    if (out->len > start) nc_buf_adds(out, ".\n");
}

static void add_tools(nc_buf *out, nc_gate *gate) {
    size_t cursor = 0;
    nc_buf_adds(out, "\n" CALLING "```ts\n");
    for (const nc_tool *tool; (tool = nc_gate_next_granted(gate, &cursor)) != NULL;) {
        nc_tool_write_declaration(out, tool);
        nc_buf_addc(out, '\n');
    }
    nc_buf_adds(out, "```\n");
    nc_gate_write_rules(out, gate);
}

nacre_status nacre_sandbox_describe(nacre_bytes *out, nacre_sandbox *sandbox, nacre_error *err) {
    nc_buf text = nc_buf_make(NULL, SIZE_MAX), clean = text;
    bool has_tools = nc_gate_next_granted(sandbox->gate, &(size_t){0}) != NULL;
    nc_buf_adds(&text, ENVIRONMENT);
    add_shell(&text, sandbox);
    add_mounts(&text, &sandbox->kernel);
    add_limits(&text, &sandbox->kernel, has_tools);
    if (has_tools)
        add_tools(&text, sandbox->gate);
    else
        nc_buf_adds(&text, "There are no tools.\n");
    nc_secrets_scrub(&clean, sandbox->secrets, nc_buf_str(&text));
    if (text.status != NACRE_OK) clean.status = text.status;
    nc_buf_dispose(&text);
    return nc_buf_release(out, &clean, err);
}
