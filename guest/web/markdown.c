/* From a page's tree to Markdown for a model to read. Text is not escaped, since nothing will render it. */
#include <ctype.h>

#include "net/url.h"
#include "web/html.h"

static const char unseen_tags[] = " script style title template svg canvas iframe object noembed noframes noscript nav "
                                  "button select textarea datalist dialog audio video ";
static const char paragraph_tags[] = " p dl figure details address fieldset ";
static const char line_tags[] = " div section article main header footer aside form dt dd summary figcaption center tr "
                                "td th caption li ";

/* White space is owed, and is written only once more text follows. */
typedef struct {
    nc_buffer text;
    int owed_newlines;
    bool owes_space, began_with_space;
} page;

static nc_url base_url;

static void render(page *out, const nc_html *node);

static void owe_newlines(page *out, int count) { out->owed_newlines = NC_MAX(out->owed_newlines, count); }

static void add(page *out, const char *text, size_t len) {
    if (!len) return;
    if (!out->text.len)
        out->began_with_space = out->owes_space;
    else if (out->owed_newlines)
        nc_buffer_repeat(&out->text, '\n', (size_t)out->owed_newlines);
    else if (out->owes_space)
        nc_buffer_addc(&out->text, ' ');
    out->owed_newlines = 0, out->owes_space = false;
    nc_buffer_add(&out->text, text, len);
}

static void adds(page *out, const char *text) { add(out, text, strlen(text)); }

static void add_words(page *out, const char *text) {
    while (*text) {
        size_t space = nc_starts_with(text, "\xC2\xA0") ? 2 : strspn(text, " \t\r\n\f");
        size_t len = space ? 0 : 1 + strcspn(text + 1, " \t\r\n\f\xC2");
        out->owes_space |= space > 0;
        add(out, text, len);
        text += space + len;
    }
}

static page inside(const nc_html *node) {
    page inner = {0};
    for (const nc_html *child = node->first; child; child = child->next) render(&inner, child);
    nc_buffer_string(&inner.text);
    return inner;
}

static char *on_one_line(page *inner) {
    page flat = {0};
    add_words(&flat, inner->text.ptr);
    free(inner->text.ptr);
    inner->text = flat.text;
    return nc_buffer_string(&inner->text);
}

/* Puts the marks around the words, with any space outside them. Frees `inner`. */
static void add_marked(page *out, const char *before, page inner, const char *after) {
    out->owes_space |= inner.began_with_space;
    if (inner.text.len) adds(out, before), adds(out, inner.text.ptr), adds(out, after);
    out->owes_space |= inner.owes_space;
    free(inner.text.ptr);
}

/* The same, with `first` before the first line and `rest` before the others. */
static void add_block(page *out, const char *first, const char *rest, page inner, int gap) {
    if (inner.text.len) owe_newlines(out, gap), adds(out, first);
    for (const char *at = inner.text.ptr; *at; at++) {
        add(out, at, 1);
        if (*at == '\n') nc_buffer_add(&out->text, rest, at[1] == '\n' ? strcspn(rest, " ") : strlen(rest));
    }
    if (inner.text.len) owe_newlines(out, gap);
    free(inner.text.ptr);
}

static bool attribute_is(const nc_html *node, const char *name, const char *value) {
    const char *found = nc_html_attribute(node, name);
    return found && nc_equal(found, value);
}

static bool is_unseen(const nc_html *node) {
    const char *style = nc_html_attribute(node, "style");
    return nc_html_is(node, unseen_tags) || nc_html_attribute(node, "hidden") ||
           attribute_is(node, "aria-hidden", "true") || attribute_is(node, "role", "navigation") ||
           (style && (strcasestr(style, "display:none") || strcasestr(style, "display: none")));
}

static void add_verbatim(nc_buffer *out, const nc_html *node) {
    if (node->text) nc_buffer_add(out, node->text, strlen(node->text));
    if (nc_html_is(node, " br ")) nc_buffer_addc(out, '\n');
    for (const nc_html *child = node->first; child; child = child->next)
        if (!is_unseen(child)) add_verbatim(out, child);
}

