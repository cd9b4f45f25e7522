/* A save's flags and body, which are given a good checksum. DIGEST stands for this build's puppet. */
#include "sandbox/save.h"

#include "engine/engine.h"
#include "fuzz.h"

#define DIGEST "digest of the puppet--------------------------------------------"

extern const nc_guest nc_guest_puppet;

FUZZ(save) {
    if (input.len == 0) return;
    unsigned flags = (uint8_t)input.ptr[0] & (NC_SAVE_HAS_RUN | NC_SAVE_MASKED);
    nc_buf save = nc_save_begin();
    nc_buf_add(&save, nc_str_from(input, 1));
    char *digest = memmem(save.ptr, save.len, DIGEST, strlen(DIGEST));
    if (digest) memcpy(digest, nc_guest_puppet.digest, sizeof DIGEST - 1);
    nc_save_seal(&save, flags, NC_LIT(""));
    nacre_sandbox *sandbox = puppet_sandbox();
    if (nacre_sandbox_load(sandbox, nc_buf_str(&save), NC_LIT(""), &fuzz_error) == NACRE_OK) {
        nacre_bytes bytes;
        MUST_WORK(nacre_sandbox_suspension(&bytes, sandbox, &fuzz_error));
        fuzz_take_json(&bytes);
        if (nacre_sandbox_save(&bytes, sandbox, NC_LIT(""), NULL) == NACRE_OK) nacre_bytes_free(&bytes);
        if (flags & NC_SAVE_HAS_RUN) puppet_run(sandbox, (nacre_str){0}, NACRE_APPROVE);
        puppet_probe(sandbox);
    }
    nacre_sandbox_free(sandbox);
    nc_buf_dispose(&save);
}
