/* The parts of Intl and of Date's local time that are in C. The rest is guest/js/lib/intl. */
#ifndef NC_INTL_INTL_H
#define NC_INTL_INTL_H

#include "js/engine.h"

/* Replaces the engine's locale-aware methods, and adds to `native`. */
void nc_intl_install(JSContext *ctx, JSValueConst native);

/* local_time.c. Times are in milliseconds, and offsets in seconds east of Greenwich. */
int nc_local_offset(int64_t time);
/* For a reading of the local clock. One that is skipped or repeated takes the offset from before the change. */
int nc_offset_of_reading(int64_t reading);
/* Takes the text of Date's toString(), and adds " (Pacific Standard Time)". */
JSValue nc_add_zone_name(JSContext *ctx, JSValue text, JSValueConst date);
void nc_add_time_natives(JSContext *ctx, JSValueConst native);

/* collate.c */
JSValue nc_compare_by_default(JSContext *ctx, JSValueConst a, JSValueConst b);
void nc_add_collation_natives(JSContext *ctx, JSValueConst native);

#endif
