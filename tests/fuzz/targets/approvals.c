/* A store of approvals. One that cannot be read approves nothing, and is left as it is. */
#include "fuzz.h"
#include "nacre_host.h"
#include "tools/read.h"

#define CALL "TOOL_CALL 'pay '{\"n\":1,\"op\":\"r\"} 1\nPOLL 0 -1 2"

typedef struct {
    nacre_approvals store;
    bool is_sound, was_recalled, was_kept;
} approver;

static void decide(nacre_approval *approval, void *user) {
    approver *self = user;
    nacre_approvals_recall(&self->was_recalled, &self->store, approval, &fuzz_error);
    MUST(self->is_sound || !self->was_recalled);
    nacre_decision always = {sizeof always, NACRE_APPROVE, NACRE_ALWAYS, NC_LIT("{\"n\": {\"le\": 2}}")};
    if (!self->was_recalled) self->was_kept = !nacre_approvals_answer(&self->store, approval, &always, &fuzz_error);
}

static bool is_called(approver *self) {
    nacre_sandbox *sandbox = puppet_sandbox();
    nacre_run_options options = {sizeof options, .code = NC_LIT(CALL), .user = self, .on_approval = decide};
    nacre_result *result;
    MUST_WORK(nacre_run(&result, sandbox, &options, &fuzz_error));
    bool was_called = nacre_result_call(result, 0)->outcome != NACRE_OUTCOME_DENIED;
    nacre_result_free(result);
    nacre_sandbox_free(sandbox);
    return was_called;
}

static bool can_list(const nacre_approvals *store) {
    nacre_bytes list;
    if (nacre_approvals_list(&list, store, &fuzz_error) != NACRE_OK) return false;
    fuzz_take_json(&list);
    return true;
}

FUZZ(approvals) {
    approver self = {{sizeof self.store, fuzz_file("approvals", input), NC_LIT("me")}};
    self.is_sound = can_list(&self.store);
    bool was_called = is_called(&self);
    MUST(self.is_sound || !(was_called || self.was_kept));
    MUST(!was_called || self.was_kept ||
         (self.was_recalled && (nc_str_has(input, '\\') || memmem(input.ptr, input.len, "\"approve\"", 9))));
    nacre_approvals_revoke(&self.store, NC_LIT("1"), &fuzz_error);
    MUST(can_list(&self.store) == self.is_sound);
    nc_buf after = nc_buf_make(NULL, SIZE_MAX);
    MUST_WORK(nc_read_file(&after, self.store.path.ptr, &fuzz_error));
    MUST(self.is_sound || nc_str_eq(nc_buf_str(&after), input));
    nc_buf_dispose(&after);
}
