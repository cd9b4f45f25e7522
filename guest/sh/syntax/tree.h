/* The syntax tree, and the parser that makes it. The parser touches no files or variables.
 *
 * A word keeps its source text, and is split into parts the first time that it is expanded. So code that never runs
 * costs little, and a malformed ${...} is an error only when it is reached, as in bash. */
#ifndef SH_SYNTAX_TREE_H
#define SH_SYNTAX_TREE_H

#include "sh/base/symbol.h"
#include "sh/base/text.h"

typedef struct sh_word sh_word;
typedef struct sh_part sh_part;
typedef struct sh_node sh_node;

/* The rules by which a word's text is read. */
typedef enum {
    SH_AS_WORD,
    SH_AS_ITEM,    /* of an array or of braces, and so no assignment, whatever it looks like */
    SH_AS_VALUE,   /* of an assignment: a tilde also expands after a colon */
    SH_AS_KEY,     /* no tilde expands */
    SH_AS_QUOTED,  /* between double quotes */
    SH_AS_OPERAND, /* of "${name:-...}" */
    SH_AS_DOCUMENT,
    SH_AS_ARITHMETIC
} sh_reading;

/* name[subscript]+=value, or name=(items). An item with a key is an assignment without a symbol. */
typedef struct {
    sh_symbol *symbol;
    sh_word *subscript, *value, *items;
    bool appends, is_compound;
} sh_assignment;

struct sh_word {
    const char *text;
    sh_word *next;
    sh_arena *arena;
    sh_reading reading;
    bool is_plain; /* it expands to its own text */
    bool has_brace;
    sh_part *parts, *arithmetic_parts;
    struct sh_expression *expression; /* kept if the arithmetic has nothing to expand */
    sh_assignment *assignment;
    sh_symbol *symbol; /* of a plain command name */
};

typedef enum {
    SH_OP_NONE,
    SH_OP_BAD,
    SH_OP_LENGTH,
    SH_OP_NAMES,
    SH_OP_KEYS,
    SH_OP_DEFAULT,
    SH_OP_ASSIGN,
    SH_OP_REQUIRE,
    SH_OP_ALTERNATIVE,
    SH_OP_PREFIX,
    SH_OP_SUFFIX,
    SH_OP_REPLACE,
    SH_OP_SLICE,
    SH_OP_CASE,
    SH_OP_TRANSFORM
} sh_operator;

typedef struct {
    sh_symbol *symbol; /* or else `special`, or else `position` */
    char special;
    int64_t position;
    sh_word *subscript;
    sh_operator op;
    char variant;    /* the character that picks a kind of replacement, case or transformation */
    bool is_doubled; /* ##, %%, // and ^^; for the four tests, a colon */
    bool is_indirect;
    sh_word *first, *second;
} sh_parameter;

typedef enum {
    SH_PART_TEXT,
    SH_PART_QUOTES,
    SH_PART_TILDE,
    SH_PART_PARAMETER,
    SH_PART_ARITHMETIC,
    SH_PART_COMMAND,
    SH_PART_INPUT,
    SH_PART_OUTPUT
} sh_part_kind;

struct sh_part {
    sh_part_kind kind;
    bool is_quoted;
    const char *text; /* a literal, a login name, the source of a command, or that of a parameter */
    size_t len;
    sh_part *next;
    union {
        sh_part *inner;
        sh_parameter *parameter;
        sh_word *arithmetic;
        struct {
            sh_arena *arena;
            sh_node *command; /* parsed on first use */
            bool has_effects; /* it is known to need a process */
        };
    };
};

typedef enum {
    SH_REDIRECT_HERE_STRING,
    SH_REDIRECT_DOCUMENT_TRIMMED,
    SH_REDIRECT_DOCUMENT,
    SH_REDIRECT_DUP_INPUT,
    SH_REDIRECT_READ_WRITE,
    SH_REDIRECT_INPUT,
    SH_REDIRECT_APPEND,
    SH_REDIRECT_DUP_OUTPUT,
    SH_REDIRECT_CLOBBER,
    SH_REDIRECT_OUTPUT,
    SH_REDIRECT_APPEND_BOTH,
    SH_REDIRECT_OUTPUT_BOTH,
    SH_REDIRECT_COUNT
} sh_redirect_kind;

extern const char *const sh_redirect_operators[SH_REDIRECT_COUNT];

typedef struct sh_redirect {
    sh_redirect_kind kind;
    int fd;
    const char *variable; /* of {name}> */
    sh_word *target, *document;
    struct sh_redirect *next, *next_pending;
} sh_redirect;

