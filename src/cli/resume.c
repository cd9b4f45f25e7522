/* nacre resume. All that can be refused comes before the claim, so that a mistake does not use the save up. */
#include "cli/resume.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/json.h"
#include "cli/cli.h"
#include "cli/output.h"
#include "cli/run.h"
#include "cli/suspend.h"
#include "tools/read.h"

#define HELP                                                                                                 \
    "Usage: nacre resume FILE [OPTION...] (--approve ID | --reject ID)...\n\n"                               \
    "Goes on with a run that --suspend saved, once only. No call is made again and no output is repeated.\n" \
    "Give the same --config, --mount and --workspace as before. The saved policy stays in force.\n"          \
    "A pending call that gets no decision is asked about at a terminal, or else saved to FILE again.\n"

struct nc_resumption {
    const nc_json *pending;
};

typedef struct {
    char text[24];
} digits;

static digits digits_of(uint64_t id) {
    digits number;
    (void)snprintf(number.text, sizeof number.text, "%" PRIu64, id);
    return number;
}

static bool is_pending(const nc_resumption *resumption, const char *id) {
    for (uint32_t i = 0; i < resumption->pending->array.count; i++)
        if (nc_str_is(nc_json_get(&resumption->pending->array.items[i], "id")->text, id)) return true;
    return false;
}

bool nc_resumption_has(const nc_resumption *resumption, uint64_t id) {
    digits number = digits_of(id);
    return resumption && is_pending(resumption, number.text);
}

/* Returns the index of the first decision about the call, or SIZE_MAX. */
static size_t find_decision(bool *approves, const nc_options *options, const char *id) {
    const char *given;
    for (size_t i = 0; (given = nc_options_decided(approves, options, i)) != NULL; i++)
        if (strcmp(given, id) == 0) return i;
    return SIZE_MAX;
}

bool nc_resumption_answer(const nc_resumption *resumption, const nc_options *options, nacre_approval *approval) {
    digits id = digits_of(nacre_approval_id(approval));
    bool approves;
    if (!resumption || find_decision(&approves, options, id.text) == SIZE_MAX) return false;
    nacre_decision decision = {sizeof decision, approves ? NACRE_APPROVE : NACRE_REJECT};
    nacre_approval_answer(approval, &decision, NULL);
    return true;
}

static int refuse_with_list(const nc_resumption *resumption) {
    nc_buf json = nc_buf_make(NULL, SIZE_MAX);
    nc_json_write(&json, resumption->pending, NULL);
    nc_suspend_list(nc_buf_str(&json));
    nc_buf_dispose(&json);
    return NC_EXIT_OWN_ERROR;
}

static int check_decisions(const nc_options *options, const nc_resumption *resumption) {
    bool approves;
    size_t count = 0;
    for (const char *id; (id = nc_options_decided(&approves, options, count)) != NULL; count++) {
        if (find_decision(&approves, options, id) < count) return nc_complain("the call %s is decided twice", id);
        if (is_pending(resumption, id)) continue;
        nc_say("no pending call has the id \"%s\"; these wait:", id);
        return refuse_with_list(resumption);
    }
    if (count) return 0;
    nc_say("give --approve ID or --reject ID; these calls wait:");
    return refuse_with_list(resumption);
}

static int load(const nc_options *options, const char *path) {
    nc_buf save = nc_buf_make(NULL, SIZE_MAX), key = nc_buf_make(NULL, PATH_MAX);
    nacre_error err;
    int status = nc_read_file(&save, path, &err) == NACRE_OK ? 0 : nc_complain("%s", err.message);
    if (status == 0 && !nc_suspend_key(&key, false)) status = NC_EXIT_OWN_ERROR;
    if (status == 0 && nacre_sandbox_load(options->sandbox, nc_buf_str(&save), nc_buf_str(&key), &err) != NACRE_OK)
        status = nc_complain("%s: %s", path, err.message);
    nc_buf_dispose(&save);
    nc_buf_dispose(&key);
    return status;
}

/* Without it the run would go on, and its files would be lost. */
static int check_workspace(const nc_options *options) {
    nacre_bytes json;
    nacre_error err;
    if (nacre_sandbox_provenance(&json, options->sandbox, &err) != NACRE_OK) return nc_complain("%s", err.message);
    bool had_one = !strstr(json.ptr, "\"origin\":\"\"");
    nacre_bytes_free(&json);
    if (had_one == (options->workspace->url != NULL)) return 0;
    return nc_complain(had_one ? "the saved run has a workspace; give --workspace again"
                               : "the saved run has no workspace; leave --workspace out");
}

static int go_on(const nc_options *options, const nc_json *suspension) {
    if (suspension->type != NC_JSON_OBJECT) return nc_complain("%s has no suspended run", options->operands[0]);
    nc_resumption resumption = {nc_json_get(suspension, "pending")};
    int status = check_decisions(options, &resumption);
    if (status != 0) return status;
    bool approves, decides_all = nc_options_decided(&approves, options, resumption.pending->array.count - 1) != NULL;
    if ((options->suspend || !decides_all) &&
        !nc_suspend_prepare(options->suspend ? options->suspend : options->operands[0]))
        return NC_EXIT_OWN_ERROR;
    if (check_workspace(options) != 0 || nc_options_open_workspace(options) != 0) return NC_EXIT_OWN_ERROR;
    return nc_suspend_claim(nc_json_get(suspension, "id")->text) ? nc_run_resumed(options, &resumption)
                                                                 : NC_EXIT_OWN_ERROR;
}

static int resume(const nc_options *options, const void *context) {
    (void)context;
    if (!options->operands[0] || options->operands[1])
        return nc_complain("nacre resume takes one FILE, which --suspend wrote; see nacre resume --help");
    int status = load(options, options->operands[0]);
    if (status != 0) return status;
    nc_arena arena = nc_arena_make(NULL);
    nacre_bytes json;
    nc_json suspension;
    if (nacre_sandbox_suspension(&json, options->sandbox, NULL) == NACRE_OK &&
        nc_json_parse(&suspension, &(nc_json_reader){&arena}, (nacre_str){json.ptr, json.len}) == NACRE_OK)
        status = go_on(options, &suspension);
    else
        status = nc_complain("cannot list the pending calls of %s", options->operands[0]);
    nacre_bytes_free(&json);
    nc_arena_dispose(&arena);
    return status;
}

int nc_resume_command(char **words) {
    return nc_options_run(&(nc_usage){"resume", NULL, HELP, .resumes = true}, words, resume, NULL);
}