/* Returns backticks, more of them than any run in the text. */
static char *fence_for(const char *text, size_t least) {
    for (; (text = strchr(text, '`')); text += strspn(text, "`")) least = NC_MAX(least, strspn(text, "`") + 1);
    return memset(nc_allocate(least + 1, 1), '`', least);
}

static const char *language_of(const nc_html *node) {
    const char *class = node ? nc_html_attribute(node, "class") : NULL,
               *name = class ? strstr(class, "language-") : NULL;
    return name ? nc_duplicate(name + 9, strcspn(name + 9, " \t\r\n`")) : "";
}

static void render_preformatted(page *out, const nc_html *node) {
    nc_buffer code = {0};
    add_verbatim(&code, node);
    while (code.len && isspace((unsigned char)code.ptr[code.len - 1])) code.len--;
    const char *text = nc_buffer_string(&code), *fence = fence_for(text, 3);
    if (!code.len) return;
    owe_newlines(out, 2);
    adds(out, fence);
    nc_buffer_addf(&out->text, "%s\n%s\n%s", *language_of(node) ? language_of(node) : language_of(node->first),
                   text + strspn(text, "\r\n"), fence);
    owe_newlines(out, 2);
}

static void render_code(page *out, const nc_html *node) {
    page inner = inside(node);
    const char *fence = fence_for(on_one_line(&inner), 1);
    add_marked(out, fence[1] ? nc_format("%s ", fence) : fence, inner, fence[1] ? nc_format(" %s", fence) : fence);
}

/* Returns "](URL)", or NULL for a target that is of no use to a reader. */
static char *link_end(const char *target) {
    target = target ? target + strspn(target, " \t\r\n") : "";
    if (!*target || *target == '#' || !strncasecmp(target, "javascript:", 11) || !strncasecmp(target, "data:", 5))
        return NULL;
    nc_url url;
    bool is_web = nc_url_parse(&url, nacre_cstr(target), base_url.text.len ? &base_url : NULL, NULL) == NACRE_OK;
    char *end = is_web ? nc_format("](%s%s)", url.text.ptr, strchrnul(target, '#')) : nc_format("](%s)", target);
    nc_url_dispose(&url);
    return end;
}

static void render_link(page *out, const nc_html *node) {
    page inner = inside(node);
    char *end = link_end(nc_html_attribute(node, "href"));
    if (end) on_one_line(&inner);
    add_marked(out, end ? "[" : "", inner, end ? end : "");
    free(end);
}

static void render_image(page *out, const nc_html *node) {
    page inner = {0};
    const char *description = nc_html_attribute(node, "alt"), *end = link_end(nc_html_attribute(node, "src"));
    add_words(&inner, description ? description : "");
    nc_buffer_string(&inner.text);
    add_marked(out, end ? "![" : "", inner, end ? end : "");
}

static void render_list(page *out, const nc_html *node) {
    const char *start = nc_html_attribute(node, "start");
    long number = start ? strtol(start, NULL, 10) % 1000000000 : 1;
    int gap = nc_html_is(node->parent, " li ul ol ") ? 1 : 2;
    owe_newlines(out, gap);
    for (const nc_html *item = node->first; item; item = item->next) {
        if (!nc_html_is(item, " li ") || is_unseen(item)) {
            render(out, item);
            continue;
        }
        char *marker = nc_html_is(node, " ol ") ? nc_format("%ld. ", number++) : nc_format("- ");
        add_block(out, marker, nc_format("%*s", (int)strlen(marker), ""), inside(item), 1);
    }
    owe_newlines(out, gap);
}

static const nc_html *find(const nc_html *node, const char *tags) {
    for (const nc_html *child = node->first, *found; child; child = child->next) {
        if (nc_html_is(child, tags) && !nc_html_attribute(child, "hidden")) return child;
        if (!is_unseen(child) && (found = find(child, tags))) return found;
    }
    return NULL;
}

/* Returns how many cells it wrote. */
static size_t render_row(page *out, const nc_html *row) {
    size_t count = 0;
    for (const nc_html *cell = row->first; cell; cell = cell->next) {
        if (!nc_html_is(cell, " td th ") || is_unseen(cell)) continue;
        page inner = inside(cell);
        adds(out, count ? " " : "| ");
        for (const char *at = on_one_line(&inner); *at; at++) add(out, *at == '|' ? "\\|" : at, *at == '|' ? 2 : 1);
        const char *span = nc_html_attribute(cell, "colspan");
        for (long left = span ? NC_MAX(1, NC_MIN(strtol(span, NULL, 10), 50)) : 1; left; left--, count++)
            adds(out, " |");
        free(inner.text.ptr);
    }
    owe_newlines(out, 1);
    return count;
}

