/* Nacre: run a model's code in WebAssembly, in this process, with the tools that it was granted and nothing else.
 *
 * Errors     A function that can fail returns a status and, if `err` is not NULL, writes there what would fix it.
 *            A script that fails is a result, not an error. The library never prints and never exits.
 * Text       Input is borrowed for the length of the call. A nacre_str that the library returns is followed by a
 *            NUL, which `len` does not count.
 * Structs    Zero a struct and set `size` to its sizeof. New fields are only ever added at the end.
 * Threads    A sandbox belongs to no thread, but only one thread at a time may use it. The exceptions are marked
 *            "any thread". Separate sandboxes share nothing.
 * Signals    The library handles SIGSEGV while a guest runs, and passes on every fault that is not a guest's. */
#ifndef NACRE_H
#define NACRE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define NACRE_VERSION "0.1.0"

/* Returns the NACRE_VERSION of the library that is linked. */
const char *nacre_version(void);

typedef enum {
    NACRE_OK,
    NACRE_ECONFIG,   /* a policy, limit, mount or tool definition is wrong */
    NACRE_EINVAL,    /* another argument is wrong */
    NACRE_ESTATE,    /* not now: a run is under way, or none is */
    NACRE_ENOTFOUND, /* no such file */
    NACRE_ELIMIT,    /* a limit of the sandbox would be passed */
    NACRE_ENOMEM,
    NACRE_ESYSTEM, /* the operating system, or a server, refused something */
    NACRE_ESTALE,  /* another writer has published to the workspace first */
    NACRE_ELOCKED  /* another writer has the workspace's lease */
} nacre_status;

typedef struct {
    char message[512];
} nacre_error;

/* Borrowed bytes, which may contain NUL. */
typedef struct {
    const char *ptr;
    size_t len;
} nacre_str;

static inline nacre_str nacre_cstr(const char *text) {
    nacre_str str = {text, text ? strlen(text) : 0};
    return str;
}

/* Bytes that the caller owns, followed by a NUL. They are empty after a failure. */
typedef struct {
    char *ptr;
    size_t len;
} nacre_bytes;

/* Frees the bytes and leaves them empty. */
void nacre_bytes_free(nacre_bytes *bytes);

/* ---- Sandboxes ---- */

typedef struct nacre_sandbox nacre_sandbox;

typedef struct {
    size_t size;
    /* A JSON object with any of "grants", "guards", "limits", "env" and "mounts". It may have a BOM, comments and
     * trailing commas. Anything else in it is an error. Without grants, no tool can be called. */
    nacre_str policy;
    /* The file that the policy came from, if any. Messages name it, and relative mounts start at its folder. */
    nacre_str policy_file;
} nacre_options;

/* `options` may be NULL. No interpreter is started until the first run. */
nacre_status nacre_sandbox_new(nacre_sandbox **out, const nacre_options *options, nacre_error *err);

/* Discards a run that is under way. Calls that were handed out must still be answered. Accepts NULL. */
void nacre_sandbox_free(nacre_sandbox *sandbox);

/* Returns the value of a limit, or -1 if none has the name. */
int64_t nacre_sandbox_limit(const nacre_sandbox *sandbox, nacre_str name);

/* Fails, with NACRE_ECONFIG, if a guard matches none of the tools that have been added, or names an argument that none
 * of them takes. Starting a run does this too. */
nacre_status nacre_sandbox_validate(nacre_sandbox *sandbox, nacre_error *err);

/* The next five change a sandbox between runs, and give NACRE_ESTATE during one. */

#define NACRE_UNLIMITED INT64_MAX

/* Sets cpu_ms, wall_ms, steps, memory_mb, files_mb, file_count, processes, tool_calls, tool_ms, tool_result_bytes
 * or output_bytes. Zero means zero. */
nacre_status nacre_sandbox_set_limit(nacre_sandbox *sandbox, nacre_str name, int64_t value, nacre_error *err);

