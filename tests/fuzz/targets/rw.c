/* A script for the puppet, whose /workspace is a folder of the host's that it may write to. */
#include "fuzz.h"

FUZZ(rw) {
    nacre_sandbox *sandbox = writable_begin();
    nacre_bytes bytes;
    puppet_run(sandbox, input.len ? input : NC_LIT(""), NACRE_APPROVE);
    if (nacre_file_list(&bytes, sandbox, NC_LIT("."), NULL) == NACRE_OK) nacre_bytes_free(&bytes);
    if (nacre_sandbox_changes(&bytes, sandbox, NULL) == NACRE_OK) fuzz_take_json(&bytes);
    writable_end(sandbox);
}
