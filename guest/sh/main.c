/* The guest's entry: a run of a session, a spawned `bash` or `sh`, or a builtin that was started as a program. */
#include <unistd.h>

#include "sh/builtins/builtin.h"

#define USAGE "Usage: bash [-abefhilnruvxBCEPT] [-o OPTION] [-O SHOPT] [-c COMMANDS [NAME] | -s | FILE] [ARG...]"

typedef struct {
    char **args; /* those that are not yet read */
    bool has_commands, reads_input;
    const char *startup_file; /* of an interactive shell */
} invocation;

static void prepare(void) {
    sh_prepare_variables();
    sh_prepare_builtins();
    sh_reset_options();
    sh_mark mark = sh_scratch_mark();
    sh_arena_alloc(&sh_scratch, 1);
    sh_scratch_release(mark);
    /* The shell sets `environ` itself, from its variables, whenever it starts a program. */
    nc_load_environment();
    nc_prepare_image();
}

static void take_arguments(const char *name, char **args) {
    sh_replace(&sh.name, name);
    sh_arguments_set(&sh.arguments, args, sh_count(args));
}

static int run_script(char **args, char *text, size_t len) {
    static sh_frame frame;
    frame = (sh_frame){"main", sh_intern(sh.name)->name, .args = {args, sh_count(args)}};
    sh.frame = &frame;
    return sh_run_text(sh_clean_script(text, len), 1, SH_FROM_SCRIPT);
}

/* A script's folder on the host may not exist here, and scripts do cd "$(dirname "$0")". */
static const char *name_inside(const char *path) {
    const char *slash = strrchr(path, '/');
    if (slash && slash[1] && !sh_file_type(sh_slice(path, (size_t)(slash + 1 - path)))) return slash + 1;
    return *path ? path : "bash";
}

/* Variables, functions and the working folder are as the last run left them. */
static int run_session(char **args) {
    bool is_first = !sh.folder;
    size_t size;
    char *script = nc_startup(&size, NC_STARTUP_SCRIPT);
    if (!script) return 1;
    sh.is_session = true;
    sh.unwind = SH_RUNNING;
    sh.line = 0;
    sh_reset_options();
    sh_reset_traps();
    sh_reset_limits();
    sh_drop_jobs();
    sh_reseed();
    take_arguments(name_inside(args[0]), args + 1);
    if (is_first)
        sh_import_environment();
    else
        sh_age_variables();
    nc_strip_fence(script, size);
    int status = sh_finish(run_script(args + 1, script, size));
    free(script);
    return status;
}

static int refuse(const char *option, const char *problem) {
    sh_print_error("%s: %s: %s\n" USAGE, sh.name, option, problem);
    return sh_unwind(SH_EXIT, SH_USAGE);
}

static void read_long_option(invocation *how, const char *name) {
    const sh_option *option =
        sh_equal(name, "--posix") || sh_equal(name, "--verbose") ? sh_find_option(sh_set_options, name + 2) : NULL;
    if (option) {
        sh_set_option(option, true);
    } else if (sh_equal(name, "--version") || sh_equal(name, "--help")) {
        sh_put_line(name[2] == 'h' ? USAGE
                                   : "GNU bash, version " SH_VERSION " (" SH_MACHINE
                                     ")\nThis is Nacre's shell, which follows that version.");
        sh_flush();
        sh_unwind(SH_EXIT, 0);
    } else if (sh_equal(name, "--rcfile") || sh_equal(name, "--init-file")) {
        if (*how->args) how->startup_file = *how->args++;
    } else if (sh_equal(name, "--norc")) {
        how->startup_file = NULL;
    } else if (sh_equal(name, "--login") || sh_equal(name, "--restricted")) {
        sh.options[name[2] == 'l' ? SH_LOGIN_SHELL : SH_RESTRICTED_SHELL] = true;
    } else if (!sh_equal(name, "--noprofile") && !sh_equal(name, "--noediting")) {
        refuse(name, "invalid option");
    }
}

static void read_option(invocation *how, char sign, char letter) {
    how->has_commands |= letter == 'c';
    how->reads_input |= letter == 's';
    sh.is_interactive |= letter == 'i';
    /* There is no profile for a login shell to read. */
    sh.options[SH_LOGIN_SHELL] |= letter == 'l';
    sh.options[SH_RESTRICTED_SHELL] |= letter == 'r' && sign == '-';
    if (sh_is_one_of(letter, "csilr")) return;
    bool is_named = (letter | 0x20) == 'o';
    if (is_named && !*how->args) {
        sh_run_text(sh_format("shopt %s %s", letter == 'o' ? "-o" : "", sign == '+' ? "-p" : ""), 1, SH_FROM_EVAL);
        return;
    }
    const char *name = is_named ? *how->args++ : (char[]){sign, letter, 0};
    const sh_option *option = is_named ? sh_find_option(letter == 'o' ? sh_set_options : sh_shopt_options, name)
                                       : sh_find_option_letter(letter);
    if (!option)
        refuse(name, is_named ? "invalid option name" : "invalid option");
    else if (!sh_set_option(option, sign == '-'))
        sh_unwind(SH_EXIT, SH_USAGE);
}

