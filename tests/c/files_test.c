/* The layout, the quotas, the record of changes and the public functions. */
#include <stdio.h>

#include "files.h"

static nacre_status put(files *box, const char *path, nacre_str data) {
    return nacre_file_write(box->sandbox, nacre_cstr(path), data, &check_error);
}

static void check_changes(files *box, const char *want) {
    nacre_bytes json;
    CHECK_OK(nacre_sandbox_changes(&json, box->sandbox, &check_error));
    CHECK_STR(((nacre_str){json.ptr, json.len}), want);
    nacre_bytes_free(&json);
}

TEST(the_layout) {
    static const struct {
        const char *path, *read, *write;
    } rows[] = {
        {"/new", "ENOENT", "EROFS"},   {"/usr/bin/new", "ENOENT", "EROFS"},  {"/tools/absent.d.ts", "ENOENT", "EROFS"},
        {"/dev/null", "", "ok"},       {"/dev/stdout", "ENOENT", "EROFS"},   {"/tmp/../../tmp/a", "ENOENT", "ok"},
        {"/bin/", "EISDIR", "EISDIR"}, {"/dev/null/a", "ENOTDIR", "ENOTDIR"}};
    files box = files_open("{\"grants\": [{\"tool\": \"**\"}]}");
    CHECK(!box.kernel->fs);
    CHECK_STR(files_names(&box, "/"), "bin dev tmp tools usr workspace ");
    CHECK_STR(files_names(&box, "/tools"), "");
    nacre_tool tool = {sizeof tool, NC_LIT("a.b"), NC_LIT("Does b.")};
    CHECK_OK(nacre_sandbox_add_tool(box.sandbox, &tool, &check_error));
    CHECK_STR(files_names(&box, "/tools"), "a.b.d.ts ");
    CHECK_HAS(files_get(&box, "/tools/a.b.d.ts"), "Promise<");
    CHECK_INT(box.kernel->fs->used.bytes, 0);
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        check_row("%s", rows[i].path);
        CHECK_STR(files_get(&box, rows[i].path), rows[i].read);
        CHECK_STR(nacre_cstr(files_error_name(files_put(&box, rows[i].path, "x"))), rows[i].write);
    }
    files_close(&box);
}

TEST(a_tool_that_is_not_granted_has_no_declaration) {
    files box = files_open("{\"grants\": [{\"tool\": \"open.*\"}]}");
    CHECK_OK(nacre_sandbox_add_tool(box.sandbox, &(nacre_tool){sizeof(nacre_tool), NC_LIT("open.a")}, &check_error));
    CHECK_OK(nacre_sandbox_add_tool(box.sandbox, &(nacre_tool){sizeof(nacre_tool), NC_LIT("shut.a")}, &check_error));
    CHECK_STR(files_names(&box, "/tools"), "open.a.d.ts ");
    CHECK_STR(files_get(&box, "/tools/shut.a.d.ts"), "ENOENT");
    files_close(&box);
}

static void swap_files(nacre_call *call, void *sandbox) {
    nacre_bytes text;
    CHECK_OK(nacre_file_read(&text, sandbox, NC_LIT("open"), &check_error));
    CHECK_OK(nacre_file_write(sandbox, NC_LIT("d/copy"), (nacre_str){text.ptr, text.len}, &check_error));
    CHECK_OK(nacre_file_write(sandbox, NC_LIT("open"), NC_LIT("replaced"), &check_error));
    CHECK_OK(nacre_file_remove(sandbox, NC_LIT("open"), &check_error));
    nacre_bytes_free(&text);
    nacre_call_return(call, NC_LIT("null"));
}

