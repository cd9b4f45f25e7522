/* Each language's own parser is asked, in an empty sandbox, so that no second grammar has to be kept in step. */
#include "cli/incomplete.h"

#include "base/buf.h"

/* Returns NULL if the run could not be made. */
static nacre_result *probe(nacre_sandbox *sandbox, nacre_run_options run) {
    nacre_result *result;
    run.size = sizeof run;
    return nacre_run(&result, sandbox, &run, NULL) == NACRE_OK ? result : NULL;
}

static nacre_result *parse_js(nacre_sandbox *sandbox, nacre_str code, const char *after) {
    nc_buf script = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_adds(&script, "return;");
    nc_buf_add(&script, code);
    nc_buf_adds(&script, after);
    nacre_result *result =
        probe(sandbox, (nacre_run_options){.language = NACRE_JS, .code = nc_buf_str(&script), .fresh = true});
    nc_buf_dispose(&script);
    return result;
}

/* The parser had reached the end if more text changes its error. This text ends any comment or template. */
static bool js_is_incomplete(nacre_sandbox *sandbox, nacre_str code) {
    nacre_result *alone = parse_js(sandbox, code, "");
    const nacre_failure *error = alone ? nacre_result_error(alone) : NULL;
    nacre_result *longer = error ? parse_js(sandbox, code, "\n\n*/`") : NULL;
    const nacre_failure *later = longer ? nacre_result_error(longer) : NULL;
    bool differs = longer && (!later || later->line != error->line || !nc_str_eq(later->message, error->message));
    nacre_result_free(alone);
    nacre_result_free(longer);
    return differs;
}

static bool ends_with_continuation(nacre_str code) {
    size_t backslashes = 0;
    while (backslashes + 2 <= code.len && code.ptr[code.len - 2 - backslashes] == '\\') backslashes++;
    return backslashes % 2 == 1;
}

static bool shell_is_incomplete(nacre_sandbox *sandbox, nacre_language id, nacre_str code) {
    if (ends_with_continuation(code)) return true;
    nacre_result *result =
        probe(sandbox, (nacre_run_options){.language = id, .code = NC_LIT("bash -n"), .input = code});
    const char *complaint = result ? nacre_result_stderr(result).ptr : "";
    bool ended_early = strstr(complaint, "unexpected end of file") || strstr(complaint, "unexpected EOF") ||
                       strstr(complaint, "delimited by end-of-file");
    nacre_result_free(result);
    return ended_early;
}

bool nc_code_is_incomplete(const nc_language *language, nacre_str code) {
    nacre_sandbox *sandbox;
    if (nacre_sandbox_new(&sandbox, NULL, NULL) != NACRE_OK) return false;
    bool is_incomplete =
        language->id == NACRE_JS ? js_is_incomplete(sandbox, code) : shell_is_incomplete(sandbox, language->id, code);
    nacre_sandbox_free(sandbox);
    return is_incomplete;
}
