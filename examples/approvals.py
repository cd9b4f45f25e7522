"""A person approves large refunds: at once, or later and in another process."""

import os

import nacre


def refund(amount: int) -> str:
    print("refunding", amount)
    return "done"


def approve(request: nacre.ApprovalRequest) -> nacre.Decision:
    return nacre.Decision(request.args["amount"] <= 500, reason="ask a manager")


GUARDS = [{"tool": "refund", "where": {"amount": {"gt": 100}}, "then": "ask"}]
SCRIPT = "await refund({amount: 20}); return await refund({amount: 900}).catch(error => error.message)"

with nacre.Sandbox([refund], guards=GUARDS, approve=approve) as box:
    print(box.js(SCRIPT).value)

# Suspend the run and save it. Resuming does not repeat the first refund.
key = os.urandom(32)
with nacre.Sandbox([refund], guards=GUARDS, approve="suspend") as box:
    (request,) = box.js(SCRIPT).pending
    print("waiting:", request.tool, request.args)
    saved = box.save(key)

with nacre.Sandbox.load(saved, key, tools=[refund]) as box:
    print(box.resume({request.id: True}).value)
