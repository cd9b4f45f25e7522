#include "exec/tool.h"

#include <poll.h>
#include <stdlib.h>

#include "base/base64.h"
#include "base/utf8.h"
#include "exec/job.h"
#include "tools/builtin.h"
#include "tools/exposure.h"

#define JSON(...) #__VA_ARGS__

/* clang-format off */
static const char input_schema[] = JSON({
    "type": "object", "required": ["argv"], "additionalProperties": false,
    "properties": {
        "argv": {"type": "array", "items": {"type": "string"}, "minItems": 1,
                 "description": "The program and each argument. No shell reads them."},
        "cwd": {"type": "string", "description": "A folder in /workspace, which is the default."},
        "env": {"type": "object", "additionalProperties": {"type": "string"}},
        "stdin": {"description": "Text or bytes."},
        "timeout_ms": {"type": "integer", "minimum": 1}}});

static const char output_schema[] = JSON({
    "type": "object", "required": ["exit_code", "stdout", "stderr"],
    "properties": {
        "exit_code": {"type": "integer"},
        "stdout": {"type": "string", "description": "A Uint8Array if it is not UTF-8."},
        "stderr": {"type": "string"}}});
/* clang-format on */

enum { TURN_CHECK_MS = 5 };

typedef struct {
    nacre_call *call;
    nc_arena arena;
    nc_buf input;
    nc_exec_settings settings;
    nc_exec_request request;
    nc_exec_copy copy;
    nc_exec_result result;
} execution;

static nacre_status read_argv(execution *self, const nc_json *list, nacre_error *err) {
    const char **argv = self->request.argv = nc_arena_alloc(&self->arena, list->array.count + 1, sizeof *argv);
    for (uint32_t i = 0; argv && i < list->array.count; i++) {
        if (nc_str_has(list->array.items[i].text, 0)) return nc_fail(err, NACRE_EINVAL, "argv cannot contain NUL");
        if ((argv[i] = nc_arena_copy(&self->arena, list->array.items[i].text).ptr) == NULL) argv = NULL;
    }
    return argv ? NACRE_OK : nc_out_of_memory(err);
}

static nacre_status read_env(execution *self, const nc_json *object, nacre_error *err) {
    const nc_json_member *wrong = nc_exec_variables(&self->request.env, &self->arena, object);
    if (wrong)
        return nc_fail(err, NACRE_EINVAL, "the variable \"%.*s\" needs a name of letters, digits and _, and no NUL",
                       NC_FMT(wrong->key));
    return self->request.env ? NACRE_OK : nc_out_of_memory(err);
}

/* What is left is looked up among the folders, where nothing absolute and no ".." is found. */
static nacre_status read_cwd(execution *self, nacre_str path, nacre_error *err) {
    if (nc_str_has(path, 0)) return nc_fail(err, NACRE_EINVAL, "cwd cannot contain NUL");
    if (nc_str_is(path, "/workspace")) return NACRE_OK;
    nc_buf clean = nc_buf_make(NULL, SIZE_MAX);
    if (nc_str_starts(path, NC_LIT("/workspace/")))
        path = nc_str_from(path, strlen("/workspace/"));
    else if (nc_str_starts(path, NC_LIT("/")))
        nc_buf_addc(&clean, '/');
    for (nacre_str part; nc_str_split(&part, &path, '/');) {
        if (!part.len || nc_str_is(part, ".")) continue;
        if (clean.len) nc_buf_addc(&clean, '/');
        nc_buf_add(&clean, part);
    }
    if (clean.len) self->request.cwd = nc_arena_copy(&self->arena, nc_buf_str(&clean)).ptr;
    bool is_read = clean.status == NACRE_OK && (!clean.len || self->request.cwd);
    nc_buf_dispose(&clean);
    return is_read ? NACRE_OK : nc_out_of_memory(err);
}

static nacre_status read_input(execution *self, const nc_json *value, nacre_error *err) {
    if (value->type == NC_JSON_STRING) {
        self->request.input = value->text;
        return NACRE_OK;
    }
    const nc_json *bytes = nc_json_get(value, "$bytes");
    if (!bytes || value->object.count != 1 || bytes->type != NC_JSON_STRING || !nc_base64_is_canonical(bytes->text))
        return nc_fail(err, NACRE_EINVAL, "stdin must be text or bytes");
    nc_base64_decode(&self->input, bytes->text);
    self->request.input = nc_buf_str(&self->input);
    return self->input.status == NACRE_OK ? NACRE_OK : nc_out_of_memory(err);
}

/* It can only be shorter than the configuration's. The schema lets an integer be written as 1e3. */
static nacre_status read_timeout(execution *self, const nc_json *number, nacre_error *err) {
    const char *text = nc_arena_copy(&self->arena, number->text).ptr;
    if (!text) return nc_out_of_memory(err);
    double timeout_ms = strtod(text, NULL);
    if (timeout_ms < (double)self->settings.timeout_ms) self->settings.timeout_ms = (int64_t)timeout_ms;
    return NACRE_OK;
}

static nacre_status read_arguments(execution *self, nacre_error *err) {
    nc_json args;
    if (nc_json_parse(&args, &(nc_json_reader){&self->arena}, nacre_call_args(self->call)) != NACRE_OK)
        return nc_out_of_memory(err);
    const nc_json *value;
    nacre_status status = read_argv(self, nc_json_get(&args, "argv"), err);
    if (status == NACRE_OK && (value = nc_json_get(&args, "env"))) status = read_env(self, value, err);
    if (status == NACRE_OK && (value = nc_json_get(&args, "cwd"))) status = read_cwd(self, value->text, err);
    if (status == NACRE_OK && (value = nc_json_get(&args, "stdin"))) status = read_input(self, value, err);
    if (status == NACRE_OK && (value = nc_json_get(&args, "timeout_ms"))) status = read_timeout(self, value, err);
    return status;
}

