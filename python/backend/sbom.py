"""The bill of materials, in CycloneDX 1.6: each pinned dependency, and what components.toml says is inside it."""

import hashlib
import json
import tomllib
import uuid
from pathlib import Path
from typing import Any

from project import PROJECT, ROOT


def _archive(name: str, entry: dict[str, Any]) -> dict[str, Any]:
    if entry["from"] not in ("npm", "wheel", "sdist"):
        return {"type": "library", "name": name}
    registry = "npm" if entry["from"] == "npm" else "pypi"
    return {
        "type": "library",
        "name": entry["package"],
        "version": entry["version"],
        "purl": f"pkg:{registry}/{entry['package'].replace('@', '%40')}@{entry['version']}",
        "hashes": [{"alg": "SHA-256", "content": digest} for digest in entry["sha256"]],
    }


def _component(name: str, entry: dict[str, Any], about: dict[str, Any]) -> dict[str, Any]:
    component = _archive(name, entry)
    if "name" in about:  # The archive is only the carrier.
        pedigree: dict[str, Any] = {"ancestors": [component]}
        component = {"type": "library", "name": about["name"], "pedigree": pedigree}
        component |= {"version": about["version"]} if "version" in about else {}
    if "license" in about:
        component["licenses"] = [{"expression": about["license"]}]
    if "patch" in entry:
        component.setdefault("pedigree", {})["notes"] = f"Changed by {entry['patch']}"
    return {"bom-ref": f"{name}/{component['name']}", **component, "scope": "required"}


def document() -> bytes:
    pins = tomllib.loads((ROOT / "deps.toml").read_text(encoding="utf-8"))
    notes = tomllib.loads(Path(__file__).with_name("components.toml").read_text(encoding="utf-8"))
    components = [
        _component(name, entry, about)
        for name, entry in sorted(pins.items())
        if name not in notes["not-shipped"]
        for about in notes["inside"].get(name, [{}])
    ]
    purl = f"pkg:pypi/{PROJECT['name']}@{PROJECT['version']}"
    subject = {"bom-ref": purl, "type": "library", "name": PROJECT["name"], "version": PROJECT["version"], "purl": purl}
    body = {
        "metadata": {"component": {**subject, "licenses": [{"expression": PROJECT["license"]}]}},
        "components": components,
        "dependencies": [{"ref": purl, "dependsOn": [component["bom-ref"] for component in components]}],
    }
    serial = uuid.uuid5(uuid.NAMESPACE_URL, hashlib.sha256(json.dumps(body).encode()).hexdigest())
    head = {"bomFormat": "CycloneDX", "specVersion": "1.6", "serialNumber": serial.urn, "version": 1}
    return json.dumps(head | body, indent=2).encode() + b"\n"
