/* Reading what a confined program asks of its proxy. */
#include "agent/link/link.h"
#include "agent/text.h"

bool nc_forward_read(nc_url *url, nacre_str *onward, nc_arena *arena, nacre_str head) {
    nacre_str line = {0}, method = {0}, target = {0};
    if (!nc_str_split(&line, &head, '\n') || !nc_str_split(&method, &line, ' ') || !nc_str_split(&target, &line, ' '))
        return false;
    bool is_connect = nc_str_is(method, "CONNECT");
    if (nc_url_parse(url, nc_format(arena, "%s%t", is_connect ? "https://" : "", target), NULL, NULL)) return false;
    nacre_str path = nc_str_from(nc_buf_str(&url->text), url->path_at);
    *onward = is_connect ? NC_LIT("") : nc_format(arena, "%t %t %t\nConnection: close\r\n%t", method, path, line, head);
    return true;
}
