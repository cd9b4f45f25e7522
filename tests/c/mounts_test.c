/* Mounts, and attempts to leave them. Each scratch folder has "inside", which is mounted, next to "outside". */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "files.h"

static char top[256], inside[300], outside[300];

static files open_mounted(nacre_mount_mode mode) {
    scratch_make(top);
    (void)snprintf(inside, sizeof inside, "%s/inside", top);
    (void)snprintf(outside, sizeof outside, "->%s/outside", top);
    const char *const tree[][2] = {{"outside", NULL},
                                   {"outside/f", "secret"},
                                   {"inside", NULL},
                                   {"inside/d", NULL},
                                   {"inside/d/f", "public"},
                                   {"inside/up", "->../outside"},
                                   {"inside/absolute", outside},
                                   {"inside/loop", "->loop"}};
    for (size_t i = 0; i < NC_COUNT(tree); i++) scratch_put(top, tree[i][0], tree[i][1]);
    files box = files_open(NULL);
    files_mount(&box, inside, "/workspace", mode);
    return box;
}

static void close_mounted(files *box) {
    files_close(box);
    scratch_remove(top);
}

TEST(no_path_or_link_leads_out) {
    static const char *const rows[][2] = {{"../outside/f", "ENOENT"}, {"up/f", "ENOENT"}, {"absolute/f", "ENOENT"},
                                          {"d/../../../f", "ENOENT"}, {"loop", "ELOOP"},  {"d/fifo", "EACCES"},
                                          {"d/../d/f", "public"}};
    for (int variant = 0; variant < 6; variant++) {
        files box = open_mounted((nacre_mount_mode)(variant / 2));
        box.kernel->fs->avoids_openat2 = box.kernel->fs->avoids_proc = variant % 2;
        CHECK(mkfifoat(box.kernel->fs->mounts->fd, "d/fifo", 0666) == 0);
        for (size_t i = 0; i < NC_COUNT(rows); i++) {
            check_row("variant %d: %s", variant, rows[i][0]);
            CHECK_STR(files_get(&box, rows[i][0]), rows[i][1]);
            CHECK_INT(files_put(&box, rows[i][0], "x") == 0, i + 1 == NC_COUNT(rows) && variant / 2 != NACRE_MOUNT_RO);
        }
        close_mounted(&box);
    }
}

static atomic_bool is_done;

static void *swap_folder_and_link(void *folder) {
    while (!is_done) {
        renameat2(*(int *)folder, "d", *(int *)folder, "up", RENAME_EXCHANGE);
        usleep(1);
    }
    return NULL;
}

TEST(a_concurrent_rename_does_not_lead_out) {
    for (int variant = 0; variant < 2; variant++) {
        files box = open_mounted(NACRE_MOUNT_RW);
        box.kernel->fs->avoids_openat2 = box.kernel->fs->avoids_proc = variant;
        int folder = box.kernel->fs->mounts->fd, leaks = 0;
        pthread_t thread;
        is_done = false;
        CHECK(pthread_create(&thread, NULL, swap_folder_and_link, &folder) == 0);
        for (int i = 0; i < 5000; i++) {
            leaks += nc_str_is(files_get(&box, "d/f"), "secret");
            files_put(&box, "d/planted", "");
        }
        is_done = true;
        pthread_join(thread, NULL);
        CHECK_INT(leaks, 0);
        CHECK(faccessat(folder, "../outside/planted", F_OK, 0) != 0);
        close_mounted(&box);
    }
}

