/* GNU-style options. */
#include <ctype.h>

#include "common/command.h"

enum { HELP = -1, VERSION = -2 };

const nc_command *nc_this_command;

static const nc_option standard_options[] = {{HELP, "help"}, {VERSION, "version"}, {0}};

static _Noreturn void serve(int id) {
    const nc_command *command = nc_this_command;
    if (id == HELP)
        nc_printf("Usage: %s %s", command->name, command->usage);
    else if (command->version)
        nc_put_line(command->version, '\n');
    else
        nc_printf("%s (Nacre, compatible with GNU)\n", command->name);
    if (nc_stdout.at > nc_stdout.start && nc_stdout.at[-1] != '\n') nc_putc('\n');
    nc_exit(0);
}

void nc_serve_help(const char *word) {
    if (word && nc_equal(word, "--help")) serve(HELP);
    if (word && nc_equal(word, "--version")) serve(VERSION);
}

/* The command's rows, and then the standard ones. */
static const nc_option *next_row(const nc_option *row) {
    if (!row)
        row = nc_this_command->options ? nc_this_command->options : standard_options;
    else if (row->id == VERSION)
        return NULL;
    else
        row++;
    return row->id ? row : standard_options;
}

static const nc_option *find_letter(int letter) {
    for (const nc_option *row = NULL; (row = next_row(row));)
        if (row->id == letter) return row;
    return NULL;
}

static _Noreturn void refuse_ambiguous(const char *word, size_t len) {
    nc_buffer list = {0};
    for (const nc_option *row = NULL; (row = next_row(row));)
        if (row->name && strncmp(row->name, word, len) == 0) nc_buffer_addf(&list, " '--%s'", row->name);
    nc_die_usage("option '--%s' is ambiguous; possibilities:%s", word, nc_buffer_string(&list));
}

static const nc_option *find_name(const char *word, size_t len) {
    const nc_option *found = NULL;
    bool is_ambiguous = false;
    for (const nc_option *row = NULL; (row = next_row(row));) {
        if (!row->name || strncmp(row->name, word, len) != 0) continue;
        if (!row->name[len]) return row;
        is_ambiguous |= found && (found->id != row->id || found->kind != row->kind);
        if (!found) found = row;
    }
    if (is_ambiguous) refuse_ambiguous(word, len);
    if (!found) nc_die_usage("unrecognized option '--%s'", word);
    return found;
}

static int take_name(nc_args *args, char *word) {
    size_t len = strcspn(word, "=");
    const nc_option *row = find_name(word, len);
    if (row->kind == NC_UNSUPPORTED) nc_die_usage("option '--%s' is not supported in this sandbox", row->name);
    if (word[len]) {
        if (row->kind == NC_FLAG) nc_die_usage("option '--%s' doesn't allow an argument", row->name);
        args->value = word + len + 1;
    } else if (row->kind == NC_VALUE) {
        if (args->next == args->argc) nc_die_usage("option '--%s' requires an argument", row->name);
        args->value = args->argv[args->next++];
    }
    if (row->id == HELP || row->id == VERSION) serve(row->id);
    return row->id;
}

static int take_letter(nc_args *args) {
    unsigned char letter = (unsigned char)*args->cluster;
    const nc_option *row = letter == NC_DIGITS ? NULL : find_letter(letter);
    if (!row && isdigit(letter) && find_letter(NC_DIGITS)) {
        size_t len = strspn(args->cluster, "0123456789");
        args->value = nc_duplicate(args->cluster, len);
        args->cluster += len;
        return NC_DIGITS;
    }
    if (!row) nc_die_usage("invalid option -- '%c'", letter);
    if (row->kind == NC_UNSUPPORTED) nc_die_usage("option '-%c' is not supported in this sandbox", letter);
    args->cluster++;
    if (row->kind != NC_VALUE && row->kind != NC_OPTIONAL) return letter;
    if (*args->cluster) {
        args->value = args->cluster;
    } else if (row->kind == NC_VALUE) {
        if (args->next == args->argc) nc_die_usage("option requires an argument -- '%c'", letter);
        args->value = args->argv[args->next++];
    }
    args->cluster = NULL;
    return letter;
}

int nc_next_option(nc_args *args) {
    args->value = NULL;
    if (args->cluster && *args->cluster) return take_letter(args);
    while (args->next < args->argc) {
        char *word = args->argv[args->next++];
        if (nc_equal(word, "--")) break;
        if (word[0] == '-' && word[1] == '-') return take_name(args, word + 2);
        if (word[0] == '-' && word[1]) {
            args->cluster = word + 1;
            return take_letter(args);
        }
        args->operands[args->count++] = word;
        if (nc_this_command->stops_at_operand || getenv("POSIXLY_CORRECT")) break;
    }
    while (args->next < args->argc) args->operands[args->count++] = args->argv[args->next++];
    return 0;
}

void nc_expect_operands(const nc_args *args, int least, int most) {
    if (args->count < least && !args->count) nc_die_usage("missing operand");
    if (args->count < least) nc_die_usage("missing operand after %s", nc_quote_value(args->operands[args->count - 1]));
    if (most >= 0 && args->count > most) nc_die_usage("extra operand %s", nc_quote_value(args->operands[most]));
}

void nc_default_to_stdin(nc_args *args) {
    if (!args->count) args->operands[args->count++] = "-";
}

int nc_choose(const char *option, const char *value, const char *const *choices) {
    int found = -1, matches = 0;
    for (int i = 0; choices[i]; i++) {
        if (nc_equal(choices[i], value)) return i;
        if (nc_starts_with(choices[i], value)) found = i, matches++;
    }
    if (matches == 1) return found;
    nc_buffer list = {0};
    for (int i = 0; choices[i]; i++) nc_buffer_addf(&list, "\n  - %s", nc_quote_value(choices[i]));
    nc_failure = 1; /* as in GNU's commands, whatever their other failures give */
    nc_die_usage("%s argument %s for %s\nValid arguments are:%s", matches ? "ambiguous" : "invalid",
                 nc_quote_value(value), nc_quote_value(option), nc_buffer_string(&list));
}