static void render_rows(page *out, const nc_html *node, bool *has_head) {
    for (const nc_html *child = node->first; child; child = child->next) {
        if (is_unseen(child)) continue;
        if (nc_html_is(child, " caption "))
            add_block(out, "", "", inside(child), 2);
        else if (!nc_html_is(child, " tr "))
            render_rows(out, child, has_head);
        size_t count = nc_html_is(child, " tr ") ? render_row(out, child) : 0;
        if (*has_head || !count) continue;
        while (count--) adds(out, "| --- ");
        adds(out, "|"), owe_newlines(out, 1);
        *has_head = true;
    }
}

static void render_table(page *out, const nc_html *node) {
    bool is_layout = find(node, " table pre h1 h2 ") || attribute_is(node, "role", "presentation"), has_head = false;
    owe_newlines(out, 2);
    if (is_layout)
        add_block(out, "", "", inside(node), 2);
    else
        render_rows(out, node, &has_head);
    owe_newlines(out, 2);
}

static void render_heading(page *out, const nc_html *node) {
    page inner = inside(node);
    on_one_line(&inner);
    add_block(out, &"###### "['6' - node->tag[1]], "", inner, 2);
}

static void render_quote(page *out, const nc_html *node) { add_block(out, "> ", "> ", inside(node), 2); }

static void render_emphasis(page *out, const nc_html *node) {
    const char *mark = nc_html_is(node, " b strong ") ? "**" : nc_html_is(node, " i em ") ? "*" : "~~";
    add_marked(out, mark, inside(node), mark);
}

static void render_break(page *out, const nc_html *node) {
    if (nc_html_is(node, " br "))
        out->owed_newlines = NC_MIN(out->owed_newlines + 1, 2);
    else
        owe_newlines(out, 2), adds(out, "---"), owe_newlines(out, 2);
}

static void render(page *out, const nc_html *node) {
    static const struct {
        const char *tags;
        void (*render)(page *out, const nc_html *node);
    } kinds[] = {{" a ", render_link},          {" h1 h2 h3 h4 h5 h6 ", render_heading},
                 {" ul ol menu ", render_list}, {" b strong i em s del strike ", render_emphasis},
                 {" img ", render_image},       {" code kbd samp tt ", render_code},
                 {" br hr ", render_break},     {" pre xmp ", render_preformatted},
                 {" table ", render_table},     {" blockquote ", render_quote}};
    if (node->text) add_words(out, node->text);
    if (node->text || is_unseen(node)) return;
    for (size_t i = 0; i < NC_COUNT(kinds); i++) {
        if (!nc_html_is(node, kinds[i].tags)) continue;
        kinds[i].render(out, node);
        return;
    }
    int gap = nc_html_is(node, paragraph_tags) ? 2 : nc_html_is(node, line_tags);
    owe_newlines(out, gap);
    for (const nc_html *child = node->first; child; child = child->next) render(out, child);
    owe_newlines(out, gap);
}

static void set_base(const char *text) {
    nc_url url;
    if (text && nc_url_parse(&url, nacre_cstr(text), base_url.text.len ? &base_url : NULL, NULL) == NACRE_OK)
        base_url = url;
}

nc_buffer nc_html_markdown(const nc_html *root, const char *base) {
    const nc_html *declared = find(root, " base "), *title = find(root, " title "), *content = find(root, " main ");
    set_base(base);
    set_base(declared ? nc_html_attribute(declared, "href") : NULL);
    page out = {0}, body = inside(content ? content : root);
    if (content && !body.text.len) body = inside(root), content = NULL;
    if (title && !find(content ? content : root, " h1 ")) add_block(&out, "# ", "", inside(title), 2);
    add_block(&out, "", "", body, 2);
    if (out.text.len) nc_buffer_addc(&out.text, '\n');
    return out.text;
}