/* Sets a variable of the scripts' environment. Nothing is inherited from this process. */
nacre_status nacre_sandbox_set_env(nacre_sandbox *sandbox, nacre_str name, nacre_str value, nacre_error *err);

/* Adds, after the policy's grants, one with no conditions. */
nacre_status nacre_sandbox_allow(nacre_sandbox *sandbox, nacre_str pattern, nacre_error *err);

/* From now on, puts "[secret]" in place of the value in tools' results and errors, runs' output and results, approvals
 * and audit events. It is found plain, in hex, in base64, and under percent or JSON escapes. It has 4 to 65,536 bytes.
 */
nacre_status nacre_sandbox_scrub(nacre_sandbox *sandbox, nacre_str value, nacre_error *err);

typedef enum {
    NACRE_MOUNT_OVERLAY, /* reads the host's files and keeps writes in the sandbox */
    NACRE_MOUNT_RO,
    NACRE_MOUNT_RW
} nacre_mount_mode;

/* Shows the host's folder `host` at the absolute `path`. No path, link or rename leads out of it. */
nacre_status nacre_sandbox_mount(nacre_sandbox *sandbox, nacre_str host, nacre_str path, nacre_mount_mode mode,
                                 nacre_error *err);

/* ---- Forks and children ---- */

/* Both are made between runs. They have the sandbox's tools, secrets and audit, charge its budgets, share its marks,
 * and get a copy of its files and mounts. They may outlive it and run on other threads. While one lives, the sandbox
 * can get no more tools or grants. */

/* A fork has the same policy, and a copy of the interpreters' variables. */
nacre_status nacre_sandbox_fork(nacre_sandbox **out, nacre_sandbox *sandbox, nacre_error *err);

typedef struct {
    size_t size;
    /* As in nacre_options, without mounts. A call must pass it and the parent's. Its limits can only be lower. */
    nacre_str policy;
    /* If not empty, this folder becomes the child's /workspace and is all that it sees. No link may lead to it. */
    nacre_str folder;
    bool read_only; /* it can write only to a /tmp that starts empty */
} nacre_child_options;

/* A child has new interpreters. `options` may be NULL. */
nacre_status nacre_sandbox_child(nacre_sandbox **out, nacre_sandbox *sandbox, const nacre_child_options *options,
                                 nacre_error *err);

/* ---- Saves ---- */

/* Gives the files, interpreters and policy, with budgets and marks: between runs, or while a `saveable` run is
 * suspended. Secrets are blotted out. Unless `key` is empty, the save is signed with it. */
nacre_status nacre_sandbox_save(nacre_bytes *out, nacre_sandbox *sandbox, nacre_str key, nacre_error *err);

/* Fills a sandbox that has been given its tools, mounts and secrets, but has no files and has never run. The saved
 * policy stays in force, and the sandbox's own narrows it. No tool is called and no mount is written. A save that is
 * damaged, or not signed with just this key, gives NACRE_EINVAL. After any failure, free the sandbox. */
nacre_status nacre_sandbox_load(nacre_sandbox *sandbox, nacre_str save, nacre_str key, nacre_error *err);

/* Gives the JSON null, or if a run is suspended {"id": TEXT, "pending": as nacre_result_pending()}. Every save of one
 * suspension has the same id. So that no call is made twice, resume only if you are the first to claim that id. */
nacre_status nacre_sandbox_suspension(nacre_bytes *out, const nacre_sandbox *sandbox, nacre_error *err);

/* ---- Files ---- */

/* These see the files as scripts do, mounts included, and obey the same limits, though not permission bits. A relative
 * path starts at /workspace. They may be used between runs and, by the thread that drives a run, between its events. */

nacre_status nacre_file_read(nacre_bytes *out, nacre_sandbox *sandbox, nacre_str path, nacre_error *err);

/* Makes or replaces a file, and any folders that are missing above it. After a failure nothing has changed. */
nacre_status nacre_file_write(nacre_sandbox *sandbox, nacre_str path, nacre_str data, nacre_error *err);

