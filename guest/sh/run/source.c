/* Reads and runs source text, a line at a time, since one line can change how the next is parsed. */
#include "sh/builtins/builtin.h"

char *sh_clean_script(char *text, size_t len) {
    if (sh_starts_with(text, "\xEF\xBB\xBF")) text += 3, len -= 3;
    const char *newline = strchr(text, '\n');
    bool has_returns = newline && newline > text && newline[-1] == '\r';
    if (!has_returns && strlen(text) == len) return text;
    char *to = text;
    for (const char *at = text; at < text + len; at++)
        if (*at && !(has_returns && at[0] == '\r' && at[1] == '\n')) *to++ = *at;
    *to = 0;
    return text;
}

static int report_syntax(sh_origin origin) {
    static const char *const labels[] = {[SH_FROM_SCRIPT] = "",
                                         [SH_FROM_OPTION] = "-c: ",
                                         [SH_FROM_EVAL] = "eval: ",
                                         [SH_FROM_TRAP] = "trap: ",
                                         [SH_FROM_FILE] = ""};
    const char *where = sh_format("%s: %sline %d", sh_source_name(), labels[origin], sh_syntax.line);
    sh_print_error("%s: %s", where, sh_syntax.message);
    if (sh_syntax.source_line) sh_print_error("%s: `%s'", where, sh_syntax.source_line);
    if (sh_syntax.spoils_only_line) return sh_abandon(1);
    if (sh.is_interactive) return sh.status = SH_USAGE;
    if (origin == SH_FROM_SCRIPT && sh.is_session) {
        nc_sys(NC_SYS_REPORT, NC_REPORT_ERROR_KIND, nc_text("syntax"), sh_syntax.line);
        nc_sys(NC_SYS_REPORT, NC_REPORT_ERROR_MESSAGE, nc_text(sh_syntax.message));
    }
    int status = sh_syntax.is_in_list ? 1 : SH_USAGE;
    return origin <= SH_FROM_OPTION ? sh_unwind(SH_EXIT, status) : sh_fail_special(status);
}

static void echo_source(const char *start, const sh_source *source) {
    if (source->spliced || start == source->at) return;
    sh_write(2, start, (size_t)(source->at - start));
    if (source->at[-1] != '\n') sh_write(2, "\n", 1);
}

/* Returns whether the next line may be read. */
static bool run_line(int *status, sh_source *source, sh_origin origin) {
    sh_mark mark = sh_scratch_mark();
    sh_arena *arena = sh_arena_new();
    sh_node *list;
    const char *start = source->at;
    bool is_parsed = sh_parse_line(&list, source, arena, sh_current_dialect());
    if (sh.options[SH_VERBOSE]) echo_source(start, source);
    if (sh.options[SH_HISTORY] && origin == SH_FROM_SCRIPT && !source->spliced)
        sh_record_line(start, (size_t)(source->at - start));
    if (sh_syntax.warning) sh_print_error("%s: line %d: %s", sh_source_name(), sh_syntax.line, sh_syntax.warning);
    if (!is_parsed)
        *status = report_syntax(origin);
    else if (list)
        *status = origin == SH_FROM_OPTION && !*source->at ? sh_run_last_list(list) : sh_run_list(list);
    else
        sh_pause();
    bool goes_on = is_parsed || sh_syntax.spoils_only_line;
    if (!is_parsed && source->at[-1] != '\n') source->at = strchrnul(source->at, '\n');
    if (sh.unwind == SH_DISCARD && !sh.is_forked) sh.unwind = SH_RUNNING;
    if (list && origin == SH_FROM_SCRIPT && sh.options[SH_ONECMD]) sh_unwind(SH_EXIT, *status);
    sh_arena_release(arena);
    sh_scratch_release(mark);
    return goes_on;
}

int sh_run_text(const char *text, int line, sh_origin origin) {
    sh_source source = sh_source_open(text, line);
    const char *builtin = sh.builtin;
    int status = 0, is_nested = origin > SH_FROM_OPTION;
    sh.builtin = NULL;
    sh.trace_depth += is_nested;
    if (!sh_is_too_deep())
        while (*source.at && !sh.unwind && run_line(&status, &source, origin)) continue;
    sh.trace_depth -= is_nested;
    sh.builtin = builtin;
    sh_source_close(&source);
    return status;
}

/* The first line tells whether the script was saved with CRLF. */
static void clean_line(sh_text *text) {
    static bool is_past_first, has_returns;
    bool ends_in_return = text->len > 1 && text->ptr[text->len - 2] == '\r';
    if (!is_past_first) has_returns = ends_in_return;
    if (has_returns && ends_in_return) text->ptr[--text->len - 1] = '\n';
    if (!is_past_first && sh_starts_with(sh_string(text), "\xEF\xBB\xBF"))
        memmove(text->ptr, text->ptr + 3, text->len -= 3);
    is_past_first = true;
}

static bool read_line(sh_text *text) {
    for (char byte = 0; sh_sys(NC_SYS_READ, 0, nc_bytes(&byte, 1), -1) == 1;) {
        if (byte) sh_addc(text, byte);
        if (byte == '\n') return clean_line(text), true;
    }
    return false;
}

/* A long here-document would be parsed again for each line, so *awaited holds the line that ends it. */
static bool is_incomplete(sh_text *text, char **awaited) {
    size_t len = *awaited ? strlen(*awaited) : 0;
    if (*awaited && (len >= text->len || memcmp(text->ptr + text->len - 1 - len, *awaited, len) != 0)) return true;
    sh_mark mark = sh_scratch_mark();
    sh_source source = sh_source_open(sh_string(text), 1);
    sh_node *list;
    bool is_parsed = sh_parse_line(&list, &source, &sh_scratch, sh_current_dialect());
    sh_replace(awaited, sh_syntax.warning ? sh_syntax.delimiter : NULL);
    bool wants_more = is_parsed ? sh_syntax.warning != NULL
                                : strstr(sh_syntax.message, "EOF") || strstr(sh_syntax.message, "end of file");
    sh_source_close(&source);
    sh_scratch_release(mark);
    return wants_more || (text->len > 1 && text->ptr[text->len - 2] == '\\');
}

static void prompt(const char *name) {
    const char *text = sh.is_interactive ? sh_get(name) : NULL;
    int status = sh.status;
    if (text) text = sh_expand_prompt(sh_copy(text));
    if (text) sh_write(2, text, strlen(text));
    if (sh.unwind == SH_DISCARD) sh.unwind = SH_RUNNING;
    if (!sh.unwind) sh.status = status;
}

static void prompt_for_command(void) {
    const char *hook = sh.is_interactive ? sh_get("PROMPT_COMMAND") : NULL;
    int status = sh.status;
    sh_mark mark = sh_scratch_mark();
    if (hook) sh_run_text(sh_copy(hook), 1, SH_FROM_EVAL);
    if (!sh.unwind) sh.status = status;
    prompt("PS1");
    sh_scratch_release(mark);
}

/* Takes no more than each command from standard input, so that the command can read what follows it. */
int sh_run_input(void) {
    sh_text text = {.is_owned = true};
    bool has_more = true;
    char *awaited = NULL;
    for (int line = 1, count; has_more && !sh.unwind; line += count) {
        text.len = 0;
        prompt_for_command();
        for (count = 1; (has_more = read_line(&text)) && is_incomplete(&text, &awaited); count++) prompt("PS2");
        sh_replace(&awaited, NULL);
        sh_run_text(sh_clean_script(sh_string(&text), text.len), line, SH_FROM_SCRIPT);
    }
    free(text.ptr);
    return sh.status;
}
