/* tsort: a total order that agrees with a partial one. Ties fall as they do in GNU's. */
#include "text/text.h"

typedef struct edge {
    struct node *to;
    struct edge *next;
} edge;

typedef struct node {
    nc_span name;
    size_t unmet;      /* edges into it from what is not yet printed */
    edge *edges;       /* the latest first */
    struct node *link; /* while a loop is sought, the node that it leads to */
    bool is_queued;
} node;

typedef struct {
    nc_span name;
    size_t position;
} token;

static node *nodes;
static size_t node_count;

static int by_name(const void *a, const void *b) {
    return nc_span_compare(((const token *)a)->name, ((const token *)b)->name);
}

static void read_graph(nc_span text, const char *path) {
    NC_LIST(token) tokens = {0};
    for (const char *end = text.ptr + text.len, *at = text.ptr; (at = nc_skip_blanks(at, end)) < end;) {
        token next = {nc_span_between(at, nc_skip_field(at, end)), tokens.count};
        NC_APPEND(tokens, next);
        at += next.name.len;
    }
    if (tokens.count % 2) nc_die("%s: input contains an odd number of tokens", nc_quote_if_needed(path));
    if (!tokens.count) return;
    qsort(tokens.items, tokens.count, sizeof *tokens.items, by_name);
    node **named = (node **)nc_allocate(tokens.count, sizeof *named);
    nodes = nc_allocate(tokens.count, sizeof *nodes);
    for (size_t i = 0; i < tokens.count; i++) {
        if (!i || by_name(&tokens.items[i - 1], &tokens.items[i])) nodes[node_count++].name = tokens.items[i].name;
        named[tokens.items[i].position] = &nodes[node_count - 1];
    }
    for (size_t i = 0; i + 1 < tokens.count; i += 2) {
        if (named[i] == named[i + 1]) continue;
        edge *e = nc_allocate(1, sizeof *e);
        *e = (edge){named[i + 1], named[i]->edges};
        named[i]->edges = e;
        e->to->unmet++;
    }
    free((void *)named);
    free(tokens.items);
}

/* Walks backwards from the first waiting node until it meets its own path. It reports that loop, and cuts it. */
static void break_loop(void) {
    node *head = NULL;
    for (size_t i = 0;; i = (i + 1) % node_count) {
        node *n = &nodes[i];
        edge **e = &n->edges;
        if (!n->unmet) continue;
        while (head && *e && (*e)->to != head) e = &(*e)->next;
        if (head && !*e) continue;
        if (!head || !n->link) {
            n->link = head, head = n;
            continue;
        }
        head->unmet--;
        *e = (*e)->next;
        for (bool is_in_loop = true; head;) {
            node *member = head;
            if (is_in_loop) nc_warn("%.*s", (int)member->name.len, member->name.ptr);
            is_in_loop &= member != n;
            head = member->link, member->link = NULL;
        }
        return;
    }
}

static int tsort_main(nc_args *args) {
    static nc_reader in;
    nc_next_option(args);
    nc_expect_operands(args, 0, 1);
    nc_default_to_stdin(args);
    nc_open_input(&in, args->operands[0]);
    read_graph(nc_read_rest(&in), in.name);
    node **queue = (node **)nc_allocate(node_count, sizeof *queue);
    for (size_t printed = 0, queued = 0; printed < node_count;) {
        for (node *n = nodes; n < nodes + node_count; n++)
            if (!n->unmet && !n->is_queued) n->is_queued = true, queue[queued++] = n;
        for (; printed < queued; printed++) {
            nc_put_span(queue[printed]->name), nc_putc('\n');
            for (const edge *e = queue[printed]->edges; e; e = e->next)
                if (!--e->to->unmet) e->to->is_queued = true, queue[queued++] = e->to;
        }
        if (printed < node_count) nc_fail("%s: input contains a loop:", nc_quote_if_needed(in.name)), break_loop();
    }
    free((void *)queue);
    nc_reader_close(&in);
    return nc_status;
}

NC_COMMAND("tsort", tsort_main, NULL,
           "[FILE]\nRead pairs of words, and print all the words so that each pair is in order.\n");