/* Removes a file, a symbolic link or an empty folder. */
nacre_status nacre_file_remove(nacre_sandbox *sandbox, nacre_str path, nacre_error *err);

/* Gives every regular file beneath `folder`, as paths relative to it that each end in a NUL. Links are not followed. */
nacre_status nacre_file_list(nacre_bytes *out, nacre_sandbox *sandbox, nacre_str folder, nacre_error *err);

/* Gives a JSON object {"written": [paths], "removed": [paths]}: the files that scripts have changed since the sandbox
 * was made, mounts included. Paths under /workspace are relative, and others absolute. What the functions above did
 * is the starting state, not a change. */
nacre_status nacre_sandbox_changes(nacre_bytes *out, nacre_sandbox *sandbox, nacre_error *err);

/* ---- Trees ---- */

/* For those who keep or mirror a whole folder, such as a workspace. They may be used when those under "Files" may. */

typedef enum { NACRE_ENTRY_FILE, NACRE_ENTRY_FOLDER, NACRE_ENTRY_LINK, NACRE_ENTRY_REMOVED } nacre_entry_kind;

/* Gives files' bytes when they are first needed. Forks and children share it, so any thread may call it. */
typedef struct nacre_source {
    /* Fills `out` with exactly the bytes that have this hash. If `should_stop` is not NULL, a script is waiting and the
     * stack is small: ask it every few milliseconds, on this thread, and give up when it says so. */
    nacre_status (*read)(char *out, size_t size, struct nacre_source *source, const uint8_t *sha256,
                         bool (*should_stop)(void *user), void *user, nacre_error *err);
    /* Is told, with 1 or -1, of each file that begins or ceases to need it. */
    void (*count_user)(struct nacre_source *source, int change);
} nacre_source;

typedef struct {
    nacre_entry_kind kind;
    uint32_t mode;    /* the twelve permission bits */
    nacre_str path;   /* relative to the tree's folder */
    int64_t mtime_ns; /* in nacre_tree_apply(), INT64_MIN sets none */
    nacre_str data;   /* a link's target; in nacre_tree_apply() also a file's bytes */
    int64_t size;     /* of a file; nacre_tree_apply() reads it only with a source */
    /* A file's 32 bytes of SHA-256. The walk gives it for every file that is not on the host. */
    const uint8_t *sha256;
    nacre_source *source; /* between runs: has the bytes in place of `data`; they count against files_mb at once */
} nacre_entry;

/* Visits each file, folder and link beneath `folder`, a folder before what is in it, by name. No link is followed.
 * Without `enters_mounts`, mounted folders are left out. `visit` must not use the sandbox; its failure ends the walk.
 */
nacre_status nacre_tree_walk(nacre_sandbox *sandbox, nacre_str folder, bool enters_mounts,
                             nacre_status (*visit)(const nacre_entry *entry, void *user, nacre_error *err), void *user,
                             nacre_error *err);

/* Makes the changes in order: first the removals, of what is in a folder before the folder, and then the rest, each
 * after its folder. An entry replaces only one of its own kind. No link is followed. All is checked first, limits too,
 * so only a lack of memory, or the host's disk under an rw mount, can stop it halfway. Even with no entries, it fails
 * if `folder` is read-only. During a run the changes count as the script's, and a resumed run sees them again. */
nacre_status nacre_tree_apply(nacre_sandbox *sandbox, nacre_str folder, const nacre_entry *entries, size_t count,
                              nacre_error *err);

/* What must be kept with the files: the JSON object {"marks": [TOOL], "origin": TEXT}. The marks are the tools that
 * have been called, for guards' `after`. The origin is the caller's note of where the files came from; saves keep it.
 * Setting adds to the marks and replaces the origin, and either may be left out. */
nacre_status nacre_sandbox_provenance(nacre_bytes *out, const nacre_sandbox *sandbox, nacre_error *err);
nacre_status nacre_sandbox_set_provenance(nacre_sandbox *sandbox, nacre_str json, nacre_error *err);