static void read_options(invocation *how) {
    while (!sh.unwind && *how->args && sh_is_one_of(**how->args, "-+")) {
        const char *word = *how->args++;
        if (sh_equal(word, "-") || sh_equal(word, "--")) break;
        if (word[1] == '-') read_long_option(how, word);
        for (const char *at = word + 1; word[1] != '-' && *at && !sh.unwind; at++) read_option(how, *word, *at);
    }
}

static int run_file(char **args) {
    sh_text text = {.is_owned = true};
    const char *path = strchr(args[0], '/') || sh_file_type(args[0]) ? NULL : sh_search_path(args[0], NULL);
    int64_t result = sh_read_file(&text, path ? path : args[0]);
    char *script = sh_string(&text);
    bool is_binary = result == 0 && ((!strchr(script, '\n') && strlen(script) < text.len) ||
                                     (path && sh_starts_with(path, "/usr/bin/")));
    if (result < 0 || is_binary) {
        sh_print_error("%s: %s: %s", sh.name, args[0], is_binary ? "cannot execute binary file" : sh_reason(result));
        return result == -NC_ENOENT ? SH_NOT_FOUND : SH_CANNOT_RUN;
    }
    take_arguments(args[0], args + 1);
    return run_script(args + 1, script, text.len);
}

static void read_startup_file(const invocation *how) {
    const char *path = sh.is_interactive ? how->startup_file : sh_get("BASH_ENV");
    if (sh.is_interactive) {
        sh.options[SH_EXPAND_ALIASES] = sh.options[SH_HISTORY] = true;
        if (!sh_get("PS2")) sh_set("PS2", "> ");
        if (!sh_get("PS1")) sh_set("PS1", "\\s-\\v\\$ ");
    }
    if (path && sh_file_type(path)) sh_run_text(sh_format("builtin source %s", sh_quote_single(path)), 0, SH_FROM_EVAL);
}

static int run_shell(char **args) {
    invocation how = {args + 1, .startup_file = SH_HOME "/.bashrc"};
    read_options(&how);
    if (sh.unwind) return sh.status;
    if (how.has_commands && !*how.args) return refuse("-c", "option requires an argument");
    sh_import_environment();
    sh.options[SH_LOGIN_SHELL] |= *sh.name == '-';
    read_startup_file(&how);
    if (sh.options[SH_RESTRICTED_SHELL]) sh_restrict();
    if (how.has_commands) {
        sh.input_flag = 'c';
        sh_set("BASH_EXECUTION_STRING", how.args[0]);
        if (how.args[1]) take_arguments(how.args[1], how.args + 2);
        return sh_run_text(how.args[0], 1, SH_FROM_OPTION);
    }
    if (*how.args && !how.reads_input) return run_file(how.args);
    sh.input_flag = 's';
    take_arguments(sh.name, how.args);
    if (sh.is_interactive) sh_load_history();
    int status = sh_run_input();
    if (sh.is_interactive) sh_save_history();
    return status;
}

static int run_spawned(char **args) {
    const char *slash = strrchr(args[0], '/'), *name = slash ? slash + 1 : args[0];
    const sh_builtin *builtin = sh_intern(name)->builtin;
    sh_replace(&sh.name, args[0]);
    if (!builtin) return sh_finish(run_shell(args));
    sh.is_program = true;
    if (*name == 'p') sh_import_environment();
    sh.options[SH_PHYSICAL] = true;
    return sh_run_builtin(builtin, &(sh_command){{args, sh_count(args)}});
}

int nc_entry(uint32_t what, uint32_t a, uint32_t b) {
    (void)b;
    if (what == NC_ENTRY_FORK) return sh_enter_fork(a);
    if (what == NC_ENTRY_PREPARE) return prepare(), 0;
    int count = 0, status = SH_CANNOT_RUN;
    char **args = nc_startup_strings(&count, NC_STARTUP_ARGS);
    sh_mark mark = sh_scratch_mark();
    sh.pid = (int)nc_sys(NC_SYS_GETPID);
    if (count && what != NC_ENTRY_COMPILE) status = what == NC_ENTRY_RUN ? run_session(args) : run_spawned(args);
    sh_scratch_release(mark);
    free((void *)args);
    return status;
}
