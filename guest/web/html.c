#include "web/html.h"

#include <ctype.h>
#include <strings.h>

#define SPACE " \t\r\n\f"

enum { DEEPEST = 200 };

static const char void_tags[] = " area base br col embed hr img input link meta param source track wbr ";
static const char raw_tags[] = " script style textarea title xmp iframe noembed noframes ";

/* Opening one of `openers` closes the nearest of `closed`, unless one of `barriers` is nearer. */
static const struct {
    const char *openers, *closed, *barriers;
} implied_ends[] = {
    {" li ", " li ", " ul ol menu table "},
    {" dt dd ", " dt dd ", " dl table "},
    {" td th tr tbody thead tfoot ", " td th caption ", " table "},
    {" tr tbody thead tfoot ", " tr ", " table "},
    {" tbody thead tfoot ", " tbody thead tfoot ", " table "},
    {" option optgroup ", " option ", " select "},
    {" a ", " a ", " table "},
    {" address article aside blockquote details div dl dt dd fieldset figure footer form h1 h2 h3 h4 h5 h6 header hr "
     "li "
     "main nav ol p pre section table ul ",
     " p ", " table button "},
};

typedef struct {
    const char *at;
    nc_html *open;
    int depth;
} parser;

bool nc_html_is(const nc_html *node, const char *tags) {
    size_t len = node->tag ? strlen(node->tag) : 0;
    for (const char *at = tags; len && (at = strstr(at + 1, node->tag));)
        if (at[-1] == ' ' && at[len] == ' ') return true;
    return false;
}

const char *nc_html_attribute(const nc_html *node, const char *name) {
    for (size_t i = 0; i < node->attributes.count; i += 2)
        if (nc_equal(node->attributes.items[i], name)) return node->attributes.items[i + 1];
    return NULL;
}

static void attach(parser *self, nc_html *node) {
    node->parent = self->open;
    *(self->open->last ? &self->open->last->next : &self->open->first) = node;
    self->open->last = node;
}

static void take_text(parser *self, const char *end) {
    nc_html *node = nc_allocate(1, sizeof *node);
    node->text = nc_html_decode(self->at, end, false);
    attach(self, node);
    self->at = end;
}

static void close_nearest(parser *self, const char *tags, const char *barriers) {
    int depth = self->depth;
    for (nc_html *node = self->open; node->parent; node = node->parent, depth--) {
        if (nc_html_is(node, tags)) self->open = node->parent, self->depth = depth - 1;
        if (nc_html_is(node, tags) || nc_html_is(node, barriers)) return;
    }
}

static char *take_name(parser *self, const char *ends) {
    size_t len = 1 + strcspn(self->at + 1, ends);
    char *name = nc_duplicate(self->at, len);
    for (char *at = name; *at; at++) *at = (char)tolower((unsigned char)*at);
    self->at += len;
    return name;
}

static const char *take_value(parser *self) {
    const char *at = self->at + strspn(self->at, SPACE);
    if (*at != '=') return "";
    at += 1 + strspn(at + 1, SPACE);
    bool is_quoted = *at == '"' || *at == '\'';
    const char *end = is_quoted ? strchrnul(at + 1, *at) : at + strcspn(at, SPACE ">");
    self->at = end + (is_quoted && *end);
    return nc_html_decode(at + is_quoted, end, true);
}

/* Returns whether the tag closes itself, as in XML. */
static bool take_attributes(parser *self, nc_html *node) {
    for (;;) {
        size_t gap = strspn(self->at, SPACE "/");
        self->at += gap;
        if (!*self->at) return false;
        if (*self->at == '>') return self->at++, gap && self->at[-2] == '/';
        const char *name = take_name(self, SPACE "/>="), *value = take_value(self);
        NC_APPEND(node->attributes, name);
        NC_APPEND(node->attributes, value);
    }
}

static void take_raw_text(parser *self, const char *tag) {
    const char *end = self->at;
    while (*(end = strchrnul(end, '<')) && (end[1] != '/' || strncasecmp(end + 2, tag, strlen(tag)) != 0)) end++;
    take_text(self, end);
}

static void take_start_tag(parser *self) {
    nc_html *node = nc_allocate(1, sizeof *node);
    node->tag = take_name(self, SPACE "/>");
    bool closes_itself = take_attributes(self, node);
    /* Their tags may be left out or repeated, so they say nothing about where content is. */
    if (nc_html_is(node, " html head body ")) return;
    for (size_t i = 0; i < NC_COUNT(implied_ends); i++)
        if (nc_html_is(node, implied_ends[i].openers))
            close_nearest(self, implied_ends[i].closed, implied_ends[i].barriers);
    attach(self, node);
    bool is_raw = nc_html_is(node, raw_tags);
    if (closes_itself || nc_html_is(node, void_tags) || (self->depth >= DEEPEST && !is_raw)) return;
    self->open = node, self->depth++;
    if (is_raw) take_raw_text(self, node->tag);
}

static void take_end_tag(parser *self) {
    nc_html ending = {take_name(self, SPACE "/>")};
    take_attributes(self, &ending);
    char *tags =
        nc_html_is(&ending, " h1 h2 h3 h4 h5 h6 ") ? nc_format(" h1 h2 h3 h4 h5 h6 ") : nc_format(" %s ", ending.tag);
    close_nearest(self, tags, " table ");
    free(tags);
    free((void *)ending.tag);
}

static void skip_past(parser *self, const char *end) {
    const char *found = strstr(self->at + 2, end);
    self->at = found ? found + strlen(end) : strchr(self->at, 0);
}

nc_html *nc_html_parse(const char *source) {
    nc_html *root = nc_allocate(1, sizeof *root);
    root->tag = "body";
    for (parser self = {source, root}; *self.at;) {
        const char *at = self.at;
        if (at[0] == '<' && isalpha((unsigned char)at[1]))
            self.at++, take_start_tag(&self);
        else if (at[0] == '<' && at[1] == '/' && isalpha((unsigned char)at[2]))
            self.at += 2, take_end_tag(&self);
        else if (at[0] == '<' && at[1] && strchr("!?/", at[1]))
            skip_past(&self, nc_starts_with(at, "<!--") ? "-->" : ">");
        else
            take_text(&self, strchrnul(at + 1, '<'));
    }
    return root;
}