TEST(the_caller_can_use_files_that_a_waiting_script_has_open) {
    nacre_sandbox *sandbox = new_sandbox("{\"grants\": [{\"tool\": \"swap\"}]}");
    nacre_tool tool = {sizeof tool, NC_LIT("swap"), .handler = swap_files, .user = sandbox};
    CHECK_OK(nacre_sandbox_add_tool(sandbox, &tool, &check_error));
    nacre_result *result = run_js(sandbox, "const fs = require('fs'), fd = fs.openSync('open', 'w+');"
                                           "fs.writeSync(fd, 'one'); await swap(); fs.writeSync(fd, '!');"
                                           "[fs.readFileSync('d/copy', 'utf8'), fs.readFileSync(fd, 'utf8'),"
                                           " fs.existsSync('open')]");
    CHECK_STR(nacre_result_value(result), "[\"one\",\"aced\",false]");
    nacre_result_free(result);
    nacre_sandbox_free(sandbox);
}

TEST(dev_fd_duplicates_a_descriptor) {
    files box = files_open(NULL);
    int32_t ends[2];
    nc_stat stat = {0};
    CHECK_INT(SYS(&box, pipe, arg_out(ends, sizeof ends)), 0);
    CHECK_INT(SYS(&box, stat, arg_text("/dev/fd/1"), arg_number(0), arg_out(&stat, sizeof stat)), 0);
    CHECK_INT(stat.type, NC_TYPE_PIPE);
    CHECK_INT(files_put(&box, "/dev/stdout", "piped"), 0);
    CHECK_STR(files_get(&box, "/dev/stdin"), "piped");
    CHECK_STR(files_get(&box, "/dev/fd/1"), "EACCES");
    files_close(&box);
}

TEST(a_large_listing_is_ordered_and_survives_changes) {
    enum { COUNT = 100000 };
    files box = files_open("{\"limits\": {\"cpu_ms\": null}}");
    char name[16], record[10];
    for (int i = 0; i < COUNT; i++) {
        (void)snprintf(name, sizeof name, "%06d", i * 7919 % COUNT);
        CHECK_INT(files_put(&box, name, ""), 0);
    }
    CHECK_INT(files_put(&box, "one too many", ""), -NC_ENOSPC);
    int64_t fd = files_open_path(&box, ".", NC_O_READ);
    for (int i = 0; i < COUNT; i++) {
        (void)snprintf(name, sizeof name, "%06d", i);
        CHECK_INT(SYS(&box, readdir, arg_fd(&box, fd), arg_out(record, sizeof record)), 8);
        CHECK_STR(nacre_cstr(record + 1), name);
        CHECK_INT(SYS(&box, remove, arg_text(name)), 0);
    }
    CHECK_INT(box.kernel->fs->used.bytes + box.kernel->fs->used.count, 0);
    files_close(&box);
}

TEST(a_very_deep_tree_needs_no_stack) {
    files box = files_open("{\"limits\": {\"cpu_ms\": null}}");
    for (int i = 0; i < 100000; i++)
        CHECK_INT(SYS(&box, mkdir, arg_text("d"), arg_number(0755)) | SYS(&box, chdir, arg_text("d")), 0);
    CHECK_INT(SYS(&box, rename, arg_text("/workspace/d"), arg_text("/tmp/d")), 0);
    CHECK_INT(SYS(&box, realpath, arg_text("."), arg_out(NULL, 0)), 200004);
    files_close(&box);
}

TEST(the_quota_holds_until_the_last_descriptor_closes) {
    static char block[100001];
    memset(block, 'x', sizeof block - 1);
    char host[256];
    scratch_make(host);
    for (int is_mounted = 0; is_mounted < 2; is_mounted++) {
        files box = files_open("{\"limits\": {\"files_mb\": 1}}");
        if (is_mounted) files_mount(&box, host, "/workspace", NACRE_MOUNT_RW);
        int64_t fd = files_open_path(&box, "a", NC_O_WRITE | NC_O_CREATE), total = 0, written;
        while ((written = SYS(&box, write, arg_fd(&box, fd), arg_text(block), arg_number(-1))) > 0) total += written;
        CHECK(written == -NC_ENOSPC && total > 900000 && total < 1 << 20);
        CHECK_INT(SYS(&box, remove, arg_text("a")), 0);
        CHECK_INT(files_put(&box, "b", block), -NC_ENOSPC);
        SYS(&box, close, arg_fd(&box, fd));
        CHECK_INT(files_put(&box, "b", block), 0);
        CHECK_INT(SYS(&box, remove, arg_text("b")), 0);
        CHECK_INT(box.kernel->fs->used.bytes, 0);
        files_close(&box);
    }
    scratch_remove(host);
}

