"""The tables for numbers, currencies, units and plurals."""

import re
from typing import Any

from cldr_source import Table, counted, with_prefix

# Those that ECMA-402 allows.
UNITS = [
    "acre",
    "bit",
    "byte",
    "celsius",
    "centimeter",
    "day",
    "degree",
    "fahrenheit",
    "fluid-ounce",
    "foot",
    "gallon",
    "gigabit",
    "gigabyte",
    "gram",
    "hectare",
    "hour",
    "inch",
    "kilobit",
    "kilobyte",
    "kilogram",
    "kilometer",
    "liter",
    "megabit",
    "megabyte",
    "meter",
    "microsecond",
    "mile",
    "mile-scandinavian",
    "milliliter",
    "millimeter",
    "millisecond",
    "minute",
    "month",
    "nanosecond",
    "ounce",
    "percent",
    "petabyte",
    "pound",
    "second",
    "stone",
    "terabit",
    "terabyte",
    "week",
    "yard",
    "year",
]


def compact_patterns(table: Table) -> list[Table]:
    """By magnitude, from the thousands."""
    rows: list[Table] = []
    while row := counted(table, "1" + "0" * (len(rows) + 3)):
        rows.append(row)
    return rows


def numbers(locale: Table) -> Table:
    source = locale["numbers"]
    symbols, decimal, percent, money = (
        source[f"{name}-numberSystem-latn"]
        for name in ("symbols", "decimalFormats", "percentFormats", "currencyFormats")
    )
    wanted = [
        "decimal",
        "group",
        "percentSign",
        "plusSign",
        "minusSign",
        "approximatelySign",
        "exponential",
        "infinity",
        "nan",
    ]
    return {
        "symbols": {name: symbols[name] for name in wanted},
        "minimumGrouping": int(source["minimumGroupingDigits"]),
        "decimal": decimal["standard"],
        "percent": percent["standard"],
        "currency": money["standard"],
        "accounting": money["accounting"],
        "named": counted(money, "unitPattern"),
        "range": source["miscPatterns-numberSystem-latn"]["range"],
    }


def compact(locale: Table) -> Table:
    decimal, money = (locale["numbers"][f"{name}Formats-numberSystem-latn"] for name in ("decimal", "currency"))
    return {
        "short": compact_patterns(decimal["short"]["decimalFormat"]),
        "long": compact_patterns(decimal["long"]["decimalFormat"]),
        "currency": compact_patterns(money["short"]["standard"]),
    }


def currency_symbols(locale: Table) -> Table:
    """[symbol, narrow symbol]"""
    rows = {
        code: [symbol := row.get("symbol", code), row.get("symbol-alt-narrow", symbol)]
        for code, row in locale["numbers"]["currencies"].items()
    }
    return {code: row for code, row in rows.items() if row != [code, code]}


def currency_names(locale: Table, shared: Table) -> Table:
    """[name, names by plural category], for the currencies that have been used since the euro came."""
    recent = {
        code
        for history in shared["currencyData"]["region"].values()
        for entry in history
        for code, span in entry.items()
        if span.get("_to", "9999") >= "1999"
    }
    return {
        code: [row["displayName"], counted(row, "displayName")]
        for code, row in locale["numbers"]["currencies"].items()
        if code in recent and "displayName" in row
    }


def units(locale: Table) -> Table:
    """By width and unit: the patterns by plural category, and under "per" the one for dividing by the unit."""
    table: Table = {}
    for width in ("long", "short", "narrow"):
        table[f"{width} per"] = locale["units"][width]["per"]["compoundUnitPattern"]
        for key, row in locale["units"][width].items():
            name = key.partition("-")[2]
            if all(part in UNITS for part in name.split("-per-")):
                per = {"per": row["perUnitPattern"]} if "perUnitPattern" in row else {}
                table[f"{width} {name}"] = counted(row, "unitPattern") | per
    return table


def relation(text: str) -> list[Any]:
    """[operand, modulus or 0, whether it must be in the ranges, ranges]"""
    found = re.fullmatch(r"(\w)(?: % (\d+))? (!?=) (\S+)", text)
    if not found:
        raise ValueError(f"unknown plural rule: {text}")
    ranges = [[int(item.split("..")[0]), int(item.split("..")[-1])] for item in found[4].split(",")]
    return [found[1], int(found[2] or 0), found[3] == "=", ranges]


def plurals(language: str, shared: Table) -> Table:
    """For each category but "other", alternatives that are each a list of relations."""
    table: Table = {}
    for kind in ("cardinal", "ordinal"):
        rules = with_prefix(shared[f"plurals-type-{kind}"][language], "pluralRule-count-")
        table[kind] = {
            name: [[relation(part) for part in choice.split(" and ")] for choice in rule.split(" @")[0].split(" or ")]
            for name, rule in rules.items()
            if name != "other"
        }
    ranges = with_prefix(shared["plurals"][language], "pluralRange-start-")
    return table | {"ranges": {key.replace("-end-", " "): name for key, name in ranges.items()}}
