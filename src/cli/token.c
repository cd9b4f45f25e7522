/* nacre token: keys, and the tokens that nacre serve takes. */
#include "serve/token.h"

#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/cli.h"
#include "cli/flags.h"
#include "cli/output.h"
#include "cli/token_policy.h"
#include "tools/read.h"

static const char help[] =
    "Usage: nacre token keygen [FILE]\n"
    "       nacre token mint --tenant NAME [--key FILE] [OPTION...]\n"
    "       nacre token narrow (TOKEN | -) [OPTION...]\n"
    "       nacre token inspect (TOKEN | -) [--key FILE.pub] [--json]\n\n"
    "keygen writes a secret key to FILE and its public key, for nacre serve, to FILE.pub. FILE is token.key in\n"
    "$NACRE_HOME, or else in $XDG_STATE_HOME/nacre or ~/.local/state/nacre. mint prints a token. narrow needs no key,\n"
    "and prints a token that can do no more than the one it was given. - reads the token from standard input.\n\n"
    "Options of mint and narrow:\n"
    "  --policy FILE        read grants, guards, limits and env from FILE\n"
    "  --allow PATTERN      grant the tools that match; with no grant, mint gives no tool and narrow keeps all\n"
    "  --limit NAME=VALUE   lower a limit, such as cpu_ms or memory_mb\n"
    "  --expires TIME       from now, such as 90s, 15m, 12h or 30d (mint: 1h; narrow: as before)\n"
    "  --id ID              tokens that differ only in expiry share budgets and sessions if they have the same ID\n";

enum { KEY, TENANT, POLICY, ALLOW, LIMIT, EXPIRES, ID, JSON, FLAG_COUNT };
enum { DEFAULT_LIFE_S = 3600, LARGEST_INPUT = 1 << 20 };

static const nc_flag flags[FLAG_COUNT] = {
    [KEY] = {"--key"},
    [TENANT] = {"--tenant"},
    [POLICY] = {"--policy"},
    [ALLOW] = {"--allow", .may_repeat = true},
    [LIMIT] = {"--limit", .may_repeat = true},
    [EXPIRES] = {"--expires"},
    [ID] = {"--id"},
    [JSON] = {"--json", .is_switch = true},
};

typedef struct {
    nc_flag_values given[FLAG_COUNT];
    const char *operand;
    nc_arena arena;
    nc_buf input, out;
    nc_token token;
    int status;
    nacre_error err;
} job;

static const char *value_of(const job *j, size_t flag) { return j->given[flag].values[0]; }

/* The path lasts until `input` is used again. */
static nacre_status choose_key_path(const char **path, job *j) {
    if (*path) return NACRE_OK;
    nacre_status status = nc_key_default_path(&j->input, &j->err);
    *path = j->input.ptr;
    return status;
}

static nacre_status keygen(job *j) {
    const char *path = j->operand;
    nacre_status status = choose_key_path(&path, j);
    if (status == NACRE_OK) status = nc_key_create_files(path, &j->err);
    if (status == NACRE_OK) nc_say("wrote the secret key to %s, and the public key to %s.pub", path, path);
    return status;
}

/* Leaves the expiry alone if none is given. */
static nacre_status read_claims(nc_claims *claims, job *j, const nc_token *narrowed) {
    claims->id = nacre_cstr(value_of(j, ID));
    int64_t ms;
    if (value_of(j, EXPIRES)) {
        if (!nc_parse_duration(&ms, nacre_cstr(value_of(j, EXPIRES))) || ms < 1000)
            return nc_fail(&j->err, NACRE_EINVAL, "--expires takes a time of 1s or more, such as 15m, 12h or 30d");
        claims->expires = nc_token_now() + ms / 1000;
    }
    nc_policy_parts parts = {value_of(j, POLICY), j->given[ALLOW].values, j->given[LIMIT].values};
    return nc_token_policy_make(&claims->policy, &j->arena, &parts, narrowed, &j->err);
}

