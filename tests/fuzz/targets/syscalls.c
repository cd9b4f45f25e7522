/* A script for the puppet. Whatever state it leaves, suspended or not, can be saved, loaded and used. */
#include "fuzz.h"

FUZZ(syscalls) {
    nacre_sandbox *sandbox = puppet_sandbox(), *loaded = puppet_sandbox();
    bool is_suspended = puppet_run(sandbox, input.len ? input : NC_LIT(""), NACRE_SUSPEND) == NACRE_RUN_SUSPENDED;
    nacre_bytes save;
    MUST_WORK(nacre_sandbox_save(&save, sandbox, NC_LIT(""), &fuzz_error));
    MUST_WORK(nacre_sandbox_load(loaded, (nacre_str){save.ptr, save.len}, NC_LIT(""), &fuzz_error));
    if (is_suspended) puppet_run(loaded, (nacre_str){0}, NACRE_APPROVE);
    puppet_probe(is_suspended ? loaded : sandbox);
    nacre_bytes_free(&save);
    nacre_sandbox_free(sandbox);
    nacre_sandbox_free(loaded);
}
