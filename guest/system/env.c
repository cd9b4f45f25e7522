/* env, printenv and nohup: a command's surroundings. */
#include <ctype.h>
#include <signal.h>

#include "common/command.h"
#include "posix/posix.h"

enum { DEFAULT_SIGNAL = NC_LONG, IGNORE_SIGNAL, BLOCK_SIGNAL, LIST_SIGNALS };

static const nc_option options[] = {{'i', "ignore-environment"},
                                    {'0', "null"},
                                    {'u', "unset", NC_VALUE},
                                    {'C', "chdir", NC_VALUE},
                                    {'S', "split-string", NC_VALUE},
                                    {DEFAULT_SIGNAL, "default-signal", NC_OPTIONAL},
                                    {IGNORE_SIGNAL, "ignore-signal", NC_OPTIONAL},
                                    {BLOCK_SIGNAL, "block-signal", NC_UNSUPPORTED},
                                    {LIST_SIGNALS, "list-signal-handling", NC_UNSUPPORTED},
                                    {'v', "debug", NC_UNSUPPORTED},
                                    {0}};
static const nc_option printenv_options[] = {{'0', "null"}, {0}};

static int print_all(char terminator) {
    for (char **entry = environ; entry && *entry; entry++) nc_put_line(*entry, terminator);
    return 0;
}

static const char *add_variable(nc_buffer *word, const char *at) {
    size_t len = at[1] == '{' && !isdigit((unsigned char)at[2]) ? strcspn(at + 2, "}") : 0;
    for (size_t i = 0; i < len; i++)
        if (!isalnum((unsigned char)at[2 + i]) && at[2 + i] != '_') len = 0;
    if (!len || !at[2 + len]) nc_die("only ${VARNAME} expansion is supported, error at: %s", at);
    const char *value = getenv(nc_duplicate(at + 2, len));
    nc_buffer_adds(word, value ? value : "");
    return at + len + 3;
}

static const char *add_escape(nc_buffer *word, const char *at) {
    static const char letters[] = "fnrtv#$\"'\\_";
    if (!at[1]) nc_die("invalid backslash at end of string in -S");
    if (at[1] == 'c') nc_die("'\\c' must not appear in double-quoted -S string");
    if (!strchr(letters, at[1])) nc_die("invalid sequence '\\%c' in -S", at[1]);
    nc_buffer_addc(word, "\f\n\r\t\v#$\"'\\ "[strchr(letters, at[1]) - letters]);
    return at + 2;
}

static size_t separator_len(const char *at) {
    return isspace((unsigned char)*at) ? 1 : nc_starts_with(at, "\\_") ? 2 : 0;
}

/* Takes a word of -S's string, or returns NULL. */
static char *take_word(const char **text) {
    const char *at = *text;
    while (separator_len(at)) at += separator_len(at);
    if (!*at || *at == '#' || nc_starts_with(at, "\\c")) return NULL;
    nc_buffer word = {0};
    for (char quote = 0; quote || (*at && !separator_len(at) && !nc_starts_with(at, "\\c"));) {
        if (!*at) nc_die("no terminating quote in -S string");
        if (quote ? *at == quote : *at == '"' || *at == '\'')
            quote = quote ? 0 : *at, at++;
        else if (*at == '\\' && (quote != '\'' || at[1] == '\\' || at[1] == '\''))
            at = add_escape(&word, at);
        else if (*at == '$' && quote != '\'')
            at = add_variable(&word, at);
        else
            nc_buffer_addc(&word, *at++);
    }
    *text = at;
    return nc_buffer_string(&word);
}

/* Puts the string's words before the arguments that are still to be read. */
static void split_string(nc_args *args) {
    NC_LIST(char *) words = {0};
    const char *text = args->value;
    for (char *word; (word = take_word(&text));) NC_APPEND(words, word);
    for (int i = args->next; i <= args->argc; i++) NC_APPEND(words, args->argv[i]);
    *args =
        (nc_args){(int)words.count - 1, words.items, .operands = (char **)nc_allocate(words.count + 1, sizeof(char *))};
}

