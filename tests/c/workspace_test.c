/* Stores, and workspaces through nacre_host.h. tests/workspace has the rest. */
#include <stdio.h>

#include "files.h"
#include "nacre_host.h"
#include "workspace/store.h"

TEST(a_store_honours_conditions) {
    char path[256];
    scratch_make(path);
    nc_store *store;
    nc_version first, absent = {0};
    nc_buf data = nc_buf_make(NULL, 3), names = nc_buf_make(NULL, SIZE_MAX);
    CHECK_OK(nc_store_open(&store, nacre_cstr(path), NC_LIT("tenant"), &check_error));
    CHECK_INT(nc_store_get(&data, &first, store, "a/b", NULL, NULL), NACRE_ENOTFOUND);
    CHECK_OK(nc_store_put(store, "a/b", NC_LIT("one"), &absent, &check_error));
    CHECK_INT(nc_store_put(store, "a/b", NC_LIT("two"), &absent, NULL), NACRE_ESTALE);
    CHECK_OK(nc_store_get(&data, &first, store, "a/b", NULL, &check_error));
    CHECK_STR(nc_buf_str(&data), "one");
    nc_buf_dispose(&data);
    CHECK_OK(nc_store_put(store, "a/b", NC_LIT("three"), &first, &check_error));
    CHECK_INT(nc_store_put(store, "a/b", NC_LIT("four"), &first, NULL), NACRE_ESTALE);
    CHECK_INT(nc_store_get(&data, NULL, store, "a/b", NULL, NULL), NACRE_ELIMIT);
    CHECK_INT(nc_store_put(store, "a/../b", NC_LIT(""), NULL, NULL), NACRE_EINVAL);
    CHECK_OK(nc_store_put(store, "a/c/d", NC_LIT(""), NULL, &check_error));
    CHECK_OK(nc_store_list(&names, store, "a", &check_error));
    CHECK(nc_str_eq(nc_buf_str(&names), NC_LIT("b\0")));
    CHECK_OK(nc_store_delete(store, "a/b", &check_error));
    CHECK_OK(nc_store_delete(store, "a/b", &check_error));
    CHECK_INT(nc_store_put(store, "a/b", NC_LIT("five"), &first, NULL), NACRE_ESTALE);
    nc_buf_dispose(&names);
    nc_store_free(store);
    scratch_remove(path);
}

typedef struct {
    nacre_sandbox *sandbox;
    nacre_workspace *workspace;
} user;

static user arrive(const char *path, const char *settings, const char *code, const char *value) {
    user self = {new_sandbox(NULL)};
    CHECK_OK(nacre_workspace_open(&self.workspace, self.sandbox, nacre_cstr(path), nacre_cstr(settings), &check_error));
    nacre_result *result = run_js(self.sandbox, code);
    CHECK_STR(nacre_result_value(result), value);
    nacre_result_free(result);
    return self;
}

static void leave(user self) {
    nacre_sandbox_free(self.sandbox);
    nacre_workspace_close(self.workspace);
}

TEST(writers_publish_or_keep_their_work) {
    char path[256], settings[128];
    scratch_make(path);
    nacre_revision won, kept;
    user first = arrive(path, "", "for (let i = 0; i < 600; i++) fs.writeFileSync('f' + i, 'x'.repeat(i * i)); 1", "1");
    user second = arrive(path, "{\"publish\": \"success\"}", "fs.writeFileSync('.gitignore', 'a*\\n!ab'); 2", "2");
    CHECK_OK(nacre_workspace_commit(&won, first.workspace, NC_LIT(""), &check_error));
    CHECK_OK(nacre_workspace_finish(&kept, second.workspace, NACRE_RUN_ERROR, &check_error));
    CHECK_INT(nacre_workspace_finish(&kept, second.workspace, NACRE_RUN_OK, NULL), NACRE_ESTALE);
    CHECK(strlen(won.id) == 64 && strcmp(won.id, kept.id) != 0);
    leave(first);
    leave(second);
    (void)snprintf(settings, sizeof settings, "{\"revision\": \"%s\"}", kept.id);
    leave(arrive(path, settings, "fs.readdirSync('.')", "[\".gitignore\"]"));
    scratch_remove(path);
}

TEST(files_outlive_their_workspace) {
    char path[256];
    scratch_make(path);
    user writer = arrive(path, "", "fs.writeFileSync('a', 'one'); 1", "1");
    CHECK_OK(nacre_workspace_commit(NULL, writer.workspace, NC_LIT("first"), &check_error));
    leave(writer);
    user reader = arrive(path, "{\"lease\": true}", "fs.statSync('a').size", "3"), rival = {new_sandbox(NULL)};
    CHECK_INT(nacre_workspace_open(&rival.workspace, rival.sandbox, nacre_cstr(path), NC_LIT(""), NULL), NACRE_ELOCKED);
    nacre_workspace_close(reader.workspace);
    CHECK_OK(nacre_workspace_open(&rival.workspace, rival.sandbox, nacre_cstr(path), NC_LIT(""), &check_error));
    nacre_result *result = run_js(reader.sandbox, "fs.readFileSync('a', 'utf8')");
    CHECK_STR(nacre_result_value(result), "\"one\"");
    nacre_result_free(result);
    nacre_sandbox_free(reader.sandbox);
    leave(rival);
    scratch_remove(path);
}