typedef enum {
    SH_NODE_SIMPLE,     /* assignments, words */
    SH_NODE_PIPELINE,   /* body lists the stages, and is NULL after a lone ! or time */
    SH_NODE_AND,        /* test && body */
    SH_NODE_OR,         /* test || body */
    SH_NODE_BACKGROUND, /* body */
    SH_NODE_GROUP,      /* body; it has a name only inside a condition */
    SH_NODE_SUBSHELL,   /* body */
    SH_NODE_IF,         /* test, body, other */
    SH_NODE_WHILE,      /* test, body */
    SH_NODE_UNTIL,      /* test, body */
    SH_NODE_FOR,        /* name, words, body */
    SH_NODE_SELECT,     /* name, words, body */
    SH_NODE_COUNTING,   /* three words, body */
    SH_NODE_CASE,       /* one word; body lists the clauses */
    SH_NODE_CLAUSE,     /* words, body; name is what ends it */
    SH_NODE_ARITHMETIC, /* one word */
    SH_NODE_CONDITION,  /* test is a tree of AND, OR, GROUP, NOT and TEST */
    SH_NODE_NOT,        /* body */
    SH_NODE_TEST,       /* name is the operator, for one or two words */
    SH_NODE_FUNCTION,   /* name, body */
    SH_NODE_COPROC      /* name, body */
} sh_node_kind;

struct sh_node {
    sh_node_kind kind;
    int line;
    bool is_negated, is_timed, has_posix_times;
    bool is_declaration; /* its arguments can be assignments */
    bool ends_line;      /* a newline follows it, not a semicolon */
    sh_node *next, *test, *body, *other;
    sh_word *words, *assignments;
    sh_redirect *redirects;
    const char *name;
    sh_arena *arena; /* whoever keeps the node holds a reference to this */
};

typedef struct {
    bool extglob, aliases;
} sh_dialect;

enum { SH_MAX_ALIAS_DEPTH = 32 };

/* Where parsing has got to in a script. */
typedef struct {
    const char *at, *end;
    const char *counted; /* `line` is the line of this position */
    int line;
    char *spliced; /* owns the text once an alias has been put into it */
    struct {
        sh_symbol *symbol;
        size_t rest; /* bytes of text after its expansion */
    } aliases[SH_MAX_ALIAS_DEPTH];
    int alias_count;
} sh_source;

/* Filled in by whatever fails to parse. The strings are in the scratch arena. */
typedef struct {
    const char *message, *source_line, *warning;
    const char *delimiter; /* of the here-document that the warning is about */
    const char *at;
    int line;
    bool is_in_list;       /* of a compound assignment, which makes the status 1 */
    bool spoils_only_line; /* the script goes on after it */
} sh_syntax_report;

extern sh_syntax_report sh_syntax;

sh_source sh_source_open(const char *text, int line);
void sh_source_close(sh_source *source);
/* Parses up to the end of the next complete line; *out is NULL for an empty one. */
bool sh_parse_line(sh_node **out, sh_source *source, sh_arena *arena, sh_dialect dialect);
bool sh_parse_all(sh_node **out, const char *text, int line, sh_arena *arena, sh_dialect dialect);
/* Parses "(items)", as given to declare in a string. */
bool sh_parse_items(sh_word **out, const char *text);

sh_word *sh_word_new(sh_arena *arena, const char *text, size_t len, sh_reading reading);
static inline sh_word *sh_scratch_word(const char *text, sh_reading reading) {
    return sh_word_new(&sh_scratch, text, strlen(text), reading);
}
/* Fills in its assignment, if it is one. */
bool sh_note_assignment(sh_word *word);
const sh_part *sh_word_parts(sh_word *word);
const sh_part *sh_word_arithmetic_parts(sh_word *word);
/* Reads a name, digits or a special character, and a subscript. Returns their end, or NULL. */
const char *sh_parse_parameter_name(sh_parameter *out, sh_arena *arena, const char *at);

/* Given a backslash, quote, backquote or dollar sign, returns the end of what it begins, or NULL if that is not
 * closed. Given anything else, passes one byte. */
const char *sh_skip_construct(const char *at, bool is_quoted);
/* Given ( or [, returns the position after its partner, or NULL. */
const char *sh_skip_brackets(const char *at);
/* Given "((", returns the position after "))", or NULL if these parentheses are not arithmetic. */
const char *sh_skip_arithmetic(const char *at);
/* Given the text after "$(", returns the position after the closing parenthesis, or NULL. */
const char *sh_skip_commands(const char *at);

bool sh_is_reserved_word(const char *text);
extern const char *const sh_reserved_words[];
bool sh_is_unary_test(const char *text);
bool sh_is_binary_test(const char *text);

/* Source text for a command, laid out as bash does it. */
char *sh_print_command(const sh_node *node);
/* The same, but for a loop or a case only what comes before its body. */
char *sh_print_head(const sh_node *node, const sh_word *clause);
char *sh_print_function(const char *name, const sh_node *body);

#endif
