/* while, until, for and select. */
#include "sh/builtins/builtin.h"

enum { MENU_COLUMNS = 80, TAB = 8 };

/* Takes a break or continue that is meant for this loop. Returns whether the loop goes on. */
static bool goes_on(void) {
    if (sh.unwind != SH_BREAK && sh.unwind != SH_CONTINUE) return !sh.unwind && !sh.options[SH_NOEXEC];
    if (--sh.loops_to_leave > 0) return false;
    bool continues = sh.unwind == SH_CONTINUE;
    sh.unwind = SH_RUNNING;
    return continues;
}

static int run_while(const sh_node *node) {
    int status = 0;
    do {
        bool holds = (sh_run_tested(node->test) == 0) == (node->kind == SH_NODE_WHILE);
        if (sh.unwind) continue;
        if (!holds) break;
        status = sh_run_list(node->body);
    } while (goes_on());
    return status;
}

/* Returns false after an error. */
static bool run_clause(int64_t *out, const sh_node *node, sh_word *word) {
    sh_mark mark = sh_scratch_mark();
    *out = 1;
    bool is_valid =
        sh_run_arithmetic(out, node,
                          word->text[strspn(word->text, " \t\n")] ? word : sh_scratch_word("1", SH_AS_ARITHMETIC)) == 0;
    sh_scratch_release(mark);
    return is_valid;
}

static int run_counting(const sh_node *node) {
    sh_word *test = node->words->next;
    int status = 0;
    int64_t number;
    for (sh_word *step = node->words;; step = test->next) {
        if (!run_clause(&number, node, step) || !run_clause(&number, node, test)) return 1;
        if (!number) return status;
        status = sh_run_list(node->body);
        if (!goes_on()) return status;
    }
}

/* A nameref that counts a loop is pointed at each name in turn. */
static bool set_counter(sh_symbol *symbol, const char *value) {
    sh_place place = {symbol, sh_find(symbol)};
    return sh_place_set(&place, value, false);
}

static int run_for(const sh_node *node, sh_symbol *symbol, sh_list items) {
    int status = 0;
    for (size_t i = 0; i < items.count; i++) {
        sh_mark mark = sh_scratch_mark();
        if (sh.options[SH_XTRACE]) sh_trace(sh_print_head(node, NULL));
        if (sh_announce(node)) {
            if (!set_counter(symbol, items.items[i])) return 1;
            status = sh_run_list(node->body);
        }
        sh_scratch_release(mark);
        if (!goes_on()) break;
    }
    return status;
}

static void pad(sh_text *out, size_t from, size_t to) {
    while (from < to) {
        bool takes_tab = to / TAB > from / TAB;
        sh_addc(out, takes_tab ? '\t' : ' ');
        from += takes_tab ? TAB - from % TAB : 1;
    }
}

static void show_menu(sh_list items) {
    int64_t columns = 0;
    const char *setting = sh_get("COLUMNS");
    if (!setting || !sh_parse_integer(&columns, setting) || columns <= 0) columns = MENU_COLUMNS;
    size_t digits = strlen(sh_decimal(items.count)), width = 0;
    for (size_t i = 0; i < items.count; i++)
        if (sh_char_count(items.items[i]) > width) width = sh_char_count(items.items[i]);
    width += digits + 4;
    size_t across = columns > width ? (size_t)(columns / width) : 1, rows = (items.count + across - 1) / across;
    if (rows == 1) rows = items.count;
    sh_text menu = {0};
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = row, start = 0; i < items.count; i += rows, start += width) {
            const char *entry =
                sh_format("%*zu) %s", (int)(start ? digits : strlen(sh_decimal(rows))), i + 1, items.items[i]);
            sh_adds(&menu, entry);
            if (i + rows < items.count) pad(&menu, start + sh_char_count(entry), start + width);
        }
        sh_addc(&menu, '\n');
    }
    sh_print_error("%s", sh_slice(menu.ptr, menu.len - 1));
}

/* Returns NULL at the end of the input. */
static const char *ask(sh_list items, bool shows_menu) {
    for (;; shows_menu = true) {
        const char *prompt = sh_get("PS3") ? sh_get("PS3") : "#? ";
        if (shows_menu) show_menu(items);
        sh_write(2, prompt, strlen(prompt));
        if (sh_run_builtin(sh_intern("read")->builtin, &(sh_command){{(char *[]){"read", NULL}, 1}}) != 0) return NULL;
        const char *reply = sh_get("REPLY");
        int64_t choice;
        if (reply && *reply)
            return sh_parse_integer(&choice, reply) && choice > 0 && choice <= items.count ? items.items[choice - 1]
                                                                                           : "";
    }
}

static int run_select(const sh_node *node, sh_symbol *symbol, sh_list items) {
    if (sh.options[SH_XTRACE]) sh_trace(sh_print_head(node, NULL));
    if (!items.count || !sh_announce(node)) return 0;
    for (bool shows_menu = true;; shows_menu = !sh_get("REPLY") || !*sh_get("REPLY")) {
        sh_mark mark = sh_scratch_mark();
        const char *choice = ask(items, shows_menu);
        if (!choice) sh_write(1, "\n", 1);
        if (!choice || !set_counter(symbol, choice)) return 1;
        int status = sh_run_list(node->body);
        sh_scratch_release(mark);
        if (!goes_on()) return status;
    }
}

static int run_over_words(const sh_node *node) {
    sh.line = node->line;
    if (!sh_is_name(node->name)) return sh_error("`%s': not a valid identifier", node->name);
    sh_list items = sh_expand_words(node->words);
    return sh.unwind ? 1 : (node->kind == SH_NODE_FOR ? run_for : run_select)(node, sh_intern(node->name), items);
}

int sh_run_loop(const sh_node *node) {
    int depth = sh.loop_depth++, status;
    if (node->kind == SH_NODE_COUNTING)
        status = run_counting(node);
    else
        status = node->name ? run_over_words(node) : run_while(node);
    sh.loop_depth = depth;
    return status;
}