TEST(nothing_dangerous_is_left_in_an_rw_mount) {
    static const char *const refused[] = {"/tmp", "../../outside", "f/../..", "../.."};
    files box = open_mounted(NACRE_MOUNT_RW);
    for (size_t i = 0; i < NC_COUNT(refused); i++)
        CHECK_INT(SYS(&box, symlink, arg_text(refused[i]), arg_text("d/l")), -NC_EPERM);
    CHECK_INT(SYS(&box, mkdir, arg_text("d/e"), arg_number(01755)), 0);
    CHECK_INT(SYS(&box, symlink, arg_text("../../outside"), arg_text("d/e/l")), 0);
    CHECK_INT(SYS(&box, rename, arg_text("d/e/l"), arg_text("d/l")), -NC_EPERM);
    CHECK_INT(SYS(&box, link, arg_text("d/e/l"), arg_text("d/l")), -NC_EPERM);
    CHECK_INT(SYS(&box, rename, arg_text("d/e"), arg_text("e")), -NC_EPERM);
    CHECK_INT(SYS(&box, link, arg_text("d/f"), arg_text("/tmp/f")), -NC_EXDEV);
    CHECK_INT(SYS(&box, chmod, arg_text("d/f"), arg_number(07755)), 0);
    struct stat info;
    CHECK(fstatat(box.kernel->fs->mounts->fd, "d/f", &info, 0) == 0 && (info.st_mode & 07777) == 0755);
    close_mounted(&box);
}

TEST(host_descriptors_are_bounded) {
    files box = open_mounted(NACRE_MOUNT_RO);
    for (int i = 0; i < NC_HOST_FILES_MAX; i++) CHECK_INT(files_open_path(&box, "d/f", NC_O_READ), i);
    CHECK_STR(files_get(&box, "d/f"), "EMFILE");
    SYS(&box, close, arg_fd(&box, 0));
    CHECK_STR(files_get(&box, "d/f"), "public");
    close_mounted(&box);
}

TEST(an_overlay_follows_the_host_and_keeps_nothing_that_it_reads) {
    files box = open_mounted(NACRE_MOUNT_OVERLAY);
    size_t before = box.kernel->fs->heap.used;
    CHECK_STR(files_names(&box, "d"), "f ");
    CHECK_INT(box.kernel->fs->heap.used, before);
    CHECK_INT(files_put(&box, "d/mine", "x"), 0);
    scratch_put(inside, "d/f", "newer");
    scratch_put(inside, "d/g", "");
    CHECK_STR(files_get(&box, "d/f"), "newer");
    CHECK_STR(files_names(&box, "d"), "f g mine ");
    close_mounted(&box);
}

TEST(a_policy_mounts_in_any_order_from_its_own_folder) {
    files box = open_mounted(NACRE_MOUNT_RO);
    char file[300];
    (void)snprintf(file, sizeof file, "%s/nacre.json", top);
    static const char *const rows[][2] = {
        {"{\"host\": \"outside\", \"path\": \"/workspace/d/n/m\", \"mode\": \"ro\"}, {\"host\": \"inside\"}", NULL},
        {"{\"host\": \"inside\", \"mode\": \"overly\"}", "mounts[0].mode: unknown mode"},
        {"{\"host\": \"missing\"}", "mounts[0]: cannot mount \"missing\""},
        {"{\"host\": \"inside\"}, {\"host\": \"outside\"}", "another folder is mounted there"},
        {"{\"host\": \"inside\", \"path\": \"data\"}", "absolute"},
        {"{\"path\": \"/data\"}", "needs \"host\""}};
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        char policy[256];
        (void)snprintf(policy, sizeof policy, "{\"mounts\": [%s]}", rows[i][0]);
        nacre_sandbox *sandbox;
        nacre_options options = {sizeof options, nacre_cstr(policy), nacre_cstr(file)};
        CHECK_INT(nacre_sandbox_new(&sandbox, &options, &check_error), rows[i][1] ? NACRE_ECONFIG : NACRE_OK);
        if (rows[i][1]) {
            CHECK_HAS(nacre_cstr(check_error.message), rows[i][1]);
            continue;
        }
        nacre_bytes list;
        CHECK_OK(nacre_file_list(&list, sandbox, NC_LIT("."), &check_error));
        CHECK(nc_str_eq((nacre_str){list.ptr, list.len}, NC_LIT("d/f\0d/n/m/f\0")));
        nacre_bytes_free(&list);
        nacre_sandbox_free(sandbox);
    }
    close_mounted(&box);
}