static nacre_status write_result(nc_buf *out, const nc_exec_result *result, nacre_error *err) {
    nacre_str output = nc_buf_str(&result->output[0]);
    nc_buf_addf(out, "{\"exit_code\":%d,\"stdout\":", result->exit_code);
    if (nc_utf8_valid(output)) {
        nc_json_write_string(out, output);
    } else {
        nc_buf_adds(out, "{\"$bytes\":\"");
        nc_base64_encode(out, output);
        nc_buf_adds(out, "\"}");
    }
    nc_buf_adds(out, ",\"stderr\":");
    nc_json_write_string(out, nc_buf_str(&result->output[1]));
    nc_buf_addc(out, '}');
    if (out->status == NACRE_ELIMIT)
        return nc_fail(err, NACRE_ELIMIT, "the output is over the limit tool_result_bytes");
    return out->status == NACRE_OK ? NACRE_OK : nc_out_of_memory(err);
}

/* The answer is made first, so that a call whose changes were kept does not then fail. */
static nacre_status execute(nc_buf *answer, execution *self, nacre_error *err) {
    nacre_status status = nc_exec_take(&self->copy, self->call, err);
    self->request.files = &self->copy.files;
    self->request.most = self->copy.most;
    self->settings.read_only |= self->copy.is_read_only;
    self->settings.output_bytes = NC_MIN(self->settings.output_bytes, nacre_call_result_limit(self->call));
    if (status == NACRE_OK) status = nc_exec_run(&self->result, &self->settings, &self->request, err);
    if (status == NACRE_OK) status = write_result(answer, &self->result, err);
    return status == NACRE_OK ? nc_exec_give_back(self->call, &self->copy, &self->result.changes, err) : status;
}

static bool is_cancelled(void *call) { return nacre_call_cancelled(call); }

static bool take_turn(nc_exec_tool *tool, const nc_worker *worker, const nacre_call *call) {
    for (; !*worker->closing && !nacre_call_cancelled(call); poll(NULL, 0, TURN_CHECK_MS)) {
        int64_t running = tool->running;
        if (running < tool->concurrency && atomic_compare_exchange_strong(&tool->running, &running, running + 1))
            return true;
    }
    return false;
}

/* Standard error is scrubbed before it is cut, which could leave half of a secret. */
static void fail(const execution *self, const nacre_host *host, const nacre_error *why) {
    nc_buf message = nc_buf_make(NULL, SIZE_MAX), clean = message;
    const nc_buf *said = &self->result.output[1];
    nacre_str complaint = nc_exec_complaint(nc_exposure_replace(&clean, host, nc_buf_str(said)) ? &clean : said);
    nc_buf_addf(&message, "exec.run: %s. %s.%s", why->message,
                self->copy.may_be_torn ? "Some of the changes may have been made" : "No file was changed",
                complaint.len ? " Its standard error ended with: " : "");
    nc_buf_add(&message, complaint);
    nacre_call_fail(self->call, nc_buf_str(&message));
    nc_buf_dispose(&message);
    nc_buf_dispose(&clean);
}

static void serve(nc_worker *worker, nacre_call *call) {
    const nacre_host *host = ((const nc_host_tool *)nacre_call_user(call))->host;
    nc_exec_tool *tool = host->exec;
    execution self = {call, .input = nc_buf_make(NULL, SIZE_MAX), tool->settings,
                      .request = {.worker = worker, .is_cancelled = is_cancelled, .user = call}};
    nc_buf answer = nc_buf_make(NULL, (size_t)nacre_call_result_limit(call));
    nacre_error why = {"the program was stopped before it began"};
    bool has_turn = read_arguments(&self, &why) == NACRE_OK && take_turn(tool, worker, call);
    if (has_turn && execute(&answer, &self, &why) == NACRE_OK)
        nacre_call_return(call, nc_buf_str(&answer));
    else
        fail(&self, host, &why);
    nc_buf_dispose(&answer);
    nc_exec_result_dispose(&self.result);
    nc_exec_tree_dispose(&self.copy.files);
    nc_buf_dispose(&self.input);
    nc_arena_dispose(&self.arena);
    if (has_turn) tool->running--;
}

nacre_status nc_define_exec_run(nc_host_tool *tool, nacre_error *err) {
    nacre_host *host = tool->host;
    const nc_json *section = nc_json_get(&host->config.root, "exec");
    if (section && section->type == NC_JSON_FALSE) return NACRE_OK;
    if ((host->exec = nc_arena_alloc(&host->arena, 1, sizeof *host->exec)) == NULL) return nc_out_of_memory(err);
    nacre_status status = nc_exec_tool_load(host->exec, host, section, err);
    if (status != NACRE_OK) return status;
    const nc_exec_settings *settings = &host->exec->settings;
    nc_buf description = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_addf(&description,
                "Runs a native program outside the sandbox, %s the network, and gives its output whatever its exit "
                "code. Of the sandbox's files it sees only /workspace, %s. Name them by relative paths.",
                settings->network ? "with" : "without",
                settings->read_only ? "which it cannot change" : "and its changes there are kept");
    tool->definition = (nacre_tool){sizeof(nacre_tool), NC_LIT("exec.run"), nc_config_keep(host, &description),
                                    nacre_cstr(input_schema), nacre_cstr(output_schema)};
    tool->serve = serve;
    return tool->definition.description.ptr ? NACRE_OK : nc_out_of_memory(err);
}
