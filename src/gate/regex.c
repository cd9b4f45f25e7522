/* A pattern becomes a graph of states, which are all followed at once, so nothing is ever tried twice. Each lookaround
 * is answered for every position by one earlier pass, a lookahead's from right to left. */
#include "gate/regex.h"

#include "base/utf8.h"
#include "categories.inc"

enum {
    MOST_STATES = 1 << 15,
    MOST_LOOKS = 32,
    DEEPEST = 64,
    LONGEST_PATTERN = 1 << 13,
    LAST_CHARACTER = 0x10FFFF,
    UNBOUNDED = -1
};
typedef enum { MATCH, SET, EITHER, START, END, BOUNDARY, LOOK, SEQUENCE, REPEAT } kind;

typedef struct range {
    uint32_t first, last;
    struct range *next;
} range;

typedef struct node {
    kind kind;
    bool negated, is_ahead;
    struct node *left, *right; /* SEQUENCE and EITHER go on through `right` */
    range *ranges;
    uint32_t categories, cost, look;
    int32_t least, most;
} node;

typedef struct {
    const node *test; /* NULL is a fork, but state 0 is the match */
    uint32_t next, other;
} state;

struct nc_regex {
    state *states;
    uint32_t count, look_count;
    struct {
        const node *source;
        uint32_t start;
    } passes[MOST_LOOKS + 1]; /* inner lookarounds first, the whole last */
};

typedef struct {
    nacre_str rest;
    nc_work *work;
    nc_regex *regex;
    const char *problem;
    size_t capacity, effort;
    node spare; /* stands in once memory has failed */
} compiler;

static bool is_going(const compiler *c) { return !c->problem && !c->work->halt; }
static void fail(compiler *c, const char *problem) { c->problem = c->problem ? c->problem : problem; }
static char peek(const compiler *c) { return c->rest.len ? c->rest.ptr[0] : 0; }

static bool accept(compiler *c, const char *text) {
    if (!nc_str_starts(c->rest, nacre_cstr(text))) return false;
    c->rest = nc_str_from(c->rest, strlen(text));
    return true;
}

static uint32_t take(compiler *c) {
    uint32_t character = 0;
    size_t len = nc_utf8_decode(&character, c->rest);
    if (!len) fail(c, "it ends too soon; close each ( and [");
    c->rest = nc_str_from(c->rest, len);
    return character;
}

static node *make(compiler *c, node value) {
    node *made = nc_work_take(c->work, sizeof *made);
    if (!made) made = &c->spare;
    *made = value;
    return made;
}

static void add_range(compiler *c, node *set, uint32_t first, uint32_t last) {
    range *added = nc_work_take(c->work, sizeof *added);
    if (!added) return;
    *added = (range){first, last, set->ranges};
    set->ranges = added;
    set->cost++;
}

/* `bounds` are pairs in order, ended by a zero. */
static void add_class(compiler *c, node *set, const uint32_t *bounds, bool inverted) {
    uint32_t next = 0;
    for (; *bounds; next = bounds[1] + 1, bounds += 2)
        add_range(c, set, inverted ? next : bounds[0], inverted ? bounds[0] - 1 : bounds[1]);
    if (inverted) add_range(c, set, next, LAST_CHARACTER);
}

static void add_property(compiler *c, node *set, bool inverted) {
    static const char *const long_names[][2] = {{"Letter", "L"},
                                                {"Mark", "M"},
                                                {"Number", "N"},
                                                {"Punctuation", "P"},
                                                {"Symbol", "S"},
                                                {"Separator", "Z"},
                                                {"Other", "C"},
                                                {"Uppercase_Letter", "Lu"},
                                                {"Lowercase_Letter", "Ll"},
                                                {"Decimal_Number", "Nd"},
                                                {"Control", "Cc"}};
    nacre_str name = {0};
    if (accept(c, "{")) nc_str_split(&name, &c->rest, '}');
    for (size_t i = 0; i < NC_COUNT(long_names); i++)
        if (nc_str_is(name, long_names[i][0])) name = nacre_cstr(long_names[i][1]);
    uint32_t mask = 0;
    for (size_t i = 0; name.len && category_names[2 * i]; i++)
        mask |= (uint32_t)nc_str_starts((nacre_str){category_names + 2 * i, 2}, name) << i;
    if (!mask || !c->rest.ptr) fail(c, "\\p knows only general categories, such as \\p{L} or \\p{Nd}");
    set->categories |= inverted ? ~mask : mask;
}

static uint32_t take_hex(compiler *c, int digits) {
    uint32_t value = 0;
    while (digits-- > 0) {
        uint32_t digit = take(c), letter = (digit | 32) - 'a';
        if (digit - '0' > 9 && letter > 5) fail(c, "an escape needs hexadecimal digits");
        value = value << 4 | ((digit <= '9' ? digit : letter + 10) & 15);
    }
    return value;
}

