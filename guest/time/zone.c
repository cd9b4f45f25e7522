/* IANA's zones, in the form that scripts/zones.py writes. */
#include <errno.h>
#include <stdlib.h>

#include "runtime/sys.h"
#include "time/rule.h"

enum { QUARTER_HOUR = 900, LONGEST_NAME = 64 };

typedef struct {
    int64_t time;
    int period;
} change;

struct nc_zone {
    const char *tz;
    nc_zone_rule rule; /* for the times after the last change */
    nc_period *periods;
    change *changes;
    size_t change_count;
    nc_zone *next;
};

static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    if (!memory) abort();
    return memory;
}

static int64_t read_number(const char **at) {
    int64_t value = 0;
    for (int64_t scale = 1;; scale *= 128) {
        int byte = (unsigned char)*(*at)++;
        if (byte < 128) return value + (byte < 64 ? byte : byte - 128) * scale;
        value += (byte - 128) * scale;
    }
}

static const char *read_text(const char **at) {
    const char *text = *at;
    *at += strlen(text) + 1;
    return text;
}

/* The zone's abbreviations point into the asset. */
static void decode(nc_zone *zone, const char *at) {
    zone->rule = nc_zone_rule_parse(read_text(&at));
    size_t count = (size_t)read_number(&at);
    zone->periods = allocate(count, sizeof *zone->periods);
    for (nc_period *period = zone->periods; count--; period++) {
        period->offset = (int)read_number(&at);
        period->is_dst = read_number(&at);
        period->name = read_text(&at);
    }
    zone->change_count = (size_t)read_number(&at);
    zone->changes = allocate(zone->change_count, sizeof *zone->changes);
    int64_t time = 0;
    for (size_t i = 0; i < zone->change_count; i++) {
        int64_t distance = read_number(&at);
        time += (distance >> 1) * (distance & 1 ? QUARTER_HOUR : 1);
        zone->changes[i] = (change){time, (int)read_number(&at)};
    }
}

static char *fetch(const char *name) {
    char path[sizeof "shared/zone/" + LONGEST_NAME] = "shared/zone/";
    size_t size;
    if (strlcat(path, name, sizeof path) >= sizeof path) return NULL;
    char *asset = nc_sys_fetch(&size, NC_SYS_ASSET, (int64_t[]){nc_text(path)}, 1);
    if (!asset || *asset != '=') return asset;
    char *original = fetch(asset + 1);
    free(asset);
    return original;
}

static const char *after(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) ? text : text + strlen(prefix);
}

const nc_zone *nc_zone_of(const char *tz) {
    static const nc_zone utc = {.rule.standard.name = "UTC"};
    static nc_zone *known;
    if (!tz || !*(tz = after(tz, ":")) || !strcmp(tz, "UTC") || !strcmp(tz, "/etc/localtime")) return &utc;
    for (const nc_zone *zone = known; zone; zone = zone->next)
        if (!strcmp(zone->tz, tz)) return zone;
    int error = errno;
    nc_zone *zone = allocate(0, sizeof *zone + strlen(tz) + 1);
    zone->tz = memcpy(zone + 1, tz, strlen(tz));
    const char *asset = fetch(after(after(tz, "/usr/share/zoneinfo/"), "posix/"));
    if (asset)
        decode(zone, asset);
    else
        zone->rule = nc_zone_rule_parse(tz);
    errno = error;
    zone->next = known;
    return known = zone;
}

nc_period nc_zone_at(const nc_zone *zone, int64_t time) {
    size_t low = 0, high = zone->change_count;
    if (!high || time >= zone->changes[high - 1].time) return nc_zone_rule_at(&zone->rule, time);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (time < zone->changes[middle].time)
            high = middle;
        else
            low = middle + 1;
    }
    return zone->periods[low ? zone->changes[low - 1].period : 0];
}
