/* The requests that one call of a built-in tool makes: the first, and one for each redirect. */
#ifndef NC_TOOLS_VISIT_H
#define NC_TOOLS_VISIT_H

#include "tools/host.h"

typedef struct {
    nacre_host *host;
    const nc_worker *worker;
    nacre_call *call;
    nc_arena arena;
    nc_json args; /* the call's, changed by each redirect as it changes the request */
    nc_url url;
    nc_http_response response;
} nc_visit;

/* Makes the request that a call's arguments describe, in the form of http.request's. If that works, `finish` writes
 * the call's result. Answers the call. */
void nc_visit_serve(nc_worker *worker, nacre_call *call,
                    nacre_status (*finish)(nc_buf *result, const nc_visit *visit, nacre_error *err));
bool nc_visit_is_cancelled(const nc_visit *visit);

/* Fills in the method, headers and body from the arguments, with the secrets that they name. They live in the arena. */
nacre_status nc_visit_prepare(nc_http_request *request, nc_visit *visit, nacre_error *err);
/* Takes from the arguments the credentials that must not follow a redirect to `next`. */
void nc_visit_drop_credentials(nc_visit *visit, const nc_url *next);
/* Makes the arguments a GET with no body. */
void nc_visit_make_get(nc_visit *visit);

#endif