static uint32_t take_unicode(compiler *c) {
    bool has_braces = accept(c, "{");
    uint32_t value = take_hex(c, has_braces ? 1 : 4);
    while (has_braces && is_going(c) && !accept(c, "}"))
        if ((value = value << 4 | take_hex(c, 1)) > LAST_CHARACTER) fail(c, "a code point is too large");
    nacre_str before = c->rest;
    uint32_t low = !has_braces && value >> 10 == 0x36 && accept(c, "\\u") ? take_hex(c, 4) : 0;
    if (low >> 10 == 0x37) return 0x10000 + ((value & 0x3FF) << 10) + (low & 0x3FF);
    c->rest = before;
    return value;
}

/* Returns one character, or adds a class to the set and returns -1. */
static int64_t take_member(compiler *c, node *set) {
    static const uint32_t digits[] = {'0', '9', 0}, word[] = {'0', '9', 'A', 'Z', '_', '_', 'a', 'z', 0};
    static const uint32_t spaces[] = {9,      13,     32,     32,     0xA0,   0xA0,   0x1680,
                                      0x1680, 0x2000, 0x200A, 0x2028, 0x2029, 0x202F, 0x202F,
                                      0x205F, 0x205F, 0x3000, 0x3000, 0xFEFF, 0xFEFF, 0};
    static const char letters[] = "0btnvfr", meanings[] = "\0\b\t\n\v\f\r";
    if (!accept(c, "\\")) return take(c);
    uint32_t escaped = take(c), lower = escaped | 32;
    if (lower - 'a' >= 26 && escaped - '0' >= 10) return escaped;
    const char *control = strchr(letters, (int)escaped);
    if (control && !(escaped == '0' && peek(c) >= '0' && peek(c) <= '9')) return meanings[control - letters];
    if (escaped == 'x') return take_hex(c, 2);
    if (escaped == 'u') return take_unicode(c);
    if (escaped == 'c') return take(c) & 31;
    if (lower == 'p')
        add_property(c, set, escaped != lower);
    else if (lower == 'd' || lower == 'w' || lower == 's')
        add_class(c, set, lower == 'd' ? digits : lower == 'w' ? word : spaces, escaped != lower);
    else
        fail(c, "it has a back reference or an unknown escape");
    return -1;
}

static node *read_set(compiler *c) {
    static const uint32_t line_ends[] = {'\n', '\n', '\r', '\r', 0x2028, 0x2029, 0};
    node *set = make(c, (node){SET});
    if (accept(c, ".")) {
        add_class(c, set, line_ends, true);
        return set;
    }
    bool has_brackets = accept(c, "[");
    set->negated = has_brackets && accept(c, "^");
    while (is_going(c) && !(has_brackets && accept(c, "]"))) {
        int64_t first = take_member(c, set), last = first;
        if (has_brackets && first >= 0 && !nc_str_starts(c->rest, NC_LIT("-]")) && accept(c, "-"))
            last = take_member(c, set);
        if (last < first) fail(c, "a range is out of order");
        if (first >= 0) add_range(c, set, (uint32_t)first, (uint32_t)last);
        if (!has_brackets) break;
    }
    return set;
}

static node *read_choices(compiler *c, int depth);

static node *read_group(compiler *c, int depth) {
    bool is_behind = nc_str_starts(c->rest, NC_LIT("?<")), negated = accept(c, "?!") || accept(c, "?<!");
    bool is_look = negated || accept(c, "?=") || accept(c, "?<=");
    if (!is_look && accept(c, "?<"))
        while (is_going(c) && take(c) != '>') continue;
    else if (!is_look && !accept(c, "?:") && peek(c) == '?')
        fail(c, "flags in a group are not supported");
    node *inner = read_choices(c, depth + 1);
    if (!accept(c, ")")) fail(c, "a ( is never closed");
    if (is_look && c->regex->look_count == MOST_LOOKS) fail(c, "it has too many lookarounds");
    if (!is_look || !is_going(c)) return inner;
    node *look = make(c, (node){LOOK, negated, !is_behind, inner, .look = c->regex->look_count});
    c->regex->passes[c->regex->look_count++].source = look;
    return look;
}

static int32_t take_count(compiler *c) {
    int32_t count = UNBOUNDED;
    while (peek(c) >= '0' && peek(c) <= '9') {
        int32_t digit = (int32_t)take(c) - '0';
        count = NC_MIN(NC_MAX(count, 0) * 10 + digit, 2 * MOST_STATES);
    }
    return count;
}

