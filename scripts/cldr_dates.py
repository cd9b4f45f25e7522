"""The tables for dates and time zones."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from cldr_source import Table, counted, with_prefix

# A pattern's letters by field, in the order of guest/js/lib/intl/skeleton.js.
FIELDS = ["G", "y", "ML", "Ec", "d", "abB", "hHkK", "m", "s", "S", "vzO"]
APPENDED = ["Era", "Year", "Month", "Day-Of-Week", "Day", "", "Hour", "Minute", "Second", "", "Timezone"]
FIELD_NAMES = ["era", "year", "month", "weekday", "day", "dayperiod", "hour", "minute", "second", "", "zone"]
STYLES = ["full", "long", "medium", "short"]
WIDTHS = ["abbreviated", "wide", "narrow"]
# Java's short names, which ICU takes too, with CLDR's key for each zone.
SHORT_ZONES = (
    "act=audrw aet=ausyd agt=arbue art=egcai ast=usanc bet=brsao bst=bddac cat=mzmpm cnt=casjf cst=uschi ctt=cnsha "
    "eat=kenbo ect=frpar iet=usind ist=inccu jst=jptyo mit=wsapw net=amevn nst=nzakl plt=pkkhi pnt=usphx prt=prsju "
    "pst=uslax sst=sbhir vst=vnsgn"
)


def fields_of(pattern: str) -> dict[int, str]:
    runs = [found[0] for found in re.finditer(r"([A-Za-z])\1*", re.sub(r"'[^']*'", " ", pattern))]
    fields = {next((i for i, letters in enumerate(FIELDS) if run[0] in letters), -1): run for run in runs}
    if fields.get(6, "H")[0] in "hK":
        fields.setdefault(5, "a")
    return dict(sorted(fields.items()))


def skeletons(calendar: Table, inherited: Table) -> list[list[Any]]:
    """[mask of fields, skeleton, pattern, whether CLDR gave the skeleton], in the order in which ICU tries them."""
    rows: dict[str, list[Any]] = {}
    bases = set()
    standard = [calendar[kind][style] for style in STYLES for kind in ("dateFormats", "timeFormats")]
    given = sorted(with_prefix(calendar["dateTimeFormats"]["availableFormats"], "").items())
    given.sort(key=lambda item: item in inherited.items())
    for skeleton, pattern in [*(("", pattern) for pattern in [*"GyMEdaHmsSv", *standard]), *given]:
        fields = fields_of(skeleton or pattern)
        base = "".join(run if len(run) > (2 if field == 2 else 3) else run[0] for field, run in fields.items())
        if -1 not in fields and (skeleton or base not in bases):
            bases.add(base)
            text = "".join(fields.values())
            rows[text] = [sum(1 << field for field in fields), text, pattern, int(bool(skeleton))]
    return sorted(rows.values(), key=lambda row: row[1][0])


def day_periods(rules: Table) -> list[str]:
    """The name of each hour's period."""
    spans = {
        name: (int(rule["_from"][:2]), int(rule["_before"][:2])) for name, rule in rules.items() if "_from" in rule
    }
    return [
        next(name for name, (start, end) in spans.items() if (hour - start) % 24 < (end - start) % 24)
        for hour in range(24)
    ]


def dates(locale: Table, parent: Table, region: str, shared: Table) -> Table:
    calendar, language = locale["dates"]["calendars"]["gregorian"], locale["identity"]["language"]
    joining = calendar["dateTimeFormats"]
    table: Table = {
        "date": {style: calendar["dateFormats"][style] for style in STYLES},
        "time": {style: calendar["timeFormats"][style] for style in STYLES},
        "both": calendar["dateTimeFormats-atTime"]["standard"],
        "bothInRange": joining["medium"],
        "hourCycle": {"h": "h12", "H": "h23"}[shared["timeData"][region]["_preferred"]],
        "decimal": locale["numbers"]["symbols-numberSystem-latn"]["decimal"],
        "skeletons": skeletons(
            calendar, parent["dates"]["calendars"]["gregorian"]["dateTimeFormats"]["availableFormats"]
        ),
        "appended": [joining["appendItems"].get(name) for name in APPENDED],
        "fieldNames": [locale["dates"]["fields"].get(name, {}).get("displayName") for name in FIELD_NAMES],
        "periods": day_periods(shared["dayPeriodRuleSet"][language]),
    }
    for width, era in zip(WIDTHS, ("eraAbbr", "eraNames", "eraNarrow"), strict=True):
        table[f"G {width}"] = [calendar["eras"][era][index] for index in "01"]
        table[f"a {width}"] = with_prefix(calendar["dayPeriods"]["format"][width], "")
        for letters, kind in (("ML", "months"), ("Ec", "days")):
            for letter, context in zip(letters, ("format", "stand-alone"), strict=True):
                table[f"{letter} {width}"] = list(calendar[kind][context][width].values())
    return table


