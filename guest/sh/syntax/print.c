/* Turns a tree back into source, for declare -f, type, jobs, exported functions and BASH_COMMAND. */
#include "sh/syntax/parser.h"

enum { INDENT = 4 };

typedef struct {
    sh_text out;
    size_t indent;
    bool is_function;            /* whose commands each get a line */
    sh_list documents;           /* whose text follows the current line */
    size_t end_of_last_document; /* no semicolon may come here */
} printer;

static void print_node(printer *p, const sh_node *node);

static void put(printer *p, const char *text) { sh_adds(&p->out, text); }

static void flush_documents(printer *p) {
    if (!p->documents.count) return;
    sh_addf(&p->out, "\n%s", sh_join(p->documents.items, p->documents.count, ""));
    p->documents.count = 0;
    p->end_of_last_document = p->out.len;
}

static void new_line(printer *p, const char *text) {
    flush_documents(p);
    put(p, "\n");
    sh_add_repeated(&p->out, ' ', p->indent);
    put(p, text);
}

static void semicolon(printer *p) {
    flush_documents(p);
    if (p->out.len != p->end_of_last_document && p->out.ptr[p->out.len - 1] != '&') put(p, ";");
}

static void print_words(printer *p, const sh_word *word, const char *separator) {
    for (; word; word = word->next) {
        put(p, word->text);
        if (word->next) put(p, separator);
    }
}

static void print_redirect(printer *p, const sh_redirect *redirect) {
    const char *sign = sh_redirect_operators[redirect->kind], *target = redirect->target->text;
    bool duplicates = redirect->kind == SH_REDIRECT_DUP_INPUT || redirect->kind == SH_REDIRECT_DUP_OUTPUT;
    if (redirect->variable)
        sh_addf(&p->out, "{%s}", redirect->variable);
    else if (redirect->fd != (*sign != '<') || (duplicates && (sh_is_digit(*target) || *target == '-')))
        put(p, sh_decimal(redirect->fd));
    put(p, duplicates && *target == '-' ? ">&" : sign);
    if (redirect->document) {
        const char *delimiter = redirect->document->next->text;
        if (!sh_equal(delimiter, target)) target = sh_quote_single(delimiter);
        sh_push(&p->documents, sh_format("%s%s\n", redirect->document->text, delimiter));
    } else if (!duplicates) {
        put(p, " ");
    }
    put(p, target);
}

static void print_list(printer *p, const sh_node *node) {
    for (; node; node = node->next) {
        print_node(p, node);
        if (!node->next) break;
        semicolon(p);
        if (p->is_function && node->kind != SH_NODE_BACKGROUND)
            new_line(p, "");
        else
            put(p, " ");
    }
}

static void print_indented(printer *p, const sh_node *list) {
    p->indent += INDENT;
    if (list) new_line(p, "");
    print_list(p, list);
    p->indent -= INDENT;
}

static void print_block(printer *p, const sh_node *list, const char *closer) {
    print_indented(p, list);
    semicolon(p);
    new_line(p, closer);
}

static void print_group(printer *p, const sh_node *list) {
    put(p, "{ ");
    if (p->is_function) {
        print_indented(p, list);
        new_line(p, "}");
    } else {
        print_list(p, list);
        semicolon(p);
        put(p, " }");
    }
}

static void print_redirects(printer *p, const sh_node *node) {
    bool is_first = node->kind == SH_NODE_SIMPLE && !node->words && !node->assignments;
    for (const sh_redirect *redirect = node->redirects; redirect; redirect = redirect->next, is_first = false) {
        if (!is_first) put(p, " ");
        print_redirect(p, redirect);
    }
}

static void print_function(printer *p, const char *name, const sh_node *body) {
    bool was_function = p->is_function;
    p->is_function = true;
    sh_addf(&p->out, "%s%s () ", was_function ? "function " : "", name);
    new_line(p, "");
    print_group(p, body->kind == SH_NODE_GROUP ? body->body : body);
    if (body->kind == SH_NODE_GROUP) print_redirects(p, body);
    p->is_function = was_function;
}

static void print_guarded(printer *p, const sh_node *node, const char *opener, const char *middle) {
    put(p, opener);
    print_list(p, node->test);
    semicolon(p);
    put(p, middle);
}

static void print_case(printer *p, const sh_node *node) {
    sh_addf(&p->out, "case %s in ", node->words->text);
    p->indent += INDENT;
    for (const sh_node *clause = node->body; clause; clause = clause->next) {
        new_line(p, "");
        print_words(p, clause->words, " | ");
        put(p, clause->body ? ")" : ")\n");
        print_indented(p, clause->body);
        new_line(p, clause->name);
    }
    p->indent -= INDENT;
    new_line(p, "esac");
}