static bool read_quantifier(compiler *c, node *out) {
    nacre_str before = c->rest;
    *out = (node){REPEAT, .least = peek(c) == '+', .most = peek(c) == '?' ? 1 : UNBOUNDED};
    if (accept(c, "*") || accept(c, "+") || accept(c, "?")) return true;
    if (!accept(c, "{")) return false;
    out->least = take_count(c);
    out->most = accept(c, ",") ? take_count(c) : out->least;
    if (out->least >= 0 && accept(c, "}")) return true;
    c->rest = before;
    return false;
}

static node *read_term(compiler *c, int depth) {
    node repeat;
    if (read_quantifier(c, &repeat)) fail(c, "there is nothing to repeat");
    if (accept(c, "^")) return make(c, (node){START});
    if (accept(c, "$")) return make(c, (node){END});
    if (accept(c, "\\b")) return make(c, (node){BOUNDARY});
    if (accept(c, "\\B")) return make(c, (node){BOUNDARY, .negated = true});
    node *atom = accept(c, "(") ? read_group(c, depth) : read_set(c);
    if (!read_quantifier(c, &repeat)) return atom;
    accept(c, "?"); /* Laziness cannot change whether there is a match. */
    if (repeat.most != UNBOUNDED && repeat.most < repeat.least) fail(c, "a count is out of order");
    repeat.left = atom;
    return make(c, repeat);
}

/* Both lists come out last item first. */
static node *read_choices(compiler *c, int depth) {
    node *choices = NULL;
    if (depth > DEEPEST) fail(c, "groups nest too deeply");
    do {
        node *terms = NULL;
        while (is_going(c) && c->rest.len && peek(c) != '|' && peek(c) != ')')
            terms = make(c, (node){SEQUENCE, .left = read_term(c, depth), .right = terms});
        choices = make(c, (node){EITHER, .left = terms, .right = choices});
    } while (is_going(c) && accept(c, "|"));
    return choices;
}

static uint32_t add_state(compiler *c, state added) {
    nc_regex *regex = c->regex;
    if (!nc_reserve(NULL, (void *)&regex->states, &c->capacity, regex->count + 1, sizeof added))
        return nc_work_halt(c->work, NC_HALT_MEMORY);
    regex->states[regex->count] = added;
    return regex->count++;
}

static uint32_t emit(compiler *c, const node *n, uint32_t next, bool backward);

static uint32_t emit_repeat(compiler *c, const node *n, uint32_t next, bool backward) {
    uint32_t start = next;
    if (n->most == UNBOUNDED) {
        start = add_state(c, (state){NULL, 0, next});
        uint32_t body = emit(c, n->left, start, backward);
        if (is_going(c)) c->regex->states[start].next = body;
    }
    for (int32_t i = n->least; i < n->most && is_going(c); i++)
        start = add_state(c, (state){NULL, emit(c, n->left, start, backward), next});
    for (int32_t i = 0; i < n->least && is_going(c); i++) start = emit(c, n->left, start, backward);
    return start;
}

static uint32_t emit_sequence(compiler *c, const node *terms, uint32_t next, bool backward) {
    uint32_t start = next, joint = 0;
    for (; terms && !backward; terms = terms->right) start = emit(c, terms->left, start, false);
    /* Backward, the list is in the order of reading, so each term ends at a joint that is filled in afterwards. */
    if (terms) start = joint = add_state(c, (state){NULL, next, next});
    for (; terms && is_going(c); terms = terms->right) {
        uint32_t following = add_state(c, (state){NULL, next, next}), term = emit(c, terms->left, following, true);
        if (is_going(c)) c->regex->states[joint] = (state){NULL, term, term};
        joint = following;
    }
    return start;
}

/* Returns the state that matches `n` and then goes to `next`. */
static uint32_t emit(compiler *c, const node *n, uint32_t next, bool backward) {
    if (++c->effort > 4 * MOST_STATES || c->regex->count > MOST_STATES)
        fail(c, "it is too large; use smaller counts, or maxLength");
    if (!n || !is_going(c)) return next;
    if (n->kind == REPEAT) return emit_repeat(c, n, next, backward);
    if (n->kind == SEQUENCE) return emit_sequence(c, n, next, backward);
    if (n->kind != EITHER) return add_state(c, (state){n, next});
    uint32_t start = emit(c, n->left, next, backward);
    while ((n = n->right) != NULL && is_going(c))
        start = add_state(c, (state){NULL, emit(c, n->left, next, backward), start});
    return start;
}

const char *nc_regex_compile(nc_regex **out, nacre_str pattern, nc_work *work) {
    if (pattern.len > LONGEST_PATTERN) return "it is too long";
    nc_regex *regex = *out = nc_work_take(work, sizeof *regex);
    if (!regex) return "out of memory";
    *regex = (nc_regex){0};
    compiler c = {pattern, work, regex};
    node *root = read_choices(&c, 0);
    if (c.rest.len) fail(&c, "a ) closes nothing");
    regex->passes[regex->look_count].source = make(&c, (node){LOOK, .left = root});
    add_state(&c, (state){0});
    for (uint32_t i = 0; i <= regex->look_count && is_going(&c); i++)
        regex->passes[i].start = emit(&c, regex->passes[i].source->left, 0, regex->passes[i].source->is_ahead);
    state *states = is_going(&c) ? nc_work_take(work, regex->count * sizeof *states) : NULL;
    if (states) memcpy(states, regex->states, regex->count * sizeof *states);
    nc_free(NULL, regex->states);
    regex->states = states;
    return c.problem;
}

