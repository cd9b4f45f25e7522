/* A header that names a secret uses it just as `auth` does, so a condition on `auth` must not miss it. */
#include "gate/where.h"

#define PLACEHOLDER NC_LIT("{{secret:")

/* Takes the name in the next placeholder. */
static bool take_name(nacre_str *out, nacre_str *rest) {
    const char *start = rest->len ? memmem(rest->ptr, rest->len, PLACEHOLDER.ptr, PLACEHOLDER.len) : NULL;
    if (!start) return false;
    *rest = nc_str_from(*rest, (size_t)(start - rest->ptr) + PLACEHOLDER.len);
    const char *end = memmem(rest->ptr, rest->len, "}}", 2);
    *out = (nacre_str){rest->ptr, end ? (size_t)(end - rest->ptr) : rest->len};
    *rest = nc_str_from(*rest, out->len);
    return true;
}

typedef struct {
    nc_json args;
    nc_json_member secret;
    nc_json_member members[];
} view;

static view *make_view(const nc_json *args, nc_work *work) {
    view *self = nc_work_take(work, sizeof *self + (args->object.count + 1) * sizeof *self->members);
    if (!self) return NULL;
    self->secret = (nc_json_member){NC_LIT("secret"), .value = {NC_JSON_STRING}};
    self->members[0] = (nc_json_member){NC_LIT("auth"), .value = {NC_JSON_OBJECT, .object = {&self->secret, 1}}};
    self->args = (nc_json){NC_JSON_OBJECT, .object = {self->members, 1}};
    for (uint32_t i = 0; i < args->object.count; i++)
        if (!nc_str_is(args->object.members[i].key, "auth"))
            self->members[self->args.object.count++] = args->object.members[i];
    return self;
}

const nc_json *nc_where_find_other(const nc_where *where, const nc_json *args, nc_truth truth, nc_work *work) {
    if (nc_where_test(where, args, work) != truth) return args;
    const nc_json *headers = where->count ? nc_json_get(args, "headers") : NULL;
    view *as_auth = NULL;
    for (uint32_t i = 0; headers && headers->type == NC_JSON_OBJECT && i < headers->object.count; i++) {
        const nc_json *value = &headers->object.members[i].value;
        nacre_str rest = value->type == NC_JSON_STRING ? value->text : NC_LIT("");
        if (!nc_work_spend_bytes(work, rest.len)) return args;
        for (nacre_str name; take_name(&name, &rest);) {
            if (!as_auth && !(as_auth = make_view(args, work))) return args;
            as_auth->secret.value.text = name;
            if (nc_where_test(where, &as_auth->args, work) != truth) return &as_auth->args;
        }
    }
    return NULL;
}