static void set_signals(char *list, int action) {
    for (int number = 1; !list && number < NC_SIGNAL_COUNT; number++) nc_sys(NC_SYS_SIGNAL, number, action);
    for (char *name; (name = strsep(&list, ","));)
        if (*name && nc_sys(NC_SYS_SIGNAL, nc_signal_number(name), action) < 0)
            nc_die_usage("%s: invalid signal", nc_quote_value(name));
}

static int env_main(nc_args *args) {
    static NC_LIST(char *) removed;
    const char *folder = NULL;
    char terminator = '\n';
    bool starts_empty = false;
    for (int option; (option = nc_next_option(args));) {
        switch (option) {
        case 'i': starts_empty = true; break;
        case '0': terminator = 0; break;
        case 'u': NC_APPEND(removed, args->value); break;
        case 'C': folder = args->value; break;
        case 'S': split_string(args); break;
        default: set_signals(args->value, option == IGNORE_SIGNAL ? NC_SIGNAL_IGNORE : NC_SIGNAL_DEFAULT);
        }
    }
    char **word = args->operands;
    if (*word && nc_equal(*word, "-")) starts_empty = true, word++;
    if (starts_empty) *environ = NULL;
    for (size_t i = 0; i < removed.count; i++)
        if (unsetenv(removed.items[i]) != 0) nc_die_errno("cannot unset %s", nc_quote_value(removed.items[i]));
    for (; *word && strchr(*word, '='); word++)
        if (putenv(*word) != 0) nc_die_errno("cannot set %s", nc_quote_value(*word));
    if (!*word && folder) nc_die_usage("must specify command with --chdir (-C)");
    if (!*word) return print_all(terminator);
    if (!terminator) nc_die_usage("cannot specify --null (-0) with command");
    if (folder && chdir(folder) != 0) nc_die_errno("cannot change directory to %s", nc_quote(folder));
    execvp(*word, word);
    nc_warn_errno("%s", nc_quote_value(*word));
    if (errno == ENOENT && strpbrk(*word, " \t")) nc_warn("use -[v]S to pass options in shebang lines");
    return errno == ENOENT ? 127 : 126;
}

static int printenv_main(nc_args *args) {
    char terminator = '\n';
    while (nc_next_option(args)) terminator = 0;
    if (!args->count) return print_all(terminator);
    for (int i = 0; i < args->count; i++) {
        const char *value = getenv(args->operands[i]);
        if (value) nc_put_line(value, terminator);
        nc_status |= !value;
    }
    return nc_status;
}

static int nohup_main(nc_args *args) {
    while (nc_next_option(args)) continue;
    nc_expect_operands(args, 1, -1);
    nc_sys(NC_SYS_SIGNAL, SIGHUP, NC_SIGNAL_IGNORE);
    execvp(args->operands[0], args->operands);
    nc_warn_errno("failed to run command %s", nc_quote(args->operands[0]));
    return errno == ENOENT ? 127 : 126;
}

static const char usage[] = "[OPTION]... [NAME=VALUE]... [COMMAND [ARG]...]\n"
                            "Run COMMAND with these variables, or print the environment.\n"
                            "  -i, --ignore-environment     start with none\n"
                            "  -u, --unset=NAME             remove NAME\n"
                            "  -0, --null                   end each line with NUL\n"
                            "  -C, --chdir=DIR              run in DIR\n"
                            "  -S, --split-string=TEXT      split TEXT into arguments, as a #! line needs\n"
                            "      --ignore-signal[=LIST]   ignore signals; --default-signal undoes that\n";
static const char printenv_usage[] = "[-0] [NAME]...\nPrint these variables' values, or the whole environment.\n";
static const char nohup_usage[] = "COMMAND [ARG]...\nRun COMMAND with the hangup signal ignored.\n";

NC_COMMAND("env", env_main, options, usage, .failure = 125, .stops_at_operand = true);
NC_COMMAND("printenv", printenv_main, printenv_options, printenv_usage, .failure = 2, .stops_at_operand = true);
NC_COMMAND("nohup", nohup_main, NULL, nohup_usage, .failure = 125, .stops_at_operand = true);