/* ---- Tools ---- */

/* One call that the gate has allowed. Whoever is handed one must answer it exactly once, with nacre_call_return()
 * or nacre_call_fail(), which frees it. Until then any thread may use it, even after its sandbox is freed. */
typedef struct nacre_call nacre_call;

/* Runs on the thread of nacre_run(), which can do nothing else meanwhile. A handler that may be slow should pass
 * `call` to another thread and return: then calls overlap, and the limits hold even if it never finishes. */
typedef void (*nacre_tool_fn)(nacre_call *call, void *user);

typedef struct {
    size_t size;
    nacre_str name; /* segments joined by dots */
    nacre_str description;
    nacre_str input_schema;  /* JSON Schema 2020-12 for the arguments; if empty, any object will do */
    nacre_str output_schema; /* shown to the script's author, not enforced; may be empty */
    nacre_tool_fn handler;   /* may be NULL if only the event API is used */
    void *user;
} nacre_tool;

/* Makes a tool known. Scripts see it only if a grant names it. */
nacre_status nacre_sandbox_add_tool(nacre_sandbox *sandbox, const nacre_tool *tool, nacre_error *err);

/* Tools that come from elsewhere and may change, such as an MCP server's. */
typedef struct {
    size_t size;
    nacre_str name;   /* with which, and a dot, its tools' names begin */
    uint64_t version; /* if the sandbox has this one already, nothing is done */
    const nacre_tool *tools;
    size_t count;
    /* If not empty, why its tools cannot be listed now. A granted call to any name beneath it fails with this, and a
     * guard that could match one is no error. The same holds for a tool whose definition is refused. */
    nacre_str outage;
    void (*on_refusal)(nacre_str problem, void *user); /* may be NULL */
    void *user;
} nacre_tool_set;

/* Between runs, puts a set in place of the one with its name. Forks and children keep the tools that they have, and go
 * on sharing budgets and marks. */
nacre_status nacre_sandbox_set_tools(nacre_sandbox *sandbox, const nacre_tool_set *set, nacre_error *err);

/* Gives a JSON array with {name, description, input_schema, output_schema, declaration} for each granted tool, in
 * name order. `declaration` is TypeScript. */
nacre_status nacre_sandbox_tools(nacre_bytes *out, nacre_sandbox *sandbox, nacre_error *err);

/* Gives a prompt for a model: what the environment has, the granted tools as TypeScript, and the rules that restrict
 * them. Calls do not change it. */
nacre_status nacre_sandbox_describe(nacre_bytes *out, nacre_sandbox *sandbox, nacre_error *err);

/* Says what the gate would decide now, and charges nothing. Gives a JSON object {allowed, needs_approval, code,
 * grant, guard, level, message}. `code` is null if the call is allowed. `grant` and `guard` are indexes or null, and
 * `level` says whose: 0 for the sandbox's own, 1 for its parent's. */
nacre_status nacre_sandbox_check(nacre_bytes *out, nacre_sandbox *sandbox, nacre_str tool, nacre_str args,
                                 nacre_error *err);

/* A number that no other call of the same sandbox has. It stays the same across a save and a resume. */
uint64_t nacre_call_id(const nacre_call *call);
nacre_str nacre_call_tool(const nacre_call *call);
/* The JSON object that the gate checked, with the schema's defaults filled in. Bytes are {"$bytes": BASE64}. */
nacre_str nacre_call_args(const nacre_call *call);
/* The `user` of the tool's definition. */
void *nacre_call_user(const nacre_call *call);
/* The sandbox's tool_result_bytes, so that a handler knows when to stop reading. */
int64_t nacre_call_result_limit(const nacre_call *call);
/* True once nobody waits for the answer, because the run ended or tool_ms passed. */
bool nacre_call_cancelled(const nacre_call *call);

