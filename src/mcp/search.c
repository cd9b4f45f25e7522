/* BM25F over names, descriptions and arguments. Words are split at case changes and lightly stemmed, so that
 * "list issues" finds github.listIssue. */
#include "mcp/search.h"

#include <math.h>
#include <stdlib.h>

#include "mcp/rpc.h"

enum { LONGEST_WORD = 32, MOST_TERMS = 24, SHORTEST_PREFIX = 3, LONGEST_FIELD = 4096 };
static const double saturation = 1.2, name_weight = 4, argument_weight = 0.4, prefix_weight = 0.3, usual_words = 12;

typedef struct {
    char text[LONGEST_WORD];
    size_t len;
} word;

typedef struct {
    word terms[MOST_TERMS];
    size_t count;
} question;

static bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
static bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
static bool is_in_word(char c) { return is_upper(c) || is_lower(c) || (c >= '0' && c <= '9') || (c & 0x80); }

static bool strip(word *w, const char *suffix) {
    size_t len = strlen(suffix);
    if (w->len < len + 3 || memcmp(w->text + w->len - len, suffix, len) != 0) return false;
    w->len -= len;
    return true;
}

static void stem(word *w) {
    if (strip(w, "ies"))
        w->text[w->len++] = 'y';
    else if (w->len > 2 && w->text[w->len - 2] != 's')
        strip(w, "s");
    bool is_inflected = strip(w, "ing") || strip(w, "ed");
    if (is_inflected && w->text[w->len - 1] == w->text[w->len - 2] && !strchr("lsd", w->text[w->len - 1])) w->len--;
    strip(w, "e");
}

static bool begins_word(nacre_str text, size_t at) {
    bool ends_acronym = at + 1 < text.len && is_lower(text.ptr[at + 1]) && text.ptr[at + 1] != 's';
    return is_upper(text.ptr[at]) && (!is_upper(text.ptr[at - 1]) || ends_acronym);
}

static bool next_word(word *out, nacre_str *rest) {
    while (rest->len && !is_in_word(*rest->ptr)) *rest = nc_str_from(*rest, 1);
    size_t at = out->len = 0;
    for (; at < rest->len && is_in_word(rest->ptr[at]) && !(at && begins_word(*rest, at)); at++)
        if (out->len < LONGEST_WORD) out->text[out->len++] = rest->ptr[at] + (is_upper(rest->ptr[at]) ? 'a' - 'A' : 0);
    *rest = nc_str_from(*rest, at);
    stem(out);
    return at > 0;
}

static nacre_str text_of(const word *w) { return (nacre_str){w->text, w->len}; }

static bool is_worth_asking(const question *asked, const word *w) {
    static const char *const fillers[] = {"a", "an", "and", "for", "in", "is", "my", "of", "on", "or", "the", "to"};
    for (size_t i = 0; i < NC_COUNT(fillers); i++)
        if (nc_str_is(text_of(w), fillers[i])) return false;
    for (size_t i = 0; i < asked->count; i++)
        if (nc_str_eq(text_of(w), text_of(&asked->terms[i]))) return false;
    return true;
}

static double likeness(nacre_str term, nacre_str found) {
    if (nc_str_eq(term, found)) return 1;
    if (term.len >= SHORTEST_PREFIX && nc_str_starts(found, term)) return prefix_weight;
    /* Scripts without spaces between words. */
    if ((*term.ptr & 0x80) && memmem(found.ptr, found.len, term.ptr, term.len)) return 1;
    return found.len > SHORTEST_PREFIX && nc_str_starts(term, found) ? prefix_weight : 0;
}

/* A word counts for less in a long field. */
static void count_field(double *frequencies, const question *asked, nacre_str text, double weight) {
    double found[MOST_TERMS] = {0}, words = 0;
    text.len = NC_MIN(text.len, LONGEST_FIELD);
    for (word w; next_word(&w, &text); words++)
        for (size_t i = 0; i < asked->count; i++) found[i] += likeness(text_of(&asked->terms[i]), text_of(&w));
    for (size_t i = 0; i < asked->count; i++) frequencies[i] += weight * found[i] / (0.5 + 0.5 * words / usual_words);
}

static void count_tool(double *frequencies, const question *asked, const nc_json *tool) {
    count_field(frequencies, asked, nc_rpc_text(tool, "name"), name_weight);
    count_field(frequencies, asked, nc_rpc_text(tool, "description"), 1);
    const nc_json *arguments = nc_rpc_member(nc_json_get(tool, "input_schema"), "properties", NC_JSON_OBJECT);
    for (uint32_t i = 0; arguments && i < arguments->object.count; i++) {
        const nc_json_member *argument = &arguments->object.members[i];
        count_field(frequencies, asked, argument->key, argument_weight / 2);
        count_field(frequencies, asked, nc_rpc_text(&argument->value, "description"), argument_weight / 2);
    }
}

/* True if one of the query's words is the tool's name, or the end of it from a dot on. */
static bool is_named(const nc_json *tool, nacre_str query) {
    nacre_str name = nc_rpc_text(tool, "name");
    bool is_alone = !nc_str_has(query, ' ');
    for (nacre_str part; nc_str_split(&part, &query, ' ');) {
        if (part.len && part.ptr[part.len - 1] == ',') part.len--;
        if (nc_str_starts(part, NC_LIT("tools."))) part = nc_str_from(part, strlen("tools."));
        if (!part.len || part.len > name.len || !nc_str_eq(nc_str_from(name, name.len - part.len), part)) continue;
        bool is_ordinary = !is_alone && !nc_str_has(part, '.') && !nc_str_has(part, '_') && !nc_str_has(part, '-');
        if (!is_ordinary && (part.len == name.len || name.ptr[name.len - part.len - 1] == '.')) return true;
    }
    return false;
}

static int best_first(const void *a, const void *b) {
    const nc_mcp_match *x = a, *y = b;
    if (x->score != y->score) return x->score > y->score ? -1 : 1;
    return (x->tool > y->tool) - (x->tool < y->tool);
}

nc_mcp_match *nc_mcp_search(size_t *count, nc_arena *arena, const nc_json *tools, nacre_str query) {
    question asked = {0};
    query.len = NC_MIN(query.len, LONGEST_FIELD);
    nacre_str rest = query;
    for (word w; asked.count < MOST_TERMS && next_word(&w, &rest);)
        if (is_worth_asking(&asked, &w)) asked.terms[asked.count++] = w;
    size_t total = tools->array.count;
    nc_mcp_match *matches = nc_arena_alloc(arena, total + 1, sizeof *matches);
    double (*frequencies)[MOST_TERMS] = nc_arena_alloc(arena, total + 1, sizeof *frequencies);
    double spread[MOST_TERMS] = {0};
    if (!matches || !frequencies) return NULL;
    for (size_t t = 0; t < total; t++) {
        count_tool(frequencies[t], &asked, &tools->array.items[t]);
        for (size_t i = 0; i < asked.count; i++) spread[i] += frequencies[t][i] > 0;
    }
    *count = 0;
    for (size_t t = 0; t < total; t++) {
        double score = is_named(&tools->array.items[t], query) ? 1000 : 0;
        for (size_t i = 0; i < asked.count; i++)
            score += log(1 + ((double)total - spread[i] + 0.5) / (spread[i] + 0.5)) * frequencies[t][i] /
                     (frequencies[t][i] + saturation);
        if (score > 0) matches[(*count)++] = (nc_mcp_match){&tools->array.items[t], score};
    }
    qsort(matches, *count, sizeof *matches, best_first);
    return matches;
}
