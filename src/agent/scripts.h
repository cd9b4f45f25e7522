/* Saved scripts. Saving under a name again adds a version, and changes none that a job may run. */
#ifndef NC_AGENT_SCRIPTS_H
#define NC_AGENT_SCRIPTS_H

#include "agent/agent.h"

typedef struct {
    nacre_str name;
    int64_t version;
    nacre_str description, language, code;
    nacre_str inputs, tools; /* JSON: an object of usual values, and a list of the tools that it may call */
    nacre_str request;       /* which runs it with no model; may be empty */
    int64_t uses, used;      /* how often any version has run, and the last time */
} nc_script;

nacre_status nc_script_check_name(nacre_str name, nacre_error *err);
/* The run that saves it is its first use. */
void nc_script_save(nc_agent *agent, const nc_script *script);
void nc_script_count_use(nc_agent *agent, nacre_str name);
/* Version 0 is the newest. */
nacre_status nc_script_find(nc_script *out, nc_agent *agent, nc_arena *arena, nacre_str name, int64_t version,
                            nacre_error *err);
/* Requests are the same if they differ only in the number of spaces, and hold no quotation or lines. */
nacre_str nc_script_request(nc_arena *arena, nacre_str text);
bool nc_script_find_for(nc_script *out, nc_agent *agent, nc_arena *arena, nacre_str request);
/* From now on the request goes to the model. */
void nc_script_unbind(nc_agent *agent, nacre_str request);
/* The newest version of each, newest first, and then one with no name. */
nc_script *nc_scripts_list(nc_agent *agent, nc_arena *arena);
/* Fails while a job runs it. */
nacre_status nc_script_remove(nc_agent *agent, nacre_str name, nacre_error *err);

#endif