static nacre_status mint(job *j) {
    nc_claims claims = {nacre_cstr(value_of(j, TENANT)), .expires = nc_token_now() + DEFAULT_LIFE_S};
    if (!claims.tenant.ptr) return nc_fail(&j->err, NACRE_EINVAL, "mint needs --tenant NAME");
    const char *path = value_of(j, KEY);
    nc_secret_key key;
    nacre_status status = choose_key_path(&path, j);
    if (status == NACRE_OK) status = nc_key_read_secret(&key, path, &j->err);
    if (status == NACRE_OK) status = read_claims(&claims, j, NULL);
    if (status == NACRE_OK) status = nc_token_mint(&j->out, &key, &claims, &j->err);
    if (status == NACRE_OK && !nc_json_get(&claims.policy, "grants"))
        nc_say("this token can run scripts but call no tool; --allow '**' grants all that the server does");
    nc_buf_addc(&j->out, '\n');
    return status;
}

static nacre_status read_token(job *j, const nc_public_key *issuer) {
    if (!j->operand) return nc_fail(&j->err, NACRE_EINVAL, "give a token, or - to read one from standard input");
    nacre_str text = nacre_cstr(j->operand);
    if (nc_str_is(text, "-")) {
        nacre_status status = nc_read_all(&j->input, STDIN_FILENO, "standard input", &j->err);
        if (status != NACRE_OK) return status;
        text = nc_buf_str(&j->input);
    }
    while (text.len && nc_str_has(NC_LIT(" \r\n"), text.ptr[text.len - 1])) text.len--;
    nacre_status status = nc_token_read(&j->token, text, issuer, issuer != NULL, &j->err);
    if (status == NACRE_EINVAL) j->status = NC_EXIT_REFUSED;
    return status;
}

static void add_time(nc_buf *out, int64_t seconds) {
    struct tm parts;
    char text[32];
    if (gmtime_r(&(time_t){seconds}, &parts) && strftime(text, sizeof text, "%FT%TZ", &parts)) nc_buf_adds(out, text);
}

static nacre_status narrow(job *j) {
    nacre_status status = read_token(j, NULL);
    if (status != NACRE_OK) return status;
    if (j->token.expires <= nc_token_now()) {
        j->status = NC_EXIT_REFUSED;
        return nc_fail(&j->err, NACRE_EINVAL, "the token has expired");
    }
    nc_claims claims = {.expires = j->token.expires};
    if ((status = read_claims(&claims, j, &j->token)) != NACRE_OK) return status;
    if (claims.expires > j->token.expires) nc_say("the token expires sooner than that, and so will the new one");
    claims.expires = NC_MIN(claims.expires, j->token.expires);
    status = nc_token_narrow(&j->out, &j->token, &claims, &j->err);
    nc_buf_addc(&j->out, '\n');
    return status;
}

static void describe_as_json(nc_buf *out, const nc_token *token, bool is_verified, bool has_expired) {
    nc_buf_addf(out, "{\"version\":1,\"tenant\":\"%.*s\",\"expires\":\"", NC_FMT(token->blocks[0].tenant));
    add_time(out, token->expires);
    nc_buf_addf(out, "\",\"expired\":%s,\"verified\":%s,\"blocks\":[", has_expired ? "true" : "false",
                is_verified ? "true" : "false");
    for (size_t i = 0; i < token->count; i++) {
        nc_buf_addf(out, "%s{\"id\":\"%.*s\",\"expires\":\"", i ? "," : "", NC_FMT(token->blocks[i].id));
        add_time(out, token->blocks[i].expires);
        nc_buf_adds(out, "\",\"policy\":");
        nc_json_write(out, &token->blocks[i].policy, NULL);
        nc_buf_addc(out, '}');
    }
    nc_buf_adds(out, "]}\n");
}

