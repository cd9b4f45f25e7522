/* Changes to a tree, such as a native program's provider sends back. The first line is the folder, and each other is
 * a digit for the kind, the mode's last digit, a path, and after a space the data. */
#include "fuzz.h"

static nacre_status look(const nacre_entry *entry, void *user, nacre_error *err) {
    (void)user, (void)err;
    for (nacre_str rest = entry->path, name; nc_str_split(&name, &rest, '/');)
        MUST(name.len && !nc_str_is(name, ".") && !nc_str_is(name, ".."));
    return NACRE_OK;
}

static void read_back(nacre_sandbox *sandbox, nacre_str path) {
    nacre_bytes bytes;
    if (nacre_file_read(&bytes, sandbox, path, NULL) != NACRE_OK) return;
    MUST(!fuzz_has_outside((nacre_str){bytes.ptr, bytes.len}));
    nacre_bytes_free(&bytes);
}

FUZZ(tree) {
    nacre_str folder = fuzz_line(&input);
    nacre_entry entries[32];
    size_t count = 0;
    for (nacre_str line, path; count < NC_COUNT(entries) && (line = fuzz_line(&input)).len > 2;) {
        nacre_str data = nc_str_from(line, 2);
        nc_str_split(&path, &data, ' ');
        entries[count++] = (nacre_entry){line.ptr[0] & 3, (line.ptr[1] & 7U) * 01111, path, line.ptr[1], data};
    }
    nacre_sandbox *sandbox = writable_begin();
    nacre_tree_apply(sandbox, folder, entries, count, &fuzz_error);
    nacre_tree_walk(sandbox, folder, true, look, NULL, &fuzz_error);
    for (size_t i = 0; i < count; i++) {
        read_back(sandbox, entries[i].path);
        if (entries[i].mode == 0) nacre_file_write(sandbox, entries[i].path, entries[i].data, &fuzz_error);
        if (entries[i].mode == 01111) nacre_file_remove(sandbox, entries[i].path, &fuzz_error);
    }
    writable_end(sandbox);
}
