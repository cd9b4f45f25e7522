/* libFuzzer's entries. It leaves options with two dashes to us. */
#include <stdlib.h>

#include "fuzz.h"
#include "mutate.h"

size_t LLVMFuzzerMutate(char *bytes, size_t size, size_t capacity);

static fuzz_fn *target;
static mutate_fn *mutate;

int LLVMFuzzerInitialize(const int *count, char ***words) {
    nacre_str option = NC_LIT("--target="), name = nacre_cstr(*count > 1 ? (*words)[1] : "");
    if (nc_str_starts(name, option)) name = nc_str_from(name, option.len);
    target = fuzz_find(name);
    mutate = nc_str_is(name, "syscalls") || nc_str_is(name, "rw") ? mutate_script : mutate_json;
    for (int i = 2; i < *count; i++)
        if (nc_str_starts(nacre_cstr((*words)[i]), NC_LIT("-dict="))) mutate_learn((*words)[i] + strlen("-dict="));
    return 0;
}

size_t LLVMFuzzerCustomMutator(char *bytes, size_t size, size_t capacity, unsigned seed) {
    nc_buf changed = nc_buf_make(NULL, capacity);
    if (rand_r(&seed) % 4) mutate(&changed, (nacre_str){bytes, size}, &seed);
    size_t len = changed.status == NACRE_OK ? changed.len : 0;
    if (len) memcpy(bytes, changed.ptr, len);
    nc_buf_dispose(&changed);
    return len ? len : LLVMFuzzerMutate(bytes, size, capacity);
}

int LLVMFuzzerTestOneInput(const char *bytes, size_t size) {
    target((nacre_str){bytes, size});
    return 0;
}
