#include "search/sed.h"

enum { DEBUG = NC_LONG, FOLLOW_SYMLINKS, POSIX, SANDBOX };

static const nc_option options[] = {
    {'n', "quiet"},
    {'n', "silent"},
    {'e', "expression", NC_VALUE},
    {'f', "file", NC_VALUE},
    {'E', "regexp-extended"},
    {'r'},
    {'i', "in-place", NC_OPTIONAL},
    {'l', "line-length", NC_VALUE},
    {'s', "separate"},
    {'u', "unbuffered"},
    {'z', "null-data"},
    {'z', "zero-terminated"},
    {'b', "binary"},
    {FOLLOW_SYMLINKS, "follow-symlinks"},
    {POSIX, "posix"},
    {SANDBOX, "sandbox"},
    {DEBUG, "debug", NC_UNSUPPORTED},
    {0},
};

static const char usage[] =
    "[OPTION]... {script-only-if-no-other-script} [input-file]...\n"
    "Run a script of editing commands on each line of the input.\n\n"
    "  -e SCRIPT, -f FILE   add to the script\n"
    "  -n                   print only what the script prints\n"
    "  -E, -r               regular expressions are extended\n"
    "  -i[SUFFIX]           edit the files in place, with a backup if there is a SUFFIX\n"
    "  -s                   treat the files as separate, not as one stream\n"
    "  -z                   lines end in NUL\n"
    "  -u                   read and write no more at a time than is needed\n"
    "  -l N                 the width for the l command\n"
    "  --follow-symlinks, --posix, --sandbox\n\n"
    "Addresses: N, $, /RE/, \\cREc, FIRST~STEP, A,B, A,+N, A,~N, 0,/RE/, and ! after any of them.\n"
    "Commands: { } s y a i c d D p P n N g G h H x b t T : q Q r R w W l = e F z\n";

static void add_source(nc_sed_script *script, const char *path, nc_span text) {
    if (script->sources.count) nc_buffer_addc(&script->text, '\n');
    NC_APPEND(script->sources, (nc_sed_source){path, script->text.len, script->text.len + text.len});
    nc_buffer_add(&script->text, text.ptr, text.len);
}

static void add_file(nc_sed_script *script, const char *path) {
    size_t size;
    char *text = nc_read_file(&size, path);
    if (!text) nc_failure = NC_SED_PANIC, nc_die_errno("couldn't open file %s", path);
    add_source(script, path, (nc_span){text, size});
    free(text);
}

static void take_option(nc_sed_script *script, int option, const char *value) {
    nc_sed_options *o = &script->options;
    switch (option) {
    case 'n': o->is_quiet = true; break;
    case 'e': add_source(script, NULL, nc_span_of(value)); break;
    case 'f': add_file(script, value); break;
    case 'E':
    case 'r': o->is_extended = true; break;
    case 'i': o->backup = value ? value : "", o->is_separate = true; break;
    case 'l': o->line_length = nc_integer_argument(value, 0, INT64_MAX, "invalid line length"); break;
    case 's': o->is_separate = true; break;
    case 'u': o->is_unbuffered = true; break;
    case 'z': o->delimiter = '\0'; break;
    case FOLLOW_SYMLINKS: o->follows_links = true; break;
    case POSIX: o->is_posix = true; break;
    case SANDBOX: o->is_sandboxed = true; break;
    default: break; /* -b: files are always read as they are */
    }
}

static int sed_main(nc_args *args) {
    static nc_sed_script script;
    script.options = (nc_sed_options){.delimiter = '\n', .line_length = 70, .locale = nc_locale_flags()};
    for (int option; (option = nc_next_option(args));) take_option(&script, option, args->value);
    if (!script.sources.count && !args->count) {
        nc_eprintf("Usage: sed %s", usage);
        return NC_SED_BAD_SCRIPT;
    }
    if (!script.sources.count) add_source(&script, NULL, nc_span_of(*args->operands++)), args->count--;
    nc_failure = NC_SED_PANIC;
    nc_sed_parse(&script);
    if (!args->count && script.options.backup) nc_die("no input files");
    static char *standard_input[] = {"-", NULL};
    return nc_sed_run(&script, args->count ? args->operands : standard_input);
}

NC_COMMAND("sed", sed_main, options, usage);
