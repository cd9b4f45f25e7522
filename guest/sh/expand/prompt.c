/* The backslash escapes of PS4 and ${name@P}. */
#include "sh/run/run.h"

const char *sh_abbreviate_home(const char *path) {
    const char *home = sh_get("HOME");
    size_t len = home ? strlen(home) : 0;
    return len > 1 && sh_starts_with(path, home) && (!path[len] || path[len] == '/') ? sh_format("~%s", path + len)
                                                                                     : path;
}

static const char *base_name(const char *path) { return strchr(path, '/') && path[1] ? strrchr(path, '/') + 1 : path; }

static const char *value_of_escape(char letter) {
    const char *folder = sh_get("PWD") ? sh_get("PWD") : sh.folder;
    switch (letter) {
    case 'a': return "\a";
    case 'e': return "\033";
    case 'n': return "\n";
    case 'r': return "\r";
    case '[':
    case ']': return "";
    case '$': return "$";
    case '!':
    case '#': return sh_decimal(sh_history_number());
    case 'j': return sh_decimal(sh_gives_up() ? 0 : sh_update_jobs());
    case 'l': return "tty";
    case 'h':
    case 'H': return NC_HOST_NAME;
    case 'u': return NC_USER_NAME;
    case 's': return sh.frame ? "bash" : base_name(sh.name);
    case 'v': return "5.2";
    case 'V': return "5.2.15";
    case 'w': return sh_abbreviate_home(folder);
    case 'W': return base_name(sh_abbreviate_home(folder));
    case 'd': return sh_format_time("%a %b %d", sh_current_time());
    case 't': return sh_format_time("%H:%M:%S", sh_current_time());
    case 'T': return sh_format_time("%I:%M:%S", sh_current_time());
    case '@': return sh_format_time("%I:%M %p", sh_current_time());
    case 'A': return sh_format_time("%H:%M", sh_current_time());
    default: return NULL;
    }
}

static const char *add_escape(sh_text *out, const char *at) {
    const char *value = value_of_escape(*at), *end = at + 1;
    size_t digits = strspn(at, "01234567");
    if (digits >= 3 || (digits && !at[digits])) {
        end = sh_add_escape(out, at, SH_ESCAPE_FORMAT);
        out->len -= !out->ptr[out->len - 1];
        return end;
    }
    if (*at == '"' && sh.options[SH_PROMPTVARS]) return at;
    if (at[0] == 'D' && at[1] == '{') {
        end = strchrnul(at, '}');
        value = sh_format_time(end > at + 2 ? sh_slice(at + 2, (size_t)(end - at) - 2) : "%X", sh_current_time());
        end += *end != 0;
    }
    if (!value) {
        sh_addc(out, '\\');
        return at + (*at == '\\');
    }
    for (; *value; value++) {
        if (sh.options[SH_PROMPTVARS] && sh_is_one_of(*value, "$`\\")) sh_addc(out, '\\');
        sh_addc(out, *value);
    }
    return end;
}

const char *sh_expand_prompt(const char *at) {
    sh_text text = {0};
    while (*at) {
        if (*at == '\\')
            at = add_escape(&text, at + 1);
        else
            sh_addc(&text, *at++);
    }
    if (!sh.options[SH_PROMPTVARS]) return sh_string(&text);
    return sh_expand_string(sh_scratch_word(sh_string(&text), SH_AS_DOCUMENT));
}
