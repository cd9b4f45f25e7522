#include "agent/action.h"

#include "base/utf8.h"

enum { LONGEST_DESCRIPTION = 300, LONGEST_PREVIEW = 100 };

typedef struct {
    nc_script script; /* the code, whether or not it is or will be saved */
    bool is_saved, is_to_be_saved;
} request;

static const nc_json *given(const nc_json *object, const char *key) {
    const nc_json *value = nc_json_get(object, key);
    return value && value->type != NC_JSON_NULL ? value : NULL;
}

static nacre_status check_shape(const nc_json *args, nacre_error *err) {
    static const char *const keys[] = {"code", "language", "save", "script", "inputs", "version"};
    static const nc_json_type types[] = {NC_JSON_STRING, NC_JSON_STRING, NC_JSON_OBJECT,
                                         NC_JSON_STRING, NC_JSON_OBJECT, NC_JSON_NUMBER};
    if (!args || args->type != NC_JSON_OBJECT)
        return nc_fail(err, NACRE_EINVAL, "the arguments are not a JSON object; send {\"code\": \"...\"}");
    nc_document document = {.root = *args};
    nacre_status status = nc_document_keys(&document, &document.root, keys, NC_COUNT(keys), err);
    for (size_t i = 0; status == NACRE_OK && i < NC_COUNT(keys); i++)
        if (given(args, keys[i])) status = nc_document_expect(&document, given(args, keys[i]), types[i], err);
    if (status == NACRE_OK && !nc_text_at(args, "code").len == !nc_text_at(args, "script").len)
        return nc_fail(err, NACRE_EINVAL, "give either code or the name of a saved script");
    return status;
}

/* The inputs that are given replace the saved ones of the same name. */
static nacre_str merge_inputs(nc_arena *arena, const nc_json *usual, const nc_json *new) {
    nc_buf members = nc_new_text();
    const nc_json *sources[] = {usual, new};
    for (size_t from = 0; from < NC_COUNT(sources); from++) {
        for (uint32_t i = 0; sources[from] && sources[from]->type == NC_JSON_OBJECT && i < sources[from]->object.count;
             i++) {
            const nc_json_member *member = &sources[from]->object.members[i];
            if (from || !nc_json_find(new, member->key))
                nc_write(&members, "%s%T:%J", members.len ? "," : "", member->key, &member->value);
        }
    }
    return nc_format(arena, "{%t}", nc_keep(arena, &members));
}

static nacre_status read_language(nacre_str *out, nacre_str name, nacre_error *err) {
    bool is_shell = nc_str_is(name, "sh") || nc_str_is(name, "bash") || nc_str_is(name, "shell");
    *out = is_shell ? NC_LIT("sh") : NC_LIT("js");
    if (is_shell || !name.len || nc_str_is(name, "js") || nc_str_is(name, "javascript") ||
        nc_str_is(name, "typescript"))
        return NACRE_OK;
    return nc_fail(err, NACRE_EINVAL, "there is no language \"%.*s\" here; write js or sh", NC_FMT(name));
}

static nacre_status read_request(request *out, nc_agent *agent, nc_arena *arena, const nc_json *call,
                                 nacre_error *err) {
    if (!nc_str_is(nc_text_at(call, "name"), "run"))
        return nc_fail(err, NACRE_EINVAL, "the only function is run; call \"%.*s\" from its code",
                       NC_FMT(nc_text_at(call, "name")));
    const nc_json *args = nc_parse(arena, nc_text_at(call, "arguments")), *save = given(args, "save"),
                  *inputs = given(save, "inputs");
    nacre_status status = check_shape(args, err);
    if (status != NACRE_OK) return status;
    nc_script *script = &out->script;
    out->is_saved = nc_text_at(args, "script").len > 0;
    out->is_to_be_saved = save && !out->is_saved;
    if (out->is_saved) {
        status = nc_script_find(script, agent, arena, nc_text_at(args, "script"), nc_number_at(args, "version"), err);
        inputs = nc_parse(arena, script->inputs);
    } else {
        *script = (nc_script){nc_text_at(save, "name"),
                              .description = nc_abridge(arena, nc_text_at(save, "description"), LONGEST_DESCRIPTION),
                              .code = nc_text_at(args, "code")};
        status = read_language(&script->language, nc_text_at(args, "language"), err);
        if (status == NACRE_OK && save) status = nc_script_check_name(script->name, err);
        if (status == NACRE_OK && inputs && inputs->type != NC_JSON_OBJECT)
            return nc_fail(err, NACRE_EINVAL, "save.inputs is an object of values");
    }
    script->inputs = merge_inputs(arena, inputs, given(args, "inputs"));
    return status;
}

/* A saved script gets only its own tools. One that is to be saved gets new interpreters too, as it will have later. */
static nacre_status make_own_sandbox(nacre_sandbox **out, nc_box *box, nc_arena *arena, const request *asked,
                                     nacre_error *err) {
    nc_buf grants = nc_new_text();
    const nc_json *tools = nc_parse(arena, asked->script.tools);
    NC_EACH (tool, tools && tools->type == NC_JSON_ARRAY ? tools : NULL)
        nc_write(&grants, "%s{\"tool\":%J}", grants.len ? "," : "", tool);
    if (!asked->is_saved) nc_buf_adds(&grants, "{\"tool\":\"**\"}");
    nacre_child_options options = {sizeof options, nc_format(arena, "{\"grants\":[%t]}", nc_keep(arena, &grants))};
    return nacre_sandbox_child(out, box->sandbox, &options, err);
}

