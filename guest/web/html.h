/* Enough of HTML's parsing to find a page's text and its structure. */
#ifndef NC_WEB_HTML_H
#define NC_WEB_HTML_H

#include "common/command.h"

typedef struct nc_html {
    const char *tag;                  /* in lower case; NULL for text */
    const char *text;                 /* with its character references decoded */
    NC_LIST(const char *) attributes; /* each name, then its value */
    struct nc_html *parent, *first, *last, *next;
} nc_html;

/* `source` is UTF-8, and is followed by a NUL. Any text gives a tree, of bounded depth. */
nc_html *nc_html_parse(const char *source);
/* Returns NULL if the element lacks it. */
const char *nc_html_attribute(const nc_html *node, const char *name);
/* `tags` has a space before and after each name. */
bool nc_html_is(const nc_html *node, const char *tags);
/* Returns a new string. */
char *nc_html_decode(const char *at, const char *end, bool is_attribute);

/* Returns the page's main content. Links are made absolute if there is a `base`. */
nc_buffer nc_html_markdown(const nc_html *root, const char *base);

#endif
