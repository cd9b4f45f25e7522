/* getopt: put a script's options into a standard form, as util-linux's does. */
#include "common/command.h"

static const nc_option options[] = {{'a', "alternative"},     {'l', "longoptions", NC_VALUE},
                                    {'n', "name", NC_VALUE},  {'o', "options", NC_VALUE},
                                    {'q', "quiet"},           {'Q', "quiet-output"},
                                    {'s', "shell", NC_VALUE}, {'T', "test"},
                                    {'u', "unquoted"},        {0}};

enum { IS_ENHANCED = 4 };

static NC_LIST(nc_option) long_options;
static const char *letters;
static bool is_quiet, is_unquoted, allows_one_dash;
static nc_buffer output;

#define COMPLAIN(...) (is_quiet ? (void)(nc_status = 1) : (void)nc_fail(__VA_ARGS__))

static nc_option_kind kind_of(const char *colons) {
    return *colons != ':' ? NC_FLAG : colons[1] == ':' ? NC_OPTIONAL : NC_VALUE;
}

static void add_long_options(char *list) {
    for (char *name; (name = strsep(&list, ", \t\n")) != NULL;) {
        char *colons = name + strcspn(name, ":");
        nc_option_kind kind = kind_of(colons);
        *colons = 0;
        if (*name) NC_APPEND(long_options, (nc_option){0, name, kind});
    }
}

static void add_word(nc_buffer *out, const char *word) {
    nc_buffer_adds(out, is_unquoted ? " " : " '");
    for (; *word; word++) {
        if (*word == '\'' && !is_unquoted) nc_buffer_adds(out, "'\\'");
        nc_buffer_addc(out, *word);
    }
    if (!is_unquoted) nc_buffer_addc(out, '\'');
}

/* Returns how many begin with the name, or 1 if one is that very name. */
static int find_long(const nc_option **found, nc_buffer *candidates, const char *name) {
    size_t len = strcspn(name, "=");
    int count = 0;
    for (size_t i = 0; i < long_options.count; i++) {
        if (strncmp(long_options.items[i].name, name, len) != 0) continue;
        *found = &long_options.items[i];
        if (!(*found)->name[len]) return 1;
        nc_buffer_addf(candidates, " '--%s'", (*found)->name);
        count++;
    }
    return count;
}

static const char *find_letter(char letter) { return letter == ':' ? NULL : strchr(letters, letter); }

/* These two take a word, and return the last one that they used. */
static char **read_letters(char **word) {
    for (const char *at = *word + 1; *at; at++) {
        const char *known = find_letter(*at);
        nc_option_kind kind = known ? kind_of(known + 1) : NC_FLAG;
        if (!known)
            COMPLAIN("invalid option -- '%c'", *at);
        else if (kind == NC_VALUE && !at[1] && !word[1])
            COMPLAIN("option requires an argument -- '%c'", *at);
        else {
            nc_buffer_addf(&output, " -%c", *at);
            if (kind == NC_FLAG) continue;
            add_word(&output, kind == NC_VALUE && !at[1] ? *++word : at + 1);
            break;
        }
    }
    return word;
}

static char **read_option(char **word) {
    bool has_two_dashes = (*word)[1] == '-';
    const char *name = *word + 1 + has_two_dashes, *equals = strchr(name, '=');
    if (!has_two_dashes && (!allows_one_dash || (!name[1] && find_letter(*name)))) return read_letters(word);
    const nc_option *option = NULL;
    static nc_buffer candidates;
    candidates.len = 0;
    int count = find_long(&option, &candidates, name);
    if (!option && !has_two_dashes && find_letter(*name)) return read_letters(word);
    if (!option)
        COMPLAIN("unrecognized option '%s'", *word);
    else if (count > 1)
        COMPLAIN("option '%s' is ambiguous; possibilities:%s", *word, nc_buffer_string(&candidates));
    else if (option->kind == NC_FLAG && equals)
        COMPLAIN("option '--%s' doesn't allow an argument", option->name);
    else if (option->kind == NC_VALUE && !equals && !word[1])
        COMPLAIN("option '--%s' requires an argument", option->name);
    else {
        nc_buffer_addf(&output, " --%s", option->name);
        if (option->kind != NC_FLAG) add_word(&output, equals ? equals + 1 : option->kind == NC_VALUE ? *++word : "");
    }
    return word;
}

static void normalize(char **word) {
    static nc_buffer operands;
    bool stops_at_operand = *letters == '+' || getenv("POSIXLY_CORRECT"), keeps_order = *letters == '-';
    letters += *letters == '+' || *letters == '-';
    is_quiet |= *letters == ':';
    for (; *word && !nc_equal(*word, "--"); word++) {
        if (**word == '-' && (*word)[1])
            word = read_option(word);
        else if (stops_at_operand)
            break;
        else
            add_word(keeps_order ? &output : &operands, *word);
    }
    for (word += *word && nc_equal(*word, "--"); *word; word++) add_word(&operands, *word);
    nc_buffer_addf(&output, " --%s\n", nc_buffer_string(&operands));
}

static int getopt_main(nc_args *args) {
    const char *name = nc_program;
    bool prints = true;
    /* The old form has no options of its own, and quotes nothing. */
    is_unquoted = args->argc > 1 && args->argv[1][0] != '-';
    for (int option; (option = nc_next_option(args));) {
        if (option == 'T') return IS_ENHANCED;
        if (option == 'l') add_long_options(args->value);
        if (option == 'n') name = args->value;
        if (option == 'o') letters = args->value;
        if (option == 's') nc_choose("--shell", args->value, (const char *const[]){"bash", "sh", NULL});
        allows_one_dash |= option == 'a';
        is_quiet |= option == 'q';
        is_unquoted |= option == 'u';
        prints &= option != 'Q';
    }
    char **words = args->operands;
    if (!letters && (letters = *words++) == NULL) nc_die_usage("missing optstring argument");
    nc_program = name;
    normalize(words);
    if (prints) nc_put(output.ptr, output.len);
    return nc_status;
}

static const char usage[] =
    "[OPTION]... -o LETTERS [--] PARAMETER...\n"
    "Print the options, then --, then the operands, quoted for: eval set -- \"$(getopt ...)\".\n"
    "  -o, --options=LETTERS    the short options; : follows one that takes a value, :: one that may\n"
    "  -l, --longoptions=NAMES  the long options, between commas\n"
    "  -n, --name=NAME          the name in messages\n"
    "  -a, --alternative        let a long option begin with one dash\n"
    "  -q, --quiet              print no messages; -Q prints nothing else\n"
    "  -u, --unquoted           do not quote\n"
    "  -T, --test               exit with status 4\n";

NC_COMMAND("getopt", getopt_main, options, usage, .failure = 2, .stops_at_operand = true);