typedef struct {
    const nc_regex *regex;
    nacre_str text;
    size_t at, steps;
    uint64_t *marks, round; /* a state is visited once in a round */
    uint32_t *stack, *waiting, stack_count, waiting_count;
    uint8_t *looks[MOST_LOOKS + 1]; /* a bit for each position */
} matcher;

static bool is_in_set(const node *set, uint32_t character) {
    for (const range *r = set->ranges; r; r = r->next)
        if (character >= r->first && character <= r->last) return true;
    size_t low = 0;
    for (size_t high = NC_COUNT(category_runs); set->categories && high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(category_runs[middle] >> 5 <= character ? &low : &high) = middle;
    }
    return set->categories >> (category_runs[low] & 31) & 1;
}

static bool is_word_at(const matcher *m, size_t at) {
    int c = at < m->text.len ? m->text.ptr[at] : 0;
    return ((c | 32) >= 'a' && (c | 32) <= 'z') || (c >= '0' && c <= '9') || c == '_';
}

static bool holds_here(const matcher *m, const node *test) {
    if (test->kind == BOUNDARY) return is_word_at(m, m->at - 1) != is_word_at(m, m->at);
    if (test->kind == LOOK) return m->looks[test->look] && m->looks[test->look][m->at / 8] >> m->at % 8 & 1;
    return m->at == (test->kind == START ? 0 : m->text.len);
}

static void push(matcher *m, uint32_t index) {
    if (m->marks[index] != m->round) m->stack[m->stack_count++] = index;
    m->marks[index] = m->round;
}

/* Follows all that reads no character. */
static void settle(matcher *m) {
    for (m->waiting_count = 0; m->stack_count; m->steps++) {
        uint32_t index = m->stack[--m->stack_count];
        const state *s = &m->regex->states[index];
        if (s->test && s->test->kind == SET)
            m->waiting[m->waiting_count++] = index;
        else if (!s->test || holds_here(m, s->test) != s->test->negated)
            push(m, s->next);
        if (!s->test) push(m, s->other);
    }
}

static bool advance(matcher *m, bool backward, nc_work *work) {
    uint32_t character = 0;
    while (backward && nc_utf8_continues(m->text.ptr[--m->at]) && m->at) continue;
    size_t len = nc_utf8_decode(&character, nc_str_from(m->text, m->at));
    if (!backward) m->at += NC_MAX(len, 1);
    m->round++;
    for (uint32_t i = 0; i < m->waiting_count; i++) {
        const state *s = &m->regex->states[m->waiting[i]];
        if (!nc_work_spend(work, s->test->cost + (s->test->categories ? 16 : 1))) return false;
        if (is_in_set(s->test, character) != s->test->negated) push(m, s->next);
    }
    return nc_work_spend(work, m->steps + 2);
}

/* A lookaround's pass records every match; the last pass stops at its first. */
static bool run_pass(matcher *m, uint32_t pass, nc_work *work) {
    bool backward = m->regex->passes[pass].source->is_ahead;
    m->at = backward ? m->text.len : 0;
    m->round++;
    do {
        m->steps = 0;
        push(m, m->regex->passes[pass].start);
        settle(m);
        bool matched = m->marks[0] == m->round;
        if (matched && !m->looks[pass]) return true;
        if (matched) m->looks[pass][m->at / 8] |= (uint8_t)(1 << m->at % 8);
    } while (m->at != (backward ? 0 : m->text.len) && advance(m, backward, work));
    return false;
}

bool nc_regex_search(const nc_regex *regex, nacre_str text, nc_work *work) {
    matcher m = {regex, text, .marks = nc_work_alloc(work, regex->count * (sizeof(uint64_t) + 2 * sizeof(uint32_t)))};
    if (!m.marks) return false;
    m.stack = (uint32_t *)(m.marks + regex->count);
    m.waiting = m.stack + regex->count;
    for (uint32_t i = 0; i < regex->look_count; i++)
        if ((m.looks[i] = nc_work_alloc(work, text.len / 8 + 1)) != NULL) run_pass(&m, i, work);
    bool found = !work->halt && run_pass(&m, regex->look_count, work);
    for (uint32_t i = 0; i < regex->look_count; i++) nc_work_free(work, m.looks[i]);
    nc_work_free(work, m.marks);
    return found;
}
