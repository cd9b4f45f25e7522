/* Gives each file to the target that its folder is named after. */
#include <stdio.h>

#include "fuzz.h"
#include "tools/read.h"

int main(int count, char **paths) {
    for (int i = 1; i < count; i++) {
        nacre_str rest = nacre_cstr(paths[i]), name = {0};
        for (nacre_str part; nc_str_split(&part, &rest, '/') && rest.ptr;) name = part;
        nc_buf input = nc_buf_make(NULL, SIZE_MAX);
        MUST_WORK(nc_read_file(&input, paths[i], &fuzz_error));
        fuzz_find(name)(nc_buf_str(&input));
        nc_buf_dispose(&input);
    }
    printf("fuzz: %d inputs replayed\n", count - 1);
    return 0;
}