static nacre_status start(nacre_result **out, nc_box *box, nacre_sandbox *sandbox, const nc_script *script,
                          bool has_inputs, nacre_error *err) {
    nacre_language language = nc_str_is(script->language, "sh") ? NACRE_SH : NACRE_JS;
    if (has_inputs) {
        nacre_str reader = language == NACRE_SH ? NC_LIT("export INPUTS=$(cat)")
                                                : NC_LIT("globalThis.inputs = JSON.parse(fs.readFileSync(0, 'utf8'))");
        nacre_status status =
            nc_box_run(out, box, sandbox,
                       (nacre_run_options){.language = language, .code = reader, .input = script->inputs}, NULL, err);
        if (status != NACRE_OK || nacre_result_status(*out) != NACRE_RUN_OK) return status;
        nacre_result_free(*out);
    }
    return nc_box_run(out, box, sandbox, (nacre_run_options){.language = language, .code = script->code}, NULL, err);
}

static nacre_status resume(nacre_result **out, nacre_sandbox **sandbox, nc_box *box, const nc_answer *answer,
                           nacre_error *err) {
    nacre_status status = nc_box_new_base(sandbox, box, err);
    if (status == NACRE_OK) status = nacre_sandbox_load(*sandbox, answer->save, NC_LIT(""), err);
    return status ? status : nc_box_run(out, box, *sandbox, (nacre_run_options){.resume = true}, answer, err);
}

static nacre_str tools_used(nc_arena *arena, const nacre_result *result) {
    nc_buf names = nc_new_text();
    const nacre_call_record *call;
    for (size_t i = 0; (call = nacre_result_call(result, i)); i++) {
        nacre_str name = nc_format(arena, "%T", call->tool);
        if (call->outcome != NACRE_OUTCOME_DENIED && !strstr(nc_buf_str(&names).ptr, name.ptr))
            nc_write(&names, "%s%t", names.len ? "," : "", name);
    }
    return nc_format(arena, "[%t]", nc_keep(arena, &names));
}

static nacre_status report(nc_action *out, nc_arena *arena, nacre_sandbox *sandbox, const nacre_result *result,
                           nacre_error *err) {
    nacre_bytes bytes;
    bool is_suspended = nacre_result_status(result) == NACRE_RUN_SUSPENDED;
    nacre_status status =
        is_suspended ? nacre_sandbox_save(&bytes, sandbox, NC_LIT(""), err) : nacre_result_text(&bytes, result, err);
    *(is_suspended ? &out->save : &out->text) = nc_keep_bytes(arena, &bytes);
    if (is_suspended) out->pending = nc_at(nc_parse(arena, nacre_result_pending(result)), "0", NC_JSON_OBJECT);
    out->has_failed = nacre_result_status(result) != NACRE_RUN_OK || nacre_result_exit_code(result) != 0;
    if (!nc_trim(out->text).len) out->text = NC_LIT("(no output)");
    return status;
}

static void note_start(nc_agent *agent, nc_arena *arena, const request *asked) {
    nacre_str rest = nc_trim(asked->script.code), line = {0};
    nc_str_split(&line, &rest, '\n');
    nacre_str preview = nc_utf8_prefix(line, LONGEST_PREVIEW);
    nc_agent_note(agent, asked->is_saved ? nc_format(arena, "running the saved script %t", asked->script.name)
                                         : nc_format(arena, "running %t: %t%s", asked->script.language, preview,
                                                     rest.len || preview.len < line.len ? " ..." : ""));
}

nacre_status nc_action_take(nc_action *out, nc_box *box, nc_arena *arena, const nc_json *call, const nc_answer *answer,
                            nacre_error *err) {
    request asked = {0};
    nacre_error mistake;
    *out = (nc_action){.has_failed = true};
    if (read_request(&asked, box->agent, arena, call, &mistake) != NACRE_OK) {
        out->text = nc_format(arena, "Nothing %swas run: %s", answer ? "more " : "", mistake.message);
        return NACRE_OK;
    }
    nacre_sandbox *own = NULL;
    nacre_result *result = NULL;
    bool is_apart = asked.is_saved || asked.is_to_be_saved;
    nacre_status status = answer ? resume(&result, &own, box, answer, err) : nc_box_open(box, err);
    if (status == NACRE_OK && !answer && is_apart) status = make_own_sandbox(&own, box, arena, &asked, err);
    if (status == NACRE_OK && !answer) {
        note_start(box->agent, arena, &asked);
        if (asked.is_saved) out->started = asked.script.name;
        status = start(&result, box, own ? own : box->sandbox, &asked.script,
                       is_apart || asked.script.inputs.len > strlen("{}"), err);
    }
    if (status == NACRE_OK) status = report(out, arena, own ? own : box->sandbox, result, err);
    if (status == NACRE_OK && asked.is_to_be_saved && !out->has_failed && !box->was_rejected) {
        out->to_save = asked.script;
        out->to_save.tools = tools_used(arena, result);
    }
    /* A resumed sandbox has the turn's variables and marks. */
    if (status == NACRE_OK && answer && !asked.is_saved) box->sandbox = own, own = NULL;
    nacre_result_free(result);
    nacre_sandbox_free(own);
    return status;
}