/* For a handler that is about to act on other arguments than it was given, as after a redirect: puts them through the
 * schema, the grants' `where` and the guards, and charges nothing. It succeeds only if they would be allowed with no
 * approval. Otherwise `err` says why, for the script, and nacre_call_fail() will give the refusal's code. */
nacre_status nacre_call_recheck(nacre_call *call, nacre_str args, nacre_error *err);

/* For a handler's own thread, never the run's: has the thread that drives the run call `visit` between two events, and
 * waits for that. There the functions under "Files" and "Trees" may be used. Gives what `visit` gives, or NACRE_ESTATE
 * if the call is cancelled first. */
nacre_status nacre_call_visit(nacre_call *call,
                              nacre_status (*visit)(nacre_sandbox *sandbox, void *user, nacre_error *err), void *user,
                              nacre_error *err);

/* Answers with JSON text. Text that is not JSON, or is longer than tool_result_bytes, fails this call alone. */
void nacre_call_return(nacre_call *call, nacre_str json);
/* Answers with a ToolError. The script sees `message`. */
void nacre_call_fail(nacre_call *call, nacre_str message);

/* ---- Approvals ---- */

/* A call that a guard asks about. A run hands out one at a time, and its wall_ms stands still meanwhile. Whoever is
 * handed one must answer it exactly once, which frees it. Until then any thread may use it, even after its sandbox is
 * freed. */
typedef struct nacre_approval nacre_approval;

/* The call keeps this number once it is approved. */
uint64_t nacre_approval_id(const nacre_approval *approval);
nacre_str nacre_approval_tool(const nacre_approval *approval);
/* The JSON object that the handler would get, with secrets scrubbed. */
nacre_str nacre_approval_args(const nacre_approval *approval);
/* 64 hex digits: the SHA-256 of {"args": ARGS, "tool": NAME} as in RFC 8785, but with integers kept exact. */
nacre_str nacre_approval_fingerprint(const nacre_approval *approval);
/* True once nobody waits for the answer, because the run ended. */
bool nacre_approval_cancelled(const nacre_approval *approval);

typedef enum {
    NACRE_REJECT,
    NACRE_APPROVE, /* the call goes through the gate again, so it may yet be refused */
    NACRE_SUSPEND  /* once the run can do nothing else it gives NACRE_RUN_SUSPENDED, and waits to be resumed */
} nacre_verdict;

typedef enum {
    NACRE_ONCE,
    NACRE_THIS_RUN,
    NACRE_ALWAYS /* for the sandbox's life; nacre_host.h has a store that outlasts it */
} nacre_scope;

typedef struct {
    size_t size;
    nacre_verdict verdict;
    nacre_scope scope;
    /* Beyond NACRE_ONCE, a JSON `where` that this call meets: which later calls of the same tool the decision covers.
     * If empty, it covers this exact call. */
    nacre_str where;
    int64_t expiry_ms; /* beyond NACRE_ONCE, how long it holds; 0 for no end */
    nacre_str reason;  /* of a rejection, the script sees it */
} nacre_decision;

/* `decision` may be NULL, which rejects. One that is wrong rejects too, and gives an error. */
nacre_status nacre_approval_answer(nacre_approval *approval, const nacre_decision *decision, nacre_error *err);

/* For a store of decisions. The first gives a decision that holds beyond NACRE_ONCE as a JSON object, and does not
 * answer. The second takes a JSON array of those, and answers if one of them covers the call. */
nacre_status nacre_approval_record(nacre_bytes *out, const nacre_approval *approval, const nacre_decision *decision,
                                   nacre_error *err);
nacre_status nacre_approval_recall(bool *answered, nacre_approval *approval, nacre_str records, nacre_error *err);

/* ---- Audit ---- */

typedef struct {
    size_t size;
    /* Gets each event as one line of JSON, with no newline, on the thread that drives the run. It must be quick, and
     * must not use the sandbox. If it returns false for the decision that allows a call, the call is refused. Forks
     * and children report to it too, perhaps from other threads. */
    bool (*on_event)(nacre_str json, void *user);
    void (*on_free)(void *user); /* if not NULL, runs once no sandbox will report again */
    void *user;
    bool capture_content; /* add code, arguments, results, messages and output, with secrets scrubbed */
} nacre_audit_options;

