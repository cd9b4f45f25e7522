"""Write the tables that Intl reads.

usage: cldr_tables.py DEPS_FOLDER OUT_FOLDER
A table is lines of a key, a tab and JSON, so that guest/js/lib/intl/data.js can parse one entry at a time.
"""

import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import cldr_dates
import cldr_numbers
import cldr_order
from cldr_source import LOCALES, Table, read_locales, read_shared, with_prefix


def display_names(locale: Table, kind: str) -> Table:
    """A short form's key ends in "-alt-short"."""
    names = locale["localeDisplayNames"][kind]
    return {key: name for key, name in names.items() if "-alt-" not in key or key.endswith("-alt-short")}


def locale_tables(name: str, sources: Table, shared: Table) -> dict[str, Table]:
    locale, language = sources[name], name.partition("-")[0]
    parent = sources[shared["parentLocales"]["parentLocale"].get(name, language)]
    return {
        "numbers": cldr_numbers.numbers(locale),
        "compact": cldr_numbers.compact(locale),
        "currency-symbols": cldr_numbers.currency_symbols(locale),
        "currency-names": cldr_numbers.currency_names(locale, shared),
        "units": cldr_numbers.units(locale),
        "plurals": cldr_numbers.plurals(language, shared),
        "dates": cldr_dates.dates(locale, parent, LOCALES[name], shared),
        "intervals": cldr_dates.intervals(locale),
        "relative-times": cldr_dates.relative_times(locale),
        "zone-names": cldr_dates.zone_names(locale),
        "lists": with_prefix(locale["listPatterns"], "listPattern-type-"),
        "regions": display_names(locale, "territories"),
        "scripts": display_names(locale, "scripts"),
        "languages": display_names(locale, "languages") | locale["localeDisplayNames"]["localeDisplayPattern"],
    }


def shared_tables(shared: Table) -> dict[str, Table]:
    zone_ids, zones = cldr_dates.zones(shared)
    fractions, aliases = shared["currencyData"]["fractions"], shared["metadata"]["alias"]
    return {
        "locales": LOCALES,
        "currency-digits": {code: int(row["_digits"]) for code, row in fractions.items() if row["_digits"] != "2"},
        "zone-ids": zone_ids,
        "zones": zones,
        "weeks": cldr_dates.weeks(shared),
        "likely": {tag: full for tag, full in shared["likelySubtags"].items() if len(tag.split("-")[0]) == 2},
        "aliases": {
            old: row["_replacement"]
            for old, row in aliases["languageAlias"].items()
            if len(old) <= 3 and len(row["_replacement"]) == 2
        },
        "known": {
            "unit": cldr_numbers.UNITS,
            "calendar": ["gregory", *(key for key in shared["keyword"]["u"]["ca"] if not key.startswith("_"))],
            "numberingSystem": [key for key, row in shared["numberingSystems"].items() if row["_type"] == "numeric"],
        },
    }


def encode(table: Table) -> bytes:
    rows = (f"\n{key}\t{json.dumps(value, ensure_ascii=False, separators=(',', ':'))}" for key, value in table.items())
    return "".join([*rows, "\n"]).encode()


def all_tables(deps: Path) -> Iterator[tuple[str, bytes]]:
    shared, sources = read_shared(deps), read_locales(deps)
    locales = {name: locale_tables(name, sources, shared) for name in LOCALES}
    for name, tables in locales.items():
        for kind, table in tables.items():
            base = locales[name.partition("-")[0]][kind] if "-" in name else {}
            changes = {key: table.get(key) for key in base | table if table.get(key) != base.get(key)}
            yield f"{name}/{kind}", encode(changes)
    for kind, table in shared_tables(shared).items():
        yield f"all/{kind}", encode(table)
    yield from cldr_order.tables(deps / "pyuca/allkeys-10.0.0.txt")


def main(deps: Path, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    for name, content in all_tables(deps):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
