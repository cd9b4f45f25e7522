/* The local time zone: the process's TZ, until a script sets process.env.TZ. */
#include <stdlib.h>

#include "intl/intl.h"
#include "js/js.h"
#include "time/civil.h"

static const nc_zone *local;
static char *local_name;

static void set_local(const char *tz) {
    free(local_name);
    local_name = tz ? strdup(tz) : NULL;
    local = nc_zone_of(tz);
}

static const nc_zone *local_zone(void) {
    if (local) return local;
    int count = 0;
    char **variables = nc_startup_strings(&count, NC_STARTUP_ENV);
    while (count-- && strncmp(variables[count], "TZ=", 3) != 0) continue;
    set_local(count < 0 ? NULL : variables[count] + 3);
    free((void *)variables);
    return local;
}

int nc_local_offset(int64_t time) { return nc_zone_at(local_zone(), nc_floor_divide(time, 1000)).offset; }

int nc_offset_of_reading(int64_t reading) {
    const int64_t day = NC_DAY * 1000, farthest = day * 100000002;
    if (reading < -farthest || reading > farthest) return 0;
    int before = nc_local_offset(reading - day), after = nc_local_offset(reading + day);
    if (before == after || nc_local_offset(reading - before * 1000) == before) return before;
    return nc_local_offset(reading - after * 1000) == after ? after : before;
}

JSValue nc_add_zone_name(JSContext *ctx, JSValue text, JSValueConst date) {
    if (JS_IsException(text)) return text;
    if (local_zone() != nc_zone_of(NULL))
        return nc_call_library("intl/zone-names", "addLocalName", 2, (JSValue[]){text, JS_DupValue(ctx, date)});
    char whole[96] = "";
    const char *start = JS_ToCString(ctx, text);
    if (start) strlcat(whole, start, sizeof whole);
    strlcat(whole, " (Coordinated Universal Time)", sizeof whole);
    JS_FreeCString(ctx, start);
    JS_FreeValue(ctx, text);
    return start ? JS_NewString(ctx, whole) : JS_EXCEPTION;
}

/* timeZone() -> TZ or undefined */
NATIVE(time_zone) {
    local_zone();
    return local_name ? JS_NewString(ctx, local_name) : JS_UNDEFINED;
}

/* setTimeZone(TZ or undefined) */
NATIVE(set_time_zone) {
    const char *tz = JS_IsString(args[0]) ? JS_ToCString(ctx, args[0]) : NULL;
    if (!tz && JS_IsString(args[0])) return JS_EXCEPTION;
    set_local(tz);
    JS_FreeCString(ctx, tz);
    return JS_UNDEFINED;
}

/* zoneAt(TZ, a valid time) -> twice the offset, plus 1 in daylight time */
NATIVE(zone_at) {
    int64_t time;
    const char *tz = JS_ToInt64(ctx, &time, args[1]) ? NULL : JS_ToCString(ctx, args[0]);
    if (!tz) return JS_EXCEPTION;
    nc_period period = nc_zone_at(nc_zone_of(tz), nc_floor_divide(time, 1000));
    JS_FreeCString(ctx, tz);
    return JS_NewInt32(ctx, period.offset * 2 + period.is_dst);
}

void nc_add_time_natives(JSContext *ctx, JSValueConst native) {
    static const JSCFunctionListEntry functions[] = {
        JS_CFUNC_DEF("timeZone", 0, time_zone),
        JS_CFUNC_DEF("setTimeZone", 1, set_time_zone),
        JS_CFUNC_DEF("zoneAt", 2, zone_at),
    };
    JS_SetPropertyFunctionList(ctx, native, functions, countof(functions));
}
