/* The tools that every host has. Like any other, they do nothing until a grant names them. */
#ifndef NC_TOOLS_BUILTIN_H
#define NC_TOOLS_BUILTIN_H

#include "tools/host.h"

/* Each fills in a tool but for its `host`, which is set, or leaves it empty if the configuration turns it off. */
nacre_status nc_define_http_request(nc_host_tool *tool, nacre_error *err);
nacre_status nc_define_web_fetch(nc_host_tool *tool, nacre_error *err);
nacre_status nc_define_exec_run(nc_host_tool *tool, nacre_error *err);

#endif