def intervals(locale: Table) -> Table:
    source = with_prefix(locale["dates"]["calendars"]["gregorian"]["dateTimeFormats"]["intervalFormats"], "")
    fallback = source.pop("intervalFormatFallback")
    return {"fallback": fallback, "patterns": {key: with_prefix(row, "") for key, row in source.items()}}


def relative_times(locale: Table) -> Table:
    return {
        name: {
            "future": counted(row["relativeTime-type-future"], "relativeTimePattern"),
            "past": counted(row["relativeTime-type-past"], "relativeTimePattern"),
        }
        | with_prefix(row, "relative-type-")
        for name, row in locale["dates"]["fields"].items()
        if name.split("-")[0] in ("year", "quarter", "month", "week", "day", "hour", "minute", "second")
    }


def leaves(tree: Table, path: str = "") -> Iterator[tuple[str, Any]]:
    """CLDR splits a zone's name at its slashes."""
    for key, value in tree.items():
        if isinstance(value, list) or "_type" in value:
            yield path + key, value
        else:
            yield from leaves(value, f"{path}{key}/")


def zone_names(locale: Table) -> Table:
    """For a zone or metazone: its long and short names, each as "standard|daylight|generic", and its city."""
    source = locale["dates"]["timeZoneNames"]
    table = {key: source[key] for key in ("hourFormat", "gmtFormat", "regionFormat", "fallbackFormat")}
    for key, row in [*leaves(source["zone"]), *source["metazone"].items()]:
        names = [
            "|".join(row.get(width, {}).get(kind, "") for kind in ("standard", "daylight", "generic")).rstrip("|")
            for width in ("long", "short")
        ]
        entry = [text.replace("∅∅∅", "") for text in names] + [row.get("exemplarCity", "")]
        while entry and not entry[-1]:
            entry.pop()
        table[key] = entry
    return table


def zones(shared: Table) -> tuple[Table, Table]:
    """Each name in lower case gives the canonical name. That gives [country, whether it stands for the country,
    metazones as [name, from, to]], and a metazone gives its typical zone by region."""
    canonical: Table = {}
    facts: Table = {}
    history = dict(leaves(shared["metaZones"]["metazoneInfo"]["timezone"]))
    for key, row in shared["keyword"]["u"]["tz"].items():
        if key.startswith("_") or "_alias" not in row or key == "unk":
            continue
        names = row["_alias"].split()
        canonical |= {name.lower(): names[0] for name in names}
        has_country = "/" in names[0] and not names[0].startswith("Etc/")
        uses = [entry["usesMetazone"] for entry in history.get(names[0], [])]
        spans = [[use["_mzone"], minutes(use.get("_from", "1970-01-01")), minutes(use.get("_to"))] for use in uses]
        facts[names[0]] = [row.get("_region", key[:2].upper()) if has_country else "", 0, spans]
    for name, key in (pair.split("=") for pair in SHORT_ZONES.split()):
        canonical[name] = shared["keyword"]["u"]["tz"][key]["_alias"].split()[0]
    countries = [row[0] for row in facts.values()]
    for name, row in facts.items():
        row[1] = int(countries.count(row[0]) == 1 or shared["primaryZones"].get(row[0]) == name)
    typical: Table = {}
    for entry in shared["metaZones"]["metazones"]:
        typical.setdefault(entry["mapZone"]["_other"], {})[entry["mapZone"]["_territory"]] = entry["mapZone"]["_type"]
    return canonical, facts | typical


def weeks(shared: Table) -> Table:
    """By region: the first day, the weekend's first and last, with Monday as 1, and the least days of a first week."""
    data, days = shared["weekData"], ["", "mon", "tue", "wed", "thu", "fri", "sat", "sun"]
    kinds = ("firstDay", "weekendStart", "weekendEnd", "minDays")
    regions = sorted({region for kind in kinds for region in with_prefix(data[kind], "")})
    rows = {region: [data[kind].get(region, data[kind]["001"]) for kind in kinds] for region in regions}
    return {region: [*map(days.index, row[:3]), int(row[3])] for region, row in rows.items()}


def minutes(text: str | None) -> int | None:
    return int(datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()) // 60 if text else None
