/* awk and gawk: the language of gawk 5.4. It has no arbitrary precision, network files, lint, profiler or debugger. */
#include "awk/array.h"
#include "awk/input.h"
#include "awk/lexer.h"
#include "awk/record.h"
#include "awk/streams.h"
#include "awk/variables.h"
#include "common/command.h"

awk_options options = {.takes_assignments = true};

static const nc_option option_table[] = {
    {'F', "field-separator", NC_VALUE},
    {'f', "file", NC_VALUE},
    {'v', "assign", NC_VALUE},
    {'e', "source", NC_VALUE},
    {'E', "exec", NC_VALUE},
    {'i', "include", NC_VALUE},
    {'l', "load", NC_VALUE},
    {'W', NULL, NC_VALUE},
    {'b', "characters-as-bytes"},
    {'c', "traditional"},
    {'P', "posix"},
    {'k', "csv"},
    {'n', "non-decimal-data"},
    {'N', "use-lc-numeric"},
    {'O', "optimize"},
    {'s', "no-optimize"},
    {'r', "re-interval"},
    {'S', "sandbox"},
    {'h', "usage"},
    {'V'},
    {'C', "copyright", NC_UNSUPPORTED},
    {'d', "dump-variables", NC_UNSUPPORTED},
    {'D', "debug", NC_UNSUPPORTED},
    {'g', "gen-pot", NC_UNSUPPORTED},
    {'I', "trace", NC_UNSUPPORTED},
    {'L', "lint", NC_UNSUPPORTED},
    {'M', "bignum", NC_UNSUPPORTED},
    {'o', "pretty-print", NC_UNSUPPORTED},
    {'p', "profile", NC_UNSUPPORTED},
    {'t', "lint-old", NC_UNSUPPORTED},
    {0},
};

static const char usage[] =
    "[OPTION]... 'PROGRAM' [FILE | NAME=VALUE]...\n"
    "Run a program in gawk's dialect on each record of the FILEs, or of standard input.\n\n"
    "  -F, --field-separator=FS   set FS\n"
    "  -v, --assign=NAME=VALUE    set a variable before BEGIN\n"
    "  -f, --file=FILE            read the program from FILE\n"
    "  -e, --source=TEXT          add TEXT to the program\n"
    "  -E, --exec=FILE            like -f, but it ends the options, and no operand is an assignment\n"
    "  -i, --include=FILE         read a library; -i inplace replaces each FILE with its output\n"
    "  -l, --load=ordchr          define ord() and chr()\n"
    "  -k, --csv                  read comma-separated values, with quotes\n"
    "  -b, --characters-as-bytes  count bytes, not UTF-8 characters\n"
    "  -n, --non-decimal-data     read 0x1F and 017 in the input as hexadecimal and octal\n"
    "  -c, --traditional, -P, --posix  leave out gawk's own keywords and functions\n"
    "  -S, --sandbox              forbid system(), pipes and redirection\n";

typedef struct {
    int option;
    const char *text;
} deferred;

/* Sources and assignments wait until every flag that bears on them is known. */
static NC_LIST(deferred) sources, assignments;
static bool has_program;

static bool is_c_locale(void) {
    static const char *const names[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < NC_COUNT(names); i++) {
        const char *locale = getenv(names[i]);
        if (locale && *locale) return nc_equal(locale, "C") || nc_equal(locale, "POSIX");
    }
    return false;
}

static void take_option(nc_args *args, int option) {
    switch (option) {
    case 'F':
    case 'v': NC_APPEND(assignments, (deferred){option, args->value}); break;
    case 'E': options.takes_assignments = false; __attribute__((fallthrough));
    case 'e':
    case 'f': has_program = true; __attribute__((fallthrough));
    case 'i':
    case 'l': NC_APPEND(sources, (deferred){option, args->value}); break;
    case 'W': args->argv[--args->next] = nc_format("--%s", args->value); break;
    case 'b': text_is_bytes = true; break;
    case 'c':
    case 'P': options.is_traditional = true; break;
    case 'k': options.is_csv = true; break;
    case 'n': data_has_bases = true; break;
    case 'S': options.is_sandboxed = true; break;
    case 'h': nc_serve_help("--help"); break;
    case 'V': nc_serve_help("--version"); break;
    default: break; /* the rest change nothing that a program can see */
    }
}

static bool is_known_option(const char *word) {
    if (word[0] != '-' || word[1] == '-') return true;
    const nc_option *row = option_table;
    while (row->id && row->id != word[1]) row++;
    return row->id;
}

/* Returns the operands. Once there is a program, an unknown option is for it to read. */
static char **take_options(nc_args *args) {
    while (options.takes_assignments &&
           !(has_program && args->next < args->argc && !is_known_option(args->argv[args->next]))) {
        int option = nc_next_option(args);
        if (!option) return args->operands;
        take_option(args, option);
    }
    return args->argv + args->next;
}

static void assign_early(deferred item) {
    if (assign_from_word(item.option == 'F' ? nc_format("FS=%s", item.text) : item.text, true)) return;
    if (strchr(item.text, '=')) fatal("`%.*s' is not a legal variable name", (int)strcspn(item.text, "="), item.text);
    nc_die_usage("`%s' argument to `-v' not in `var=value' form", item.text);
}

static void load_source(deferred item) {
    if (item.option == 'e') {
        parse_source(NULL, nc_span_of(item.text));
    } else if (item.option == 'l') {
        load_extension(item.text);
    } else {
        parse_file(item.text, item.option == 'i');
    }
}

static void set_arguments(char **operands) {
    array *words = pointer_of(globals[VAR_ARGV]);
    set_numbered(words, 0, from_c_string(nc_program));
    for (; *operands; operands++) set_numbered(words, array_length(words), from_input(*operands, strlen(*operands)));
    globals[VAR_ARGC] = from_number(array_length(words));
}

static int awk_main(nc_args *args) {
    options.words = args->argv;
    text_is_bytes = is_c_locale();
    output_is_terminal = isatty(1);
    char **operands = take_options(args);
    if (!has_program && !*operands) nc_eprintf("Usage: %s %s", nc_program, usage), nc_exit(1);
    if (!has_program) NC_APPEND(sources, (deferred){'e', *operands++});
    set_arguments(operands);
    if (options.is_csv) choose_field_separator(VAR_FS), choose_record_separator();
    for (size_t i = 0; i < assignments.count; i++) assign_early(assignments.items[i]);
    for (size_t i = 0; i < sources.count; i++) load_source(sources.items[i]);
    compile_program();
    run_rules(BEGIN_RULE);
    for (rule_kind kind = MAIN_RULE; kind < RULE_KINDS; kind++)
        if (program.has_rule[kind]) run_rules(MAIN_RULE), finish_program();
    finish_program();
}

#define VERSION "GNU Awk " GAWK_VERSION " (Nacre, compatible with GNU)"
NC_COMMAND("awk", awk_main, option_table, usage, .stops_at_operand = true, .version = VERSION);
NC_COMMAND("gawk", awk_main, option_table, usage, .stops_at_operand = true, .version = VERSION);
