"""nacre.amla against what was recorded from amla-sandbox."""

import json
import subprocess
import sys

import nacre.amla
import pytest
from amla.comparison import CASES, RECORD, interface, outcome
from nacre.amla import _cbor, _ed25519
from nacre.amla.auth import EphemeralAuthority

RECORDED = json.loads(RECORD.read_text())


@pytest.mark.parametrize("case", CASES, ids=range(len(CASES)))
def test_outcome(case):
    assert outcome("nacre.amla", case) == RECORDED["outcomes"][case]


def test_names_and_signatures():
    ours = interface("nacre.amla")
    assert {name: ours.get(name, "absent") for name in RECORDED["interface"]} == RECORDED["interface"]


@pytest.mark.parametrize("has_library", [True, False])
def test_tokens_are_interchangeable(has_library, monkeypatch):
    if not has_library:
        monkeypatch.setitem(sys.modules, "cryptography.hazmat.primitives.asymmetric.ed25519", None)
    token, authority = bytes.fromhex(RECORDED["token"]), EphemeralAuthority.from_seed(bytes(32))
    box = nacre.amla.Sandbox(token, [], [nacre.amla.ToolCallCap("**")], [authority.public_key_hex()])
    assert box.can_call("pay/refund") and not box.can_call("mail/send")
    body = _cbor.decode(token)
    signature = body.pop("signature")
    assert signature == "ed25519:" + _ed25519.sign(bytes(32), authority.public_key_bytes(), _cbor.encode(body)).hex()


def test_names_of_version_0_1():
    from nacre.amla.capabilities.method import METHOD_CAPABILITY_TYPE, MethodCapability

    capability = MethodCapability(method_pattern="a/*", max_calls=2)
    assert (METHOD_CAPABILITY_TYPE, capability.key()) == ("method", "cap:method:a/*")
    assert MethodCapability.from_dict(capability.to_dict()) == capability
    assert nacre.amla.Sandbox(capabilities=[capability]).get_call_counts() == {"cap:method:a/*": 2}
    assert nacre.amla.create_sandbox_tool([len], max_calls=3).sandbox.get_remaining_calls("cap:method:mcp:len") == 3


def test_it_is_imported_only_on_request_and_needs_no_package():
    code = """
import sys, nacre
assert "nacre.amla" not in sys.modules
before = set(sys.modules)
import nacre.amla
print({name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "{'nacre'}\n"
