#include "cli/flags.h"

#include "base/clock.h"
#include "cli/cli.h"
#include "cli/output.h"

static int take_value(nc_flag_values *out, const nc_flag *flag, const char *attached, char ***words) {
    if (out->count && !flag->may_repeat) return nc_complain("%s is given twice", flag->name);
    if (out->count == NC_FLAG_REPEATS - 1)
        return nc_complain("%s may be given at most %d times", flag->name, NC_FLAG_REPEATS - 1);
    if (flag->is_switch && attached) return nc_complain("%s takes no value", flag->name);
    if (!flag->is_switch && !attached && !**words) return nc_complain("%s needs a value", flag->name);
    out->values[out->count++] = flag->is_switch ? "" : attached ? attached : *(*words)++;
    return 0;
}

int nc_flags_take(nc_flag_values *out, const nc_flag *flags, size_t count, char **words) {
    char **kept = words;
    int status = 0;
    while (*words && status == 0) {
        char *word = *words++;
        nacre_str value = nacre_cstr(word), name;
        nc_str_split(&name, &value, '=');
        size_t i = 0;
        while (i < count && !nc_str_is(name, flags[i].name)) i++;
        if (i < count)
            status = take_value(&out[i], &flags[i], value.ptr, &words);
        else
            *kept++ = word;
    }
    *kept = NULL;
    return status;
}

int nc_flags_refuse_rest(const nc_flag *flags, size_t count, char **words, const char *command) {
    while (*words && !((*words)[0] == '-' && (*words)[1])) words++;
    if (!*words) return 0;
    nacre_str rest = nacre_cstr(*words), name;
    nc_str_split(&name, &rest, '=');
    const char *likely = NULL;
    for (size_t i = 0; i < count; i++)
        likely = nc_closest_name(name, (const char *[]){flags[i].name, likely}, likely ? 2 : 1);
    if (likely) return nc_complain("unknown option \"%.*s\"; did you mean \"%s\"?", NC_FMT(name), likely);
    return nc_complain("unknown option \"%.*s\"; see nacre %s --help", NC_FMT(name), command);
}

bool nc_parse_duration(int64_t *out, nacre_str text) {
    static const struct {
        const char *name;
        int64_t ms;
    } units[] = {{"ms", 1}, {"s", 1000}, {"m", 60000}, {"h", 3600000}, {"d", 86400000}};
    size_t digits = 0;
    for (*out = 0; digits < text.len && text.ptr[digits] >= '0' && text.ptr[digits] <= '9'; digits++)
        *out = nc_add_capped(nc_scale_capped(*out, 10), text.ptr[digits] - '0');
    for (size_t i = 0; digits && i < NC_COUNT(units); i++) {
        if (!nc_str_is(nc_str_from(text, digits), units[i].name)) continue;
        *out = nc_scale_capped(*out, units[i].ms);
        return true;
    }
    return false;
}
