/* nacre_tree_walk() and nacre_tree_apply(). */
#include <stdio.h>
#include <unistd.h>

#include "files.h"

#define FILE_AT(name, text) {NACRE_ENTRY_FILE, 0644, NC_LIT(name), 7, NC_LIT(text)}
#define FOLDER_AT(name) {NACRE_ENTRY_FOLDER, 0750, NC_LIT(name), 8}
#define LINK_AT(name, target) {NACRE_ENTRY_LINK, 0, NC_LIT(name), 9, NC_LIT(target)}
#define GONE(name) {NACRE_ENTRY_REMOVED, 0, NC_LIT(name)}
#define APPLY(sandbox, ...)                                             \
    nacre_tree_apply(sandbox, NC_LIT(""), (nacre_entry[]){__VA_ARGS__}, \
                     sizeof((nacre_entry[]){__VA_ARGS__}) / sizeof(nacre_entry), &check_error)

static nacre_status describe(const nacre_entry *entry, void *text, nacre_error *err) {
    (void)err;
    nc_buf_addf(text, "%c %.*s %o %d %.*s;", "fdl"[entry->kind], NC_FMT(entry->path), entry->mode, (int)entry->size,
                NC_FMT(entry->data));
    return NACRE_OK;
}

static void check_tree(nacre_sandbox *sandbox, bool enters_mounts, const char *want) {
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    CHECK_OK(nacre_tree_walk(sandbox, NC_LIT("/workspace"), enters_mounts, describe, &text, &check_error));
    CHECK_STR(nc_buf_str(&text), want);
    nc_buf_dispose(&text);
}

static void check_js(nacre_sandbox *sandbox, const char *code, const char *value) {
    nacre_result *result = run_js(sandbox, code);
    CHECK_STR(nacre_result_value(result), value);
    nacre_result_free(result);
}

TEST(entries_change_their_kinds) {
    nacre_sandbox *sandbox = new_sandbox(NULL);
    CHECK_OK(APPLY(sandbox, FOLDER_AT("a"), FILE_AT("a/x", "one"), LINK_AT("b", "a"), FILE_AT("c", "")));
    check_tree(sandbox, false, "d a 750 0 ;f a/x 644 3 ;l b 777 0 a;f c 644 0 ;");
    CHECK_OK(APPLY(sandbox, GONE("a/x"), GONE("a"), GONE("b"), FILE_AT("a", "four"), FOLDER_AT("b"),
                   LINK_AT("b/x", "../a"), FILE_AT("c", "z")));
    check_tree(sandbox, false, "f a 644 4 ;d b 750 0 ;l b/x 777 0 ../a;f c 644 1 ;");
    nacre_sandbox_free(sandbox);
}

TEST(a_batch_needs_a_writable_folder) {
    static const char *const rows[][2] = {{"none", "no such"}, {"file", "not a folder"}, {"/usr", "read-only"}};
    nacre_sandbox *sandbox = new_sandbox(NULL);
    CHECK_OK(APPLY(sandbox, FILE_AT("file", "")));
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        CHECK(nacre_tree_apply(sandbox, nacre_cstr(rows[i][0]), &(nacre_entry)FILE_AT("x", ""), 1, &check_error));
        CHECK_HAS(nacre_cstr(check_error.message), rows[i][1]);
    }
    nacre_sandbox_free(sandbox);
}

TEST(a_refused_batch_changes_nothing) {
    static char large[1 << 20];
    static nacre_source source;
    static const uint8_t hash[32];
    const struct {
        nacre_entry last;
        const char *why;
    } rows[] = {
        {FILE_AT("../x", ""), "cannot be used"},
        {FILE_AT("/tmp/x", ""), "cannot be used"},
        {LINK_AT("x", ""), "cannot be used"},
        {FILE_AT("link/x", ""), "symbolic links"},
        {FILE_AT("link", ""), "another kind"},
        {FILE_AT("folder", ""), "another kind"},
        {FILE_AT("missing/x", ""), "no such"},
        {FILE_AT("old/x", ""), "not a folder"},
        {GONE("folder"), "not empty"},
        {GONE("old"), "twice"},
        {FILE_AT("", ""), "cannot be used"},
        {{NACRE_ENTRY_REMOVED + 1, 0, NC_LIT("x")}, "cannot be used"},
        {{NACRE_ENTRY_FILE, 010000, NC_LIT("x")}, "cannot be used"},
        {{NACRE_ENTRY_FILE, 0, {large, 5000}}, "too long"},
        {{NACRE_ENTRY_FILE, 0, NC_LIT("x"), .source = &source}, "cannot be used"},
        {{NACRE_ENTRY_FILE, 0, NC_LIT("x"), .size = -1, .sha256 = hash, .source = &source}, "cannot be used"},
        {{NACRE_ENTRY_FOLDER, 0, NC_LIT("x"), .sha256 = hash, .source = &source}, "cannot be used"},
        {{NACRE_ENTRY_FILE, 0, NC_LIT("x"), 0, {large, sizeof large}}, "files_mb"},
    };
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        check_row("%zu", i);
        nacre_sandbox *sandbox = new_sandbox("{\"limits\": {\"files_mb\": 1, \"file_count\": 4}}");
        CHECK_OK(APPLY(sandbox, FOLDER_AT("folder"), FILE_AT("folder/x", ""), LINK_AT("link", "folder"),
                       FILE_AT("old", "")));
        CHECK(APPLY(sandbox, GONE("old"), rows[i].last) != NACRE_OK);
        CHECK_HAS(nacre_cstr(check_error.message), rows[i].why);
        CHECK_INT(APPLY(sandbox, GONE("old"), FILE_AT("y", ""), FILE_AT("z", "")), NACRE_ELIMIT);
        check_tree(sandbox, false, "d folder 750 0 ;f folder/x 644 0 ;l link 777 0 folder;f old 644 0 ;");
        CHECK_OK(APPLY(sandbox, GONE("old"), FILE_AT("y", "")));
        nacre_sandbox_free(sandbox);
    }
}