TEST(a_run_that_fails_for_a_quota_names_it) {
    static const struct {
        int exit_code;
        const char *message, *kind;
    } rows[] = {{1, NULL, "file_count"}, {1, "ENOSPC: no space", "file_count"}, {1, "other", "Error"}, {0, NULL, ""}};
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        files box = files_open("{\"limits\": {\"file_count\": 0}}");
        nc_run *run = &box.kernel->run;
        CHECK_INT(files_put(&box, "a", ""), -NC_ENOSPC);
        run->exit_code = rows[i].exit_code;
        if (rows[i].message) nc_buf_adds(&run->error_kind, "Error");
        nc_buf_adds(&run->error_message, rows[i].message);
        nc_run_finish(box.kernel);
        CHECK_STR(nc_buf_str(&run->error_kind), rows[i].kind);
        files_close(&box);
    }
}

TEST(a_failed_write_loses_nothing) {
    static char large[2 << 20];
    char host[256];
    scratch_make(host);
    for (int is_mounted = 0; is_mounted < 2; is_mounted++) {
        files box = files_open("{\"limits\": {\"files_mb\": 1}}");
        if (is_mounted) files_mount(&box, host, "/workspace", NACRE_MOUNT_RW);
        CHECK_OK(put(&box, "a/b", NC_LIT("first")));
        CHECK_OK(put(&box, "a/b", NC_LIT("old")));
        int64_t used = box.kernel->fs->used.bytes;
        CHECK_INT(put(&box, "a/b", (nacre_str){large, sizeof large}), NACRE_ELIMIT);
        CHECK_HAS(nacre_cstr(check_error.message), "files_mb");
        CHECK_INT(put(&box, "a/new/er/c", (nacre_str){large, sizeof large}), NACRE_ELIMIT);
        CHECK_STR(files_get(&box, "a/b"), "old");
        CHECK_STR(files_names(&box, "a"), "b ");
        CHECK_INT(box.kernel->fs->used.bytes, used);
        files_close(&box);
    }
    scratch_remove(host);
}

TEST(changes_are_what_scripts_did) {
    files box = files_open(NULL);
    static const char *const given[] = {"same", "edited", "gone", "old/x"};
    for (size_t i = 0; i < NC_COUNT(given); i++) CHECK_OK(put(&box, given[i], NC_LIT("given")));
    check_changes(&box, "{\"written\":[],\"removed\":[]}");
    CHECK_INT(files_put(&box, "edited", "x") | files_put(&box, "/tmp/t", "x") | files_put(&box, "brief", "x"), 0);
    CHECK_INT(SYS(&box, remove, arg_text("gone")) | SYS(&box, remove, arg_text("brief")), 0);
    CHECK_INT(SYS(&box, rename, arg_text("old"), arg_text("new")), 0);
    check_changes(&box, "{\"written\":[\"/tmp/t\",\"edited\",\"new/x\"],\"removed\":[\"gone\",\"old/x\"]}");
    CHECK_OK(put(&box, "edited", NC_LIT("again")));
    CHECK_OK(nacre_file_remove(box.sandbox, NC_LIT("/tmp/t"), &check_error));
    check_changes(&box, "{\"written\":[\"new/x\"],\"removed\":[\"gone\",\"old/x\"]}");
    nacre_bytes list;
    CHECK_OK(nacre_file_list(&list, box.sandbox, NC_LIT("."), &check_error));
    CHECK(nc_str_eq((nacre_str){list.ptr, list.len}, NC_LIT("edited\0new/x\0same\0")));
    nacre_bytes_free(&list);
    files_close(&box);
}

