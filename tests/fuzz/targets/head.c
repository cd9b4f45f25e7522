/* A response's head. Whatever it says, its names stay names and its values stay inside it. */
#include "net/head.h"

#include "fuzz.h"
#include "mcp/header.h"

FUZZ(head) {
    nc_http_response response = {.head = nc_buf_make(NULL, 1024)};
    while (input.len && response.head.status == NACRE_OK) nc_head_read_line(&response, fuzz_line(&input));
    MUST(response.status >= 0 && response.status <= 999);
    nc_http_header header;
    for (size_t at = 0; nc_http_next_header(&header, &response, &at);)
        MUST(at <= response.head.len && nc_mcp_header_is_name(header.name));
    nc_http_response_dispose(&response);
}