/* Between runs, and once for a sandbox. After a failure neither function is ever called. */
nacre_status nacre_sandbox_audit(nacre_sandbox *sandbox, const nacre_audit_options *options, nacre_error *err);

/* ---- Results ---- */

/* A result never changes and outlives its sandbox. Any thread may read it. Its text lasts until it is freed. */
typedef struct nacre_result nacre_result;

typedef enum {
    NACRE_RUN_OK,
    NACRE_RUN_ERROR,
    NACRE_RUN_LIMIT,
    NACRE_RUN_CANCELLED,
    NACRE_RUN_SUSPENDED
} nacre_run_status;

typedef enum {
    NACRE_OUTCOME_OK,
    NACRE_OUTCOME_FAILED, /* the handler ran, and failed or gave an answer that could not be used */
    NACRE_OUTCOME_DENIED, /* the handler never ran */
    NACRE_OUTCOME_UNKNOWN /* the handler had not answered when the run ended or tool_ms passed */
} nacre_outcome;

typedef struct {
    nacre_str kind; /* the exception's name, or the limit's */
    nacre_str message;
    uint32_t line; /* in the run's own source; 0 if unknown */
} nacre_failure;

typedef struct {
    nacre_str tool;
    nacre_outcome outcome;
} nacre_call_record;

typedef struct {
    double cpu_ms;
    double wall_ms;
    uint64_t memory_bytes; /* the peak */
    uint64_t steps;
} nacre_usage;

void nacre_result_free(nacre_result *result); /* Accepts NULL. */
nacre_run_status nacre_result_status(const nacre_result *result);
/* The script's own; 124 after a limit; 130 after a cancel; 75 if suspended. */
int nacre_result_exit_code(const nacre_result *result);
/* The bytes written. Past output_bytes, for both together, the middle is cut and marked. */
nacre_str nacre_result_stdout(const nacre_result *result);
nacre_str nacre_result_stderr(const nacre_result *result);
bool nacre_result_truncated(const nacre_result *result);
/* The JSON of what the script returned, or else of its last expression. Empty if there is none. */
nacre_str nacre_result_value(const nacre_result *result);
/* The value as it should be shown after the output: a string bare, anything else as JSON. Empty if there is none,
 * or if it is only a last expression and the script printed something. */
nacre_str nacre_result_shown_value(const nacre_result *result);
/* NULL if the run went well or only set an exit code. */
const nacre_failure *nacre_result_error(const nacre_result *result);
/* True if the interpreter wrote the error to standard error itself, as it does for an uncaught exception. */
bool nacre_result_error_printed(const nacre_result *result);
/* True if the interpreter had to be ended, so that its variables are gone. Files never are. */
bool nacre_result_state_lost(const nacre_result *result);
size_t nacre_result_call_count(const nacre_result *result);
/* The calls in the order that the script made them. NULL past the last. */
const nacre_call_record *nacre_result_call(const nacre_result *result, size_t index);
/* A JSON array with {id, tool, args, fingerprint} for each call that a suspended run waits to have approved. */
nacre_str nacre_result_pending(const nacre_result *result);
const nacre_usage *nacre_result_usage(const nacre_result *result);
/* The whole result as one JSON object. Output that is not UTF-8 gets U+FFFD. */
nacre_status nacre_result_json(nacre_bytes *out, const nacre_result *result, nacre_error *err);
/* What to show a model, in UTF-8: output, value, error and, after a failure, the calls that had effects. */
nacre_status nacre_result_text(nacre_bytes *out, const nacre_result *result, nacre_error *err);

/* ---- Runs ---- */