static int64_t do_a_bit_of_everything(files *box) {
    int64_t result = files_put(box, "d/new", "text");
    if (result >= 0) result = files_open_path(box, "d/old", NC_O_WRITE | NC_O_APPEND);
    if (result >= 0) result = SYS(box, write, arg_fd(box, result), arg_text("more"), arg_number(-1));
    if (result >= 0) result = SYS(box, link, arg_text("d/old"), arg_text("hard"));
    if (result >= 0) result = SYS(box, symlink, arg_text("e/old"), arg_text("soft"));
    if (result >= 0) result = SYS(box, rename, arg_text("d"), arg_text("e"));
    if (result >= 0) result = SYS(box, remove, arg_text("e/new"));
    return NC_MIN(result, 0);
}

TEST(each_allocation_can_fail) {
    for (int variant = 0; variant < 4; variant++) {
        for (size_t n = 1, tripped = true; tripped; n++) {
            char host[256];
            scratch_make(host);
            scratch_put(host, "d", NULL);
            scratch_put(host, "d/old", "old");
            files box = files_open(NULL);
            files_mount(&box, host, "/workspace", variant % 2 ? NACRE_MOUNT_RW : NACRE_MOUNT_OVERLAY);
            nc_heap *heap = variant / 2 ? &box.kernel->heap : &box.kernel->fs->heap;
            check_row("variant %d, allocation %zu", variant, n);
            heap->fail_in = n;
            int64_t result = do_a_bit_of_everything(&box);
            tripped = heap->fail_in == 0;
            heap->fail_in = 0;
            CHECK_INT(result, tripped ? -NC_ENOMEM : 0);
            if (!tripped) CHECK_STR(files_get(&box, "soft"), "oldmore");
            files_close(&box);
            scratch_remove(host);
        }
    }
}

TEST(a_rename_that_is_stopped_changes_nothing) {
    files box = files_open(NULL);
    char name[16];
    for (int i = 0; i < 1000; i++) {
        (void)snprintf(name, sizeof name, "d/%d", i);
        CHECK_OK(put(&box, name, NC_LIT("given")));
    }
    int64_t used = box.kernel->fs->used.bytes;
    box.kernel->limits[NC_LIMIT_STEPS] = 50000;
    CHECK_INT(SYS(&box, rename, arg_text("d"), arg_text("e")), -NC_ECANCELED);
    check_changes(&box, "{\"written\":[],\"removed\":[]}");
    CHECK_OK(put(&box, "d/0", NC_LIT("again")));
    CHECK_INT(box.kernel->fs->used.bytes, used);
    files_close(&box);
}

TEST(each_command_has_an_executable_entry) {
    static const nc_guest guest = {.commands = "two one "}, *const programs[] = {&guest, NULL};
    files box = files_open(NULL);
    box.kernel->programs = programs;
    nc_stat stat = {0};
    CHECK_STR(files_names(&box, "/bin"), "one two ");
    CHECK_INT(SYS(&box, stat, arg_text("/bin/one"), arg_number(0), arg_out(&stat, sizeof stat)), 0);
    CHECK_INT(stat.mode, 0755);
    files_close(&box);
}

TEST(times_can_be_set_and_a_write_moves_them) {
    char host[256];
    scratch_make(host);
    scratch_put(host, "f", "text");
    for (int is_rw = 0; is_rw < 2; is_rw++) {
        files box = files_open(NULL);
        files_mount(&box, host, "/workspace", is_rw ? NACRE_MOUNT_RW : NACRE_MOUNT_OVERLAY);
        nc_stat stat = {0};
        CHECK_INT(SYS(&box, utimes, arg_text("f"), arg_number(0), arg_number(NC_SECOND), arg_number(NC_SECOND)), 0);
        CHECK_INT(SYS(&box, utimes, arg_text("f"), arg_number(0), arg_number(NC_TIME_KEEP), arg_number(0)), 0);
        CHECK_INT(SYS(&box, stat, arg_text("f"), arg_number(0), arg_out(&stat, sizeof stat)), 0);
        CHECK(stat.atime == NC_SECOND && stat.mtime == 0 && stat.size == 4);
        CHECK_INT(files_put(&box, "f", "more"), 0);
        CHECK_INT(SYS(&box, stat, arg_text("f"), arg_number(0), arg_out(&stat, sizeof stat)), 0);
        CHECK(stat.mtime > NC_SECOND);
        files_close(&box);
    }
    scratch_remove(host);
}
