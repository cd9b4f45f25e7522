/* Brace expansion, which works on a word's source text. */
#include "sh/expand/expand.h"

static const char *pass(const char *at) {
    const char *end =
        (*at == '<' || *at == '>') && at[1] == '(' ? sh_skip_commands(at + 2) : sh_skip_construct(at, false);
    return end ? end : at + 1;
}

/* Finds the next comma or closing brace that is not inside other braces. */
static const char *find_delimiter(const char *at) {
    for (int depth = 0; *at; at = pass(at)) {
        if (!depth && (*at == ',' || *at == '}')) return at;
        depth += (*at == '{') - (*at == '}');
    }
    return NULL;
}

static bool is_padded(const char *number) {
    number += *number == '-';
    return number[0] == '0' && number[1];
}

static bool is_single_letter(const char *text) { return sh_is_letter(text[0]) && !text[1]; }

static sh_list sequence(char *text) {
    sh_list items = {0};
    char *second = strstr(text, ".."), *third = second ? strstr(second + 2, "..") : NULL;
    int64_t first, last, step = 1;
    if (!second) return items;
    *second = 0;
    second += 2;
    if (third) *third = 0;
    if (third && !sh_parse_integer(&step, third + 2)) return items;
    bool has_letters = is_single_letter(text) && is_single_letter(second);
    if (has_letters) {
        first = (unsigned char)*text;
        last = (unsigned char)*second;
    } else if (!sh_parse_integer(&first, text) || !sh_parse_integer(&last, second)) {
        return items;
    }
    size_t longest = strlen(text) > strlen(second) ? strlen(text) : strlen(second);
    int width = is_padded(text) || is_padded(second) ? (int)longest : 0;
    uint64_t stride = step < 0 ? -(uint64_t)step : (uint64_t)step + !step;
    uint64_t left = (first < last ? (uint64_t)last - (uint64_t)first : (uint64_t)first - (uint64_t)last) / stride;
    for (int64_t value = first;; value = (int64_t)((uint64_t)value + (first < last ? stride : -stride))) {
        if (has_letters) /* The backslash between Z and a goes with the quotes. */
            sh_push(&items, value == '\\' ? "''" : sh_format("%c", (char)value));
        else
            sh_push(&items, width ? sh_format("%0*lld", width, value) : sh_decimal(value));
        if (!left--) return items;
    }
}

static void add_expansions(sh_list *out, const char *text) {
    sh_list items = sh_expand_braces(text);
    if (!items.count) sh_push(out, text);
    for (size_t i = 0; i < items.count; i++) sh_push(out, items.items[i]);
}

/* Given "{", returns its items, if it has any, and sets *close. */
static sh_list items_in(const char *open, const char **close) {
    sh_list items = {0};
    const char *first = find_delimiter(open + 1);
    /* A closing brace is only text until a comma or two dots have come. */
    while (first && *first == '}' && !memmem(open, (size_t)(first - open), "..", 2)) first = find_delimiter(first + 1);
    const char *end = *close = first;
    while (*close && **close == ',') *close = find_delimiter(*close + 1);
    if (!*close) return items;
    if (end == *close) return sequence(sh_slice(open + 1, (size_t)(end - open) - 1));
    for (const char *start = open + 1; start <= *close; start = end + 1) {
        end = start == open + 1 ? first : find_delimiter(start);
        add_expansions(&items, sh_slice(start, (size_t)(end - start)));
    }
    return items;
}

sh_list sh_expand_braces(const char *text) {
    sh_list words = {0}, items = {0}, endings = {0};
    const char *open = text, *close = NULL;
    if (sh_is_too_deep()) return words;
    if (sh_starts_with(open, "{}")) open += 2;
    while (*open && (*open != '{' || (items = items_in(open, &close)).count == 0)) open = pass(open);
    if (!items.count || (open == text && !close[1])) return items;
    char *start = sh_slice(text, (size_t)(open - text));
    add_expansions(&endings, close + 1);
    for (size_t i = 0; i < items.count; i++)
        for (size_t j = 0; j < endings.count; j++)
            sh_push(&words, sh_join((char *[]){start, items.items[i], endings.items[j]}, 3, ""));
    return words;
}
