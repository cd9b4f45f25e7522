#include <ctype.h>

#include "runtime/sys.h"

void nc_strip_fence(char *script, size_t size) {
    char *start = script, *end = script + size;
    if (size >= 3 && memcmp(start, "\xEF\xBB\xBF", 3) == 0) start += 3;
    while (start < end && isspace((unsigned char)*start)) start++;
    while (end > start && isspace((unsigned char)end[-1])) end--;
    if (start == end || (*start != '`' && *start != '~')) return;
    char mark = *start, *body = start, *close = end;
    while (body < end && *body == mark) body++;
    while (close > body && close[-1] == mark) close--;
    if (body - start < 3) return;
    char *line_end = memchr(body, '\n', (size_t)(end - body));
    bool is_closed = end - close >= 3;
    /* `~~~x` is JavaScript, so tildes count only as a whole block. Models do leave a block of backticks open. */
    if (mark == '~' && (!line_end || !is_closed)) return;
    if (is_closed) memset(close, ' ', (size_t)(end - close));
    memset(start, ' ', (size_t)((line_end ? line_end : body) - start));
}
