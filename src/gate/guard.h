/* One guard. It restricts what grants allow, on anything but a clear no. */
#ifndef NC_GATE_GUARD_H
#define NC_GATE_GUARD_H

#include "gate/family.h"
#include "gate/where.h"

typedef struct {
    const nc_json *source;
    nacre_str pattern, after; /* `after` is empty if the guard always holds */
    nc_where where;
    bool denies, is_optional;

    /* Under the family's lock. */
    size_t marks_seen;
    nacre_str cause; /* the first mark that matches `after` */
} nc_guard;

nacre_status nc_guard_load(nc_guard *out, const nc_loader *loader, const nc_json *definition);
bool nc_guard_applies(nc_guard *guard, nc_family *family, const nc_json *args, nc_work *work);

#endif
