"""Seeded date strings, formats and zones, through our date and GNU's."""

import random
import shlex
from pathlib import Path

import pytest
from differential import check_same

pytestmark = pytest.mark.skipif(not Path("/usr/share/zoneinfo/Asia/Tokyo").exists(), reason="needs tzdata")

ZONES = ["UTC", "America/New_York", "Europe/Berlin", "Europe/Dublin", "Asia/Kolkata", "Australia/Lord_Howe"]
RULES = ["", "JST-9", "UTC+3", "<+0545>-5:45", "No/Such_Zone", ":Asia/Tokyo", "AAA3BBB,M10.1.0/0,J60/-1", "X"]
DATES = [
    "2024-03-10",
    "2024-1-31",
    "24-02-29",
    "2023-02-29",
    "3/1/2024",
    "10/26/24",
    "2024/11/03",
    "20240331 0:10",
    "1 Jan 1999",
    "17-JUN-1992",
    "Sept 5, 2021",
    "dec. 31 1985",
    "Jun-17-1992",
    "2024-13-01",
    "2024-10-06T01:45:00",
    "2024-03-31T02:30Z",
    "2020-01-01T12+02",
]
ITEMS = [
    "12:00",
    "1:30",
    "2:30:15.25",
    "23:59:60",
    "24:00",
    "12am",
    "3 p.m.",
    "13pm",
    "7:05PM",
    "10:00+0530",
    "10:00 -08:00",
    "UTC",
    "Z",
    "est",
    "EDT",
    "CET DST",
    "UTC+2",
    "utc -1:30",
    "T",
    "B",
    "+1 day",
    "-3 days",
    "2 weeks ago",
    "next month",
    "last year",
    "1 fortnight",
    "tomorrow",
    "yesterday",
    "now",
    "90 min",
    "- 5 hours",
    "1.5 seconds ago",
    "third day",
    "-1 month ago",
    "+6 months",
    "1 year hence",
    "friday",
    "Mon,",
    "next tues",
    "(a (b) c)",
    ",",
    "+",
    "ago",
    "1230",
    "7",
    "noon",
    "1.5 days",
]


def check(scratch, tz, form, lines):
    command = f"TZ={shlex.quote(tz)} date -f lines {shlex.quote(form)}"
    commands = [f"{command} 2>/dev/null", f"{command} 2>&1 >/dev/null"]
    check_same(commands, scratch, needs=["date"], files={"lines": "".join(f"{line}\n" for line in lines)})


@pytest.mark.parametrize("tz", ZONES)
def test_date_strings(tz, tmp_path):
    pick = random.Random(tz)
    lines = [" ".join([pick.choice(DATES), *pick.sample(ITEMS, pick.randrange(4))]) for _ in range(1500)]
    check(tmp_path, tz, "+%F %T.%N %Z", lines)


@pytest.mark.parametrize("tz", ZONES + RULES)
def test_zones(tz, tmp_path):
    pick = random.Random(tz)
    check(tmp_path, tz, "+%s %F %T %Z %::z", [f"@{pick.randrange(0, 2**32)}" for _ in range(2000)])


@pytest.mark.parametrize("flags", ["", "-", "_", "0", "^", "#", "+", "1", "3", "12", "_12", "-12", "012", "+6", "^#"])
def test_formats(flags, tmp_path):
    letters = [*"aAbBcCdDeFgGhHIjklmMnNpPqrRsStTuUVwWxXyYzZJ", ":z", "::z", ":::z", ":d", "Ey", "Od", "Ed"]
    times = ["@0", "@1704067199.012", "@1609631999.999999999", "@-2000000000", "0099-01-01", "12345-06-07 13:00"]
    check(tmp_path, "America/St_Johns", "+" + "%n".join(f"{letter}=%{flags}{letter}" for letter in letters), times)
