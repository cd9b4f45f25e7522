/* The configuration's secrets. A script names one, and only the host ever holds its value. */
#ifndef NC_TOOLS_SECRETS_H
#define NC_TOOLS_SECRETS_H

#include "base/json.h"
#include "nacre_host.h"
#include "net/url.h"

#define NC_PLACEHOLDER "{{secret:"

typedef struct {
    nacre_str name, value;
    const nc_json *source;
    const nc_host_pattern *hosts;
    size_t host_count;
} nc_secret;

/* Reads the "secrets" section, and each value from where it says. */
nacre_status nc_config_load_secrets(nacre_host *host, const nc_json *section, nacre_error *err);
/* Has the sandbox scrub them all. */
nacre_status nc_secrets_protect(nacre_sandbox *sandbox, const nacre_host *host, nacre_error *err);

/* Gives a secret that may be sent to the URL. A NULL URL is for text that the configuration's author wrote. */
nacre_status nc_secret_for(const nc_secret **out, const nacre_host *host, nacre_str name, const nc_url *url,
                           nacre_error *err);
/* Appends the text with each {{secret:NAME}} replaced, on the same terms. */
nacre_status nc_secrets_expand(nc_buf *out, const nacre_host *host, nacre_str text, const nc_url *url,
                               nacre_error *err);
/* True if the text has a secret's value as it stands. */
bool nc_secrets_occur(const nacre_host *host, nacre_str text);

#endif
