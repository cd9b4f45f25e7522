/* libFuzzer's entries. It leaves options with two dashes to us. */
#include "fuzz.h"

static fuzz_fn *target;

int LLVMFuzzerInitialize(const int *count, char ***words) {
    nacre_str option = NC_LIT("--target="), first = nacre_cstr(*count > 1 ? (*words)[1] : "");
    target = fuzz_find(nc_str_starts(first, option) ? nc_str_from(first, option.len) : first);
    return 0;
}

int LLVMFuzzerTestOneInput(const char *bytes, size_t size) {
    target((nacre_str){bytes, size});
    return 0;
}
