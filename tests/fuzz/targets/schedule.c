/* A job's schedule, read as each kind. Its next time is in the future, across a change of the clocks too. */
#include "agent/schedule.h"

#include "fuzz.h"

enum { DAY_BEFORE_SUMMER_TIME = 1774656000 };

FUZZ(schedule) {
    static const char *const kinds[] = {"cron", "every", "at"};
    nc_arena arena = nc_arena_make(NULL);
    nacre_str zone = nc_zone_check(NC_LIT("Europe/Oslo"), NULL) == NACRE_OK ? NC_LIT("Europe/Oslo") : NC_LIT("UTC");
    nc_zone_use(zone.ptr);
    for (size_t i = 0; i < NC_COUNT(kinds); i++) {
        nc_schedule schedule = {nacre_cstr(kinds[i]), nc_arena_copy(&arena, input), zone};
        int64_t now = DAY_BEFORE_SUMMER_TIME + (int64_t)input.len * 3600, next;
        if (nc_schedule_next(&next, &schedule, now, now, &fuzz_error) == NACRE_OK)
            MUST(next > now || (i == 2 && !next));
    }
    nc_arena_dispose(&arena);
}