TEST(mounts_are_entered_on_request_and_keep_their_modes) {
    char host[256];
    scratch_make(host);
    scratch_put(host, "x", "host");
    for (nacre_mount_mode mode = NACRE_MOUNT_OVERLAY; mode <= NACRE_MOUNT_RW; mode++) {
        nacre_sandbox *sandbox = new_sandbox(NULL);
        CHECK_OK(nacre_sandbox_mount(sandbox, nacre_cstr(host), NC_LIT("/workspace/m"), mode, &check_error));
        CHECK_INT(APPLY(sandbox, GONE("m/x"), FILE_AT("a", ""), FILE_AT("m/y", "new")) == NACRE_OK,
                  mode != NACRE_MOUNT_RO);
        CHECK_INT(nacre_tree_apply(sandbox, NC_LIT("m"), NULL, 0, NULL) == NACRE_OK, mode != NACRE_MOUNT_RO);
        check_tree(sandbox, false, mode == NACRE_MOUNT_RO ? "" : "f a 644 0 ;");
        if (mode != NACRE_MOUNT_RO) check_tree(sandbox, true, "f a 644 0 ;d m 700 0 ;f m/y 644 3 ;");
        nacre_sandbox_free(sandbox);
    }
    scratch_remove(host);
}

typedef struct {
    nacre_source source;
    int users, reads;
    bool fails;
} counted_source;

static nacre_status give(char *out, size_t size, nacre_source *source, const uint8_t *sha256,
                         bool (*should_stop)(void *user), void *user, nacre_error *err) {
    (void)should_stop, (void)user;
    counted_source *self = (counted_source *)source;
    self->reads++;
    memset(out, sha256[0], size);
    (void)snprintf(err->message, sizeof err->message, "out of reach");
    return self->fails ? NACRE_ESYSTEM : NACRE_OK;
}

static void count_user(nacre_source *source, int change) { ((counted_source *)source)->users += change; }

TEST(a_source_is_read_only_when_bytes_are_needed) {
    static const uint8_t hash[32] = "x";
    counted_source lazy = {{give, count_user}};
    nacre_sandbox *sandbox = new_sandbox(NULL), *fork, *loaded = new_sandbox(NULL);
    for (const char *name = "abcde"; *name; name++)
        CHECK_OK(APPLY(sandbox, {NACRE_ENTRY_FILE, 0644, {name, 1}, 0, {0}, 70000, hash, &lazy.source}));
    check_js(sandbox, "fs.renameSync('a', 'z'); fs.writeFileSync('b', 'new'); fs.statSync('z').size", "70000");
    CHECK_OK(nacre_sandbox_fork(&fork, sandbox, &check_error));
    CHECK(lazy.reads == 0 && lazy.users == 8);
    check_js(fork, "fs.appendFileSync('c', '!'); fs.readFileSync('c', 'utf8').slice(-3)", "\"xx!\"");
    check_js(fork, "fs.truncateSync('d', 2); fs.readFileSync('d', 'utf8')", "\"xx\"");
    CHECK_INT(lazy.reads, 2);
    nacre_bytes bytes;
    lazy.fails = true;
    check_js(sandbox, "try { fs.appendFileSync('e', '!') } catch (e) { return e.code }", "\"EIO\"");
    CHECK_INT(nacre_file_read(&bytes, sandbox, NC_LIT("e"), &check_error), NACRE_ESYSTEM);
    CHECK_HAS(nacre_cstr(check_error.message), "out of reach");
    CHECK_INT(nacre_sandbox_save(&bytes, sandbox, NC_LIT(""), &check_error), NACRE_ESYSTEM);
    lazy.fails = false;
    CHECK_OK(nacre_sandbox_save(&bytes, sandbox, NC_LIT(""), &check_error));
    nacre_sandbox_free(sandbox);
    nacre_sandbox_free(fork);
    CHECK_INT(lazy.users, 0);
    CHECK_OK(nacre_sandbox_load(loaded, (nacre_str){bytes.ptr, bytes.len}, NC_LIT(""), &check_error));
    check_js(loaded, "fs.readFileSync('e', 'utf8') === 'x'.repeat(70000)", "true");
    nacre_bytes_free(&bytes);
    nacre_sandbox_free(loaded);
}

