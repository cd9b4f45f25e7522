"""Reading CLDR's JSON packages."""

import json
import re
import tarfile
from pathlib import Path
from typing import Any

from fetch import archive_of

# CLDR's name for each locale, and its region. A regional one is stored as its differences from its language.
LOCALES = {
    "en": "US",
    "en-AU": "AU",
    "en-CA": "CA",
    "en-GB": "GB",
    "en-IN": "IN",
    "de": "DE",
    "es": "ES",
    "fr": "FR",
    "ja": "JP",
    "pt": "BR",
    "sv": "SE",
}
PACKAGES = ["dates", "localenames", "misc", "numbers", "units"]

Table = dict[str, Any]


def merge(into: Table, more: Table) -> None:
    for key, value in more.items():
        if isinstance(value, dict):
            merge(into.setdefault(key, {}), value)
        else:
            into[key] = value


def read_locales(deps: Path) -> dict[str, Table]:
    """All of each locale's files, as one tree."""
    locales: Table = {}
    for package in PACKAGES:
        with tarfile.open(archive_of(deps, f"cldr-{package}-full"), "r:gz") as archive:
            for member in archive:
                found = re.fullmatch(r"package/main/([^/]+)/.+\.json", member.name)
                if found and found[1] in (*LOCALES, "en-001") and (file := archive.extractfile(member)):
                    merge(locales, json.load(file)["main"])
    return locales


def read_shared(deps: Path) -> Table:
    """What belongs to no one locale. BCP 47's keywords are under "keyword"."""
    shared: Table = {}
    for path in sorted((deps / "cldr-core/supplemental").glob("*.json")):
        merge(shared, json.loads(path.read_bytes()).get("supplemental", {}))
    for name in ("calendar", "timezone"):
        merge(shared, json.loads((deps / f"cldr-bcp47/bcp47/{name}.json").read_bytes()))
    return shared


def with_prefix(table: Table, prefix: str) -> Table:
    """The entries whose keys begin so, without that beginning. Alternative forms are left out."""
    return {
        key.removeprefix(prefix): value for key, value in table.items() if key.startswith(prefix) and "-alt-" not in key
    }


def counted(table: Table, prefix: str) -> Table:
    """Texts by plural category, without those that are the same as "other"."""
    forms = with_prefix(table, prefix + "-count-")
    return {name: text for name, text in forms.items() if name == "other" or text != forms.get("other")}
