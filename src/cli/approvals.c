/* nacre approvals: the stored decisions. */
#include <stdlib.h>
#include <time.h>

#include "cli/cli.h"
#include "cli/granted.h"
#include "cli/options.h"
#include "cli/output.h"

static const nc_usage usage = {
    "approvals", NULL,
    "Usage: nacre approvals [list] [--config FILE] [--json]\n"
    "       nacre approvals revoke (ID... | all) [--config FILE]\n\n"
    "Lists or revokes the decisions that were answered with \"always\". --config keeps to those of one configuration.\n"
    "They are in approvals.json in $NACRE_HOME, or else in $XDG_STATE_HOME/nacre or ~/.local/state/nacre.\n"};

static void add_json(nc_buf *out, const char *before, const nc_json *value) {
    if (!value) return;
    nc_buf json = nc_buf_make(NULL, SIZE_MAX);
    nc_json_write(&json, value, NULL);
    nc_buf_adds(out, before);
    nc_add_escaped(out, nc_buf_str(&json), false);
    nc_buf_dispose(&json);
}

static void add_field(nc_buf *out, const char *before, const nc_json *object, const char *key) {
    nc_buf_adds(out, before);
    nc_add_escaped(out, nc_member_text(object, key), false);
}

static void add_entry(nc_buf *out, const nc_json *entry) {
    const nc_json *decision = nc_json_get(entry, "decision"), *same = nc_json_get(decision, "same");
    add_field(out, "", entry, "id");
    add_field(out, "  ", decision, "verdict");
    add_field(out, " ", decision, "tool");
    add_json(out, " ", nc_json_get(decision, "args"));
    add_json(out, " where ", nc_json_get(decision, "where"));
    if (same && same->type == NC_JSON_OBJECT && same->object.count) add_json(out, " with ", same);
    nacre_str expires = nc_member_text(decision, "expires");
    struct tm end;
    char date[64];
    if (expires.len && gmtime_r(&(time_t){strtoll(expires.ptr, NULL, 10) / 1000}, &end) &&
        strftime(date, sizeof date, "%F %R", &end))
        nc_buf_addf(out, " until %s UTC", date);
    add_field(out, "  (", entry, "owner");
    nc_buf_adds(out, ")\n");
}

static int list(const nc_options *options, const nc_json *entries) {
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    if (options->json) {
        nc_json_write(&text, entries, NULL);
        nc_buf_addc(&text, '\n');
    } else if (entries->array.count == 0) {
        nc_say("no decision is stored");
    }
    for (uint32_t i = 0; !options->json && i < entries->array.count; i++) add_entry(&text, &entries->array.items[i]);
    return nc_output_finish(&text, 0);
}

static int revoke_one(nacre_str id) {
    nacre_error err;
    nacre_status status = nacre_approvals_revoke(NULL, id, &err);
    if (status != NACRE_OK) nc_say("%s", err.message);
    return status == NACRE_OK ? 0 : status == NACRE_ENOTFOUND ? NC_EXIT_REFUSED : NC_EXIT_OWN_ERROR;
}

static int revoke_named(char **ids, const nc_json *entries) {
    if (!ids[0]) return nc_complain("name the decisions to revoke by their ids, or say all");
    bool is_all = strcmp(ids[0], "all") == 0 && !ids[1];
    int worst = 0;
    for (size_t i = 0; is_all ? i < entries->array.count : ids[i] != NULL; i++) {
        int status = revoke_one(is_all ? nc_member_text(&entries->array.items[i], "id") : nacre_cstr(ids[i]));
        worst = NC_MAX(worst, status);
    }
    return worst;
}

static void keep_owned(nc_json *entries, const char *owner) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < entries->array.count; i++)
        if (nc_str_is(nc_member_text(&entries->array.items[i], "owner"), owner))
            entries->array.items[count++] = entries->array.items[i];
    entries->array.count = count;
}

static int run_approvals(const nc_options *options, const void *context) {
    (void)context;
    char **words = options->operands;
    bool revokes = words[0] && strcmp(words[0], "revoke") == 0;
    if (!revokes && words[0] && (strcmp(words[0], "list") != 0 || words[1]))
        return nc_complain("expected list or revoke; see nacre approvals --help");
    nc_arena arena = nc_arena_make(NULL);
    nc_document entries;
    nacre_bytes json;
    nacre_error err;
    nacre_status status = nacre_approvals_list(&json, NULL, &err);
    if (status == NACRE_OK)
        status = nc_document_parse(&entries, &arena, NC_LIT(""), (nacre_str){json.ptr, json.len}, &err);
    if (status == NACRE_OK && options->config) keep_owned(&entries.root, options->owner);
    int exit_status = status != NACRE_OK ? nc_complain("%s", err.message)
                      : revokes          ? revoke_named(words + 1, &entries.root)
                                         : list(options, &entries.root);
    nacre_bytes_free(&json);
    nc_arena_dispose(&arena);
    return exit_status;
}

int nc_approvals_command(char **words) { return nc_options_run(&usage, words, run_approvals, NULL); }