typedef enum { NACRE_JS, NACRE_SH } nacre_language;
typedef enum { NACRE_STDOUT = 1, NACRE_STDERR = 2 } nacre_stream;

typedef struct {
    size_t size;
    nacre_language language;
    nacre_str code;
    nacre_str name; /* what stack traces call the script; may be empty */
    const nacre_str *args;
    size_t arg_count;
    nacre_str input; /* standard input */
    bool fresh;      /* start a new interpreter; the files stay */

    /* For nacre_run(): gets all output as it is written, uncut. A piece may end inside a character. */
    void (*on_output)(nacre_stream stream, nacre_str data, void *user);

    /* For the event API. */
    bool output_events; /* report output as it is written */
    bool input_events;  /* when `input` is used up, ask for more instead of ending it */
    /* Tells a loop that does its own waiting that a call was answered. It runs on the answering thread, under a
     * lock, so it must not call this library or wait for the run's thread. It never runs once the run is done. */
    void (*on_wake)(void *user);

    void *user;

    /* Without one of these two, a call that needs approval is rejected. The first is for nacre_run(): it may answer
     * before it returns, or later from another thread. The second is for the event API. */
    void (*on_approval)(nacre_approval *approval, void *user);
    bool approval_events;

    nacre_str trace_id; /* the caller's own, for this run's audit events; at most 256 bytes */

    bool saveable; /* keep a journal, so that the run can be saved if it is suspended */
    /* Go on with the suspended run, and leave the fields from `language` to `fresh` zero. Its pending calls go through
     * the gate and to the approver again, with the same ids. The result is that of the whole run. */
    bool resume;
} nacre_run_options;

/* Runs a script to its end, calling the tools' handlers. */
nacre_status nacre_run(nacre_result **out, nacre_sandbox *sandbox, const nacre_run_options *options, nacre_error *err);

/* Ends the run that is under way, if any, with NACRE_RUN_CANCELLED. Any thread, or a signal handler, may call it.
 * It interrupts nacre_run_wait() but does not call on_wake. A suspended run is dropped, to make way for another. */
void nacre_sandbox_cancel(nacre_sandbox *sandbox);

/* The event API, on which nacre_run() is built. The library never waits: start a run, then ask for the next event
 * until it is done. The run may move to another thread after any event. */

typedef enum {
    NACRE_EVENT_OUTPUT,  /* `stream` and `data` */
    NACRE_EVENT_CALL,    /* `call` is now yours to answer, in any order; `more_calls` if another follows at once */
    NACRE_EVENT_INPUT,   /* the script is reading: call nacre_run_input() once you have something */
    NACRE_EVENT_WAIT,    /* nothing will happen for `timeout_ns`, short of an answer, input or a cancel */
    NACRE_EVENT_DONE,    /* `result` is now yours to free */
    NACRE_EVENT_APPROVAL /* `approval` is now yours to answer */
} nacre_event_type;

typedef struct {
    nacre_event_type type;
    nacre_stream stream;
    nacre_str data;
    nacre_call *call;
    bool more_calls;
    int64_t timeout_ns; /* may be NACRE_UNLIMITED */
    nacre_result *result;
    nacre_approval *approval;
} nacre_event;

nacre_status nacre_run_start(nacre_sandbox *sandbox, const nacre_run_options *options, nacre_error *err);

/* Computes until there is an event. After about `slice_ns` without one, which may be NACRE_UNLIMITED, it gives a
 * NACRE_EVENT_WAIT with no timeout. The event lasts until the next call of this function. After an error the run
 * is over. */
nacre_status nacre_run_next(const nacre_event **out, nacre_sandbox *sandbox, int64_t slice_ns, nacre_error *err);

/* Sleeps until a call is answered, the run is cancelled or the time passes. May return early. */
void nacre_run_wait(nacre_sandbox *sandbox, int64_t timeout_ns);

/* Adds to the run's standard input. Empty `data` ends it. */
nacre_status nacre_run_input(nacre_sandbox *sandbox, nacre_str data, nacre_error *err);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