static void change_files(nacre_call *call, void *sandbox) {
    CHECK_OK(APPLY(sandbox, GONE("old"), FOLDER_AT("made"), FILE_AT("made/x", "by the tool")));
    nacre_call_return(call, NC_LIT("1"));
}

static void decide(nacre_approval *approval, void *verdict) {
    nacre_approval_answer(approval, &(nacre_decision){sizeof(nacre_decision), *(nacre_verdict *)verdict}, NULL);
}

static void answer(nacre_call *call, void *user) {
    (void)user;
    nacre_call_return(call, NC_LIT("2"));
}

static nacre_sandbox *with_tools(nacre_tool_fn first) {
    nacre_sandbox *sandbox =
        new_sandbox("{\"grants\":[{\"tool\":\"*\"}],\"guards\":[{\"tool\":\"b\",\"then\":\"ask\"}]}");
    CHECK_OK(nacre_sandbox_add_tool(sandbox, &(nacre_tool){sizeof(nacre_tool), NC_LIT("a"), .handler = first, sandbox},
                                    &check_error));
    CHECK_OK(nacre_sandbox_add_tool(sandbox, &(nacre_tool){sizeof(nacre_tool), NC_LIT("b"), .handler = answer},
                                    &check_error));
    return sandbox;
}

TEST(a_batch_during_a_run_is_a_change_and_is_replayed) {
    nacre_sandbox *sandbox = with_tools(change_files), *loaded = with_tools(answer);
    CHECK_OK(APPLY(sandbox, FILE_AT("old", "")));
    CHECK_OK(nacre_sandbox_set_provenance(sandbox, NC_LIT("{\"marks\":[\"z\"],\"origin\":\"here\"}"), &check_error));
    nacre_verdict verdict = NACRE_SUSPEND;
    nacre_run_options run = {sizeof run, .user = &verdict, .on_approval = decide, .saveable = true};
    run.code = NC_LIT("await a(); const text = fs.readFileSync('made/x', 'utf8'); await b(); return text");
    nacre_result *result;
    nacre_bytes save, json;
    CHECK_OK(nacre_run(&result, sandbox, &run, &check_error));
    nacre_result_free(result);
    CHECK_OK(nacre_sandbox_save(&save, sandbox, NC_LIT(""), &check_error));
    CHECK_OK(nacre_sandbox_load(loaded, (nacre_str){save.ptr, save.len}, NC_LIT(""), &check_error));
    verdict = NACRE_APPROVE;
    run = (nacre_run_options){sizeof run, .user = &verdict, .on_approval = decide, .resume = true};
    CHECK_OK(nacre_run(&result, loaded, &run, &check_error));
    CHECK_STR(nacre_result_value(result), "\"by the tool\"");
    CHECK_OK(nacre_sandbox_changes(&json, loaded, &check_error));
    CHECK_STR(nacre_cstr(json.ptr), "{\"written\":[\"made/x\"],\"removed\":[\"old\"]}");
    nacre_bytes_free(&json);
    CHECK_OK(nacre_sandbox_provenance(&json, loaded, &check_error));
    CHECK_STR(nacre_cstr(json.ptr), "{\"marks\":[\"z\",\"a\",\"b\"],\"origin\":\"here\"}");
    nacre_bytes_free(&json);
    nacre_bytes_free(&save);
    nacre_result_free(result);
    nacre_sandbox_free(sandbox);
    nacre_sandbox_free(loaded);
}

TEST(the_host_gets_no_more_of_a_target_than_was_checked) {
    char host[256], path[300], target[64];
    scratch_make(host);
    nacre_sandbox *sandbox = new_sandbox(NULL);
    CHECK_OK(nacre_sandbox_mount(sandbox, nacre_cstr(host), NC_LIT("/workspace"), NACRE_MOUNT_RW, &check_error));
    CHECK_OK(APPLY(sandbox, {NACRE_ENTRY_LINK, 0, NC_LIT("l"), 9, {"a/../../outside", 1}}));
    (void)snprintf(path, sizeof path, "%s/l", host);
    CHECK_INT(readlink(path, target, sizeof target), 1);
    nacre_sandbox_free(sandbox);
    scratch_remove(host);
}