static void describe(nc_buf *out, const nc_token *token, bool is_verified, bool has_expired) {
    nc_buf_addf(out, "tenant   %.*s\nexpires  ", NC_FMT(token->blocks[0].tenant));
    add_time(out, token->expires);
    nc_buf_addf(out, "%s\nissuer   %s\n", has_expired ? " (expired)" : "",
                is_verified ? "verified" : "not verified; --key FILE.pub checks it");
    for (size_t i = 0; i < token->count; i++) {
        nc_buf policy = nc_buf_make(NULL, SIZE_MAX);
        nc_json_write(&policy, &token->blocks[i].policy, NULL);
        nc_buf_addf(out, "block %-2zu %.*s ", i + 1, NC_FMT(token->blocks[i].id));
        nc_add_escaped(out, nc_buf_str(&policy), false);
        nc_buf_addc(out, '\n');
        nc_buf_dispose(&policy);
    }
}

static nacre_status inspect(job *j) {
    const char *path = value_of(j, KEY);
    nc_public_key issuer;
    nacre_status status = path ? nc_key_read_public(&issuer, path, &j->err) : NACRE_OK;
    if (status == NACRE_OK) status = read_token(j, path ? &issuer : NULL);
    if (status != NACRE_OK) return status;
    bool has_expired = j->token.expires <= nc_token_now();
    (value_of(j, JSON) ? describe_as_json : describe)(&j->out, &j->token, path != NULL, has_expired);
    if (has_expired) j->status = NC_EXIT_REFUSED;
    return NACRE_OK;
}

#define BLOCK_FLAGS (1U << POLICY | 1U << ALLOW | 1U << LIMIT | 1U << EXPIRES | 1U << ID)

static const struct action {
    const char *name;
    nacre_status (*run)(job *j);
    unsigned flags;
    bool has_operand;
} actions[] = {
    {"keygen", keygen, 0, true},
    {"mint", mint, BLOCK_FLAGS | 1U << KEY | 1U << TENANT, false},
    {"narrow", narrow, BLOCK_FLAGS, true},
    {"inspect", inspect, 1U << KEY | 1U << JSON, true},
};

static int read_words(job *j, const struct action *action, char **words) {
    int status = nc_flags_take(j->given, flags, FLAG_COUNT, words);
    if (status == 0) status = nc_flags_refuse_rest(flags, FLAG_COUNT, words, "token");
    if (status != 0) return status;
    for (size_t i = 0; i < FLAG_COUNT; i++)
        if (j->given[i].count && !(action->flags & 1U << i))
            return nc_complain("%s does not take %s; see nacre token --help", action->name, flags[i].name);
    j->operand = words[0];
    if (!words[0] || (action->has_operand && !words[1])) return 0;
    return nc_complain("%s was given too many words; see nacre token --help", action->name);
}

static int run_action(const struct action *action, char **words) {
    job j = {.input = nc_buf_make(NULL, LARGEST_INPUT), .out = nc_buf_make(NULL, SIZE_MAX)};
    int status = read_words(&j, action, words);
    if (status == 0 && action->run(&j) != NACRE_OK) {
        nc_say("%s", j.err.message);
        status = j.status ? j.status : NC_EXIT_OWN_ERROR;
    }
    if (status == 0) status = nc_output_finish(&j.out, j.status);
    nc_buf_dispose(&j.out);
    nc_buf_dispose(&j.input);
    nc_token_dispose(&j.token);
    nc_arena_dispose(&j.arena);
    return status;
}

int nc_token_command(char **words) {
    for (char **word = words; *word; word++)
        if (strcmp(*word, "--help") == 0 || strcmp(*word, "-h") == 0)
            return !nc_output_line(NACRE_STDOUT, nacre_cstr(help));
    for (size_t i = 0; words[0] && i < NC_COUNT(actions); i++)
        if (strcmp(words[0], actions[i].name) == 0) return run_action(&actions[i], words + 1);
    return nc_complain("expected keygen, mint, narrow or inspect; see nacre token --help");
}
