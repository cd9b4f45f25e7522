/* A session's draft, laid over a revision. The first two lines are trees, as entries with spaces between them: "d" or
 * "f", the content's one letter, and a path. The sandbox loads the first, and gets the third line's changes. The rest,
 * if there is any, takes the place of the draft's paths. Then the second tree is checked out. */
#include "fuzz.h"
#include "workspace/checkout.h"
#include "workspace/workspace.h"

static nacre_entry entry_of(nacre_str word) {
    nacre_entry_kind kind = *word.ptr == 'd'   ? NACRE_ENTRY_FOLDER
                            : *word.ptr == 'f' ? NACRE_ENTRY_FILE
                                               : NACRE_ENTRY_REMOVED;
    return (nacre_entry){kind, word.ptr[1] & 0777, nc_str_from(word, 2), 1, {word.ptr + 1, kind == NACRE_ENTRY_FILE}};
}

static void change(nacre_sandbox *sandbox, nacre_str line) {
    for (nacre_str word; nc_str_split(&word, &line, ' ');) {
        nacre_entry entry = word.len > 2 ? entry_of(word) : (nacre_entry){0};
        (void)nacre_tree_apply(sandbox, NC_LIT(NC_WORKSPACE_FOLDER), &entry, 1, NULL);
    }
}

static void make_revision(nacre_workspace *self, nacre_str line) {
    nacre_workspace maker = {0};
    MUST_WORK(nacre_sandbox_new(&maker.sandbox, NULL, &fuzz_error));
    change(maker.sandbox, line);
    MUST_WORK(nc_workspace_scan(&self->loaded, &maker, &fuzz_error));
    for (size_t i = 0; i < self->loaded.count; i++) self->loaded.records[i].is_chosen = true;
    nacre_sandbox_free(maker.sandbox);
}

static bool names(nacre_str draft, nacre_str path) {
    for (nacre_str rest = nc_str_from(draft, sizeof(nc_hash)), each; nc_str_split(&each, &rest, 0);)
        if (nc_str_eq(each, path)) return true;
    return false;
}

/* What another has published is never undone. */
static void check(nacre_workspace *second, const nc_revision *first, nacre_str draft) {
    nc_revision tree = {0};
    MUST_WORK(nc_workspace_scan(&tree, second, &fuzz_error));
    for (size_t i = 0; i < second->loaded.count; i++) {
        const nc_record *theirs = &second->loaded.records[i], *old = nc_revision_find(first, theirs->path);
        const nc_record *found = nc_revision_find(&tree, theirs->path);
        if (theirs->kind == NACRE_ENTRY_FILE && !(old && nc_record_eq(old, theirs) && names(draft, theirs->path)))
            MUST(found && nc_record_eq(found, theirs));
    }
    for (size_t i = 0; i < tree.count; i++)
        MUST(nc_revision_find(&second->loaded, tree.records[i].path) || names(draft, tree.records[i].path));
    nc_revision_dispose(&tree);
}

FUZZ(draft) {
    nacre_sandbox *sandbox;
    nacre_workspace *both[2];
    nc_buf draft = nc_buf_make(NULL, SIZE_MAX);
    bool is_lost;
    MUST_WORK(nacre_sandbox_new(&sandbox, NULL, &fuzz_error));
    for (size_t i = 0; i < NC_COUNT(both); i++) {
        MUST_WORK(nc_workspace_new(&both[i], NC_LIT("/never/opened"), NC_LIT(""), &fuzz_error));
        make_revision(both[i], fuzz_line(&input));
        both[i]->sandbox = sandbox;
    }
    MUST_WORK(nc_draft_apply(&is_lost, both[0], NC_LIT(""), &fuzz_error));
    change(sandbox, fuzz_line(&input));
    MUST_WORK(nc_checkout_strip(&draft, both[0], true, &fuzz_error));
    if (input.len) nc_buf_truncate(&draft, sizeof(nc_hash));
    nc_buf_add(&draft, input);
    MUST_WORK(nc_draft_apply(&is_lost, both[1], nc_buf_str(&draft), &fuzz_error));
    if (input.len == 0) check(both[1], &both[0]->loaded, nc_buf_str(&draft));
    nacre_sandbox_free(sandbox);
    for (size_t i = 0; i < NC_COUNT(both); i++) nacre_workspace_close(both[i]);
    nc_buf_dispose(&draft);
}
