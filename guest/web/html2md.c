/* html2md: a web page as Markdown. The host's web.fetch runs it too. */
#include <iconv.h>
#include <locale.h>
#include <strings.h>

#include "web/html.h"

enum { BASE = NC_LONG, CONTENT_TYPE, SNIFFED = 2048 };

static const nc_option options[] = {{BASE, "base", NC_VALUE}, {CONTENT_TYPE, "content-type", NC_VALUE}, {0}};

static const char *charset_in(const char *text) {
    const char *at = strcasestr(text, "charset=");
    if (!at) return NULL;
    at += 8 + strspn(at + 8, "\"' ");
    return nc_duplicate(at, strcspn(at, "\"' ;/>"));
}

/* Takes any BOM from the page. */
static const char *charset_of(nc_span *page, const char *type, bool is_html) {
    static const char *const marks[][2] = {
        {"\xEF\xBB\xBF", "utf-8"}, {"\xFF\xFE", "utf-16le"}, {"\xFE\xFF", "utf-16be"}};
    for (size_t i = 0; i < NC_COUNT(marks); i++) {
        if (!nc_starts_with(page->ptr, marks[i][0])) continue;
        *page = (nc_span){page->ptr + strlen(marks[i][0]), page->len - strlen(marks[i][0])};
        return marks[i][1];
    }
    const char *name = charset_in(type);
    if (!name && is_html) name = charset_in(nc_duplicate(page->ptr, NC_MIN(page->len, SNIFFED)));
    if (!name || !*name) return nc_is_utf8(page->ptr, page->len) ? "utf-8" : "windows-1252";
    /* Browsers read these labels so. */
    return !strcasecmp(name, "iso-8859-1") || !strcasecmp(name, "latin1") || !strcasecmp(name, "us-ascii")
               ? "windows-1252"
               : name;
}

/* Bytes that the character set lacks become U+FFFD, and NUL a space. */
static char *as_utf8(nc_span page, const char *charset) {
    /* The C library's iconv() writes UTF-8 through the current locale. */
    if (!setlocale(LC_CTYPE, "C.UTF-8")) nc_die("there is no UTF-8 locale");
    iconv_t converter = iconv_open("utf-8", charset);
    if ((intptr_t)converter == -1) nc_die("the character set %s is not supported", nc_quote(charset));
    nc_buffer out = {0};
    for (char *from = (char *)page.ptr; page.len;) {
        size_t room = 1 << 16;
        char *to = nc_buffer_reserve(&out, room);
        bool is_bad = iconv(converter, &from, &page.len, &to, &room) == (size_t)-1 && errno != E2BIG;
        out.len = (size_t)(to - out.ptr);
        if (is_bad) nc_buffer_add_char(&out, 0xFFFD), from++, page.len--;
    }
    for (size_t i = 0; i < out.len; i++)
        if (!out.ptr[i]) out.ptr[i] = ' ';
    return nc_buffer_string(&out);
}

static bool is_text(const char *type) {
    return !strncasecmp(type, "text/", 5) || strcasestr(type, "json") || strcasestr(type, "/xml") ||
           strcasestr(type, "+xml") || strcasestr(type, "javascript") || strcasestr(type, "yaml");
}

static int html2md_main(nc_args *args) {
    const char *base = NULL, *type = "";
    for (int option; (option = nc_next_option(args));) *(option == BASE ? &base : &type) = args->value;
    nc_expect_operands(args, 0, 1);
    nc_default_to_stdin(args);
    bool is_html = !*type || strcasestr(type, "html");
    if (!is_html && !is_text(type)) nc_die("%s is not text; http.request gives the bytes", nc_quote(type));
    nc_reader in;
    if (!nc_reader_open(&in, args->operands[0])) return nc_status;
    nc_span page = nc_read_rest(&in);
    const char *charset = charset_of(&page, type, is_html), *text = as_utf8(page, charset);
    if (!nc_reader_close(&in)) return nc_status;
    if (is_html) {
        nc_buffer markdown = nc_html_markdown(nc_html_parse(text), base);
        text = nc_buffer_string(&markdown);
    }
    nc_puts(text);
    return 0;
}

NC_COMMAND("html2md", html2md_main, options,
           "[OPTION]... [FILE]\n"
           "Print a web page's main content as Markdown, without its scripts, menus and hidden parts.\n\n"
           "      --base=URL           make links absolute\n"
           "      --content-type=TYPE  as the server gave it; text that is not HTML is only decoded\n",
           .version = "html2md (Nacre)");