static void print_loop_words(printer *p, const sh_node *node) {
    sh_addf(&p->out, "%s %s in ", node->kind == SH_NODE_FOR ? "for" : "select", node->name);
    print_words(p, node->words, " ");
}

static void print_for(printer *p, const sh_node *node) {
    if (node->kind == SH_NODE_COUNTING) {
        put(p, "for ((");
        for (const sh_word *word = node->words; word; word = word->next)
            sh_addf(&p->out, "%s%s", *word->text ? word->text : "1", word->next ? "; " : "))");
    } else {
        print_loop_words(p, node);
        put(p, ";");
    }
    new_line(p, "do");
    print_block(p, node->body, "done");
}

static void print_pipeline(printer *p, const sh_node *node) {
    if (node->is_timed) put(p, node->has_posix_times ? "time -p " : "time ");
    if (node->is_negated) put(p, "! ");
    for (const sh_node *stage = node->body; stage; stage = stage->next) {
        print_node(p, stage);
        if (!stage->next) break;
        put(p, " |");
        flush_documents(p);
        put(p, " ");
    }
}

static void print_between(printer *p, const char *before, const sh_node *list, const char *after) {
    put(p, before);
    print_list(p, list);
    put(p, after);
}

static void print_bare(printer *p, const sh_node *node) {
    switch (node->kind) {
    case SH_NODE_SIMPLE:
        print_words(p, node->assignments, " ");
        if (node->assignments && node->words) put(p, " ");
        print_words(p, node->words, " ");
        break;
    case SH_NODE_PIPELINE: print_pipeline(p, node); break;
    case SH_NODE_AND:
    case SH_NODE_OR:
        print_node(p, node->test);
        print_between(p, node->kind == SH_NODE_AND ? " && " : " || ", node->body, "");
        break;
    case SH_NODE_BACKGROUND: print_between(p, "", node->body, " &"); break;
    case SH_NODE_GROUP:
        if (node->name)
            print_between(p, "( ", node->body, " )");
        else
            print_group(p, node->body);
        break;
    case SH_NODE_SUBSHELL: print_between(p, "( ", node->body, " )"); break;
    case SH_NODE_IF:
        print_guarded(p, node, "if ", " then");
        print_block(p, node->body, node->other ? "else" : "fi");
        if (node->other) print_block(p, node->other, "fi");
        break;
    case SH_NODE_WHILE:
    case SH_NODE_UNTIL:
        print_guarded(p, node, node->kind == SH_NODE_WHILE ? "while " : "until ", " do");
        print_block(p, node->body, "done");
        break;
    case SH_NODE_FOR:
    case SH_NODE_SELECT:
    case SH_NODE_COUNTING: print_for(p, node); break;
    case SH_NODE_CASE: print_case(p, node); break;
    case SH_NODE_CLAUSE: break;
    case SH_NODE_ARITHMETIC: sh_addf(&p->out, "((%s))", node->words->text); break;
    case SH_NODE_CONDITION: print_between(p, "[[ ", node->test, " ]]"); break;
    case SH_NODE_NOT: print_between(p, "! ", node->body, ""); break;
    case SH_NODE_TEST:
        if (node->words->next) sh_addf(&p->out, "%s ", node->words->text);
        sh_addf(&p->out, "%s %s", node->name, (node->words->next ? node->words->next : node->words)->text);
        break;
    case SH_NODE_FUNCTION: print_function(p, node->name, node->body); break;
    case SH_NODE_COPROC:
        print_between(p, node->body->kind == SH_NODE_SIMPLE ? "coproc " : sh_format("coproc %s ", node->name),
                      node->body, "");
        break;
    }
}

static void print_node(printer *p, const sh_node *node) {
    if (!sh_can_nest(NULL)) {
        put(p, "...");
        return;
    }
    print_bare(p, node);
    print_redirects(p, node);
}

char *sh_print_command(const sh_node *node) {
    printer p = {0};
    print_node(&p, node);
    flush_documents(&p);
    return sh_string(&p.out);
}

char *sh_print_head(const sh_node *node, const sh_word *clause) {
    if (node->kind == SH_NODE_COUNTING) return sh_format("((%s))", clause->text);
    if (node->kind == SH_NODE_CASE) return sh_format("case %s in ", node->words->text);
    if (node->kind != SH_NODE_FOR && node->kind != SH_NODE_SELECT) return sh_print_command(node);
    printer p = {0};
    print_loop_words(&p, node);
    return sh_string(&p.out);
}

char *sh_print_function(const char *name, const sh_node *body) {
    printer p = {0};
    print_function(&p, name, body);
    flush_documents(&p);
    return sh_string(&p.out);
}
