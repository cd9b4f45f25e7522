"""Payments under limits: on each amount, on the currency, and on the sum."""

from typing import Literal

import nacre


def charge(customer: str, amount: int, currency: Literal["USD", "EUR", "BTC"] = "USD") -> str:
    """Charges a customer an amount in cents."""
    return f"charged {customer} {amount} {currency}"


GRANT = {
    "tool": "stripe.charges.create",
    "where": {"amount": {"ge": 1, "le": 10_000}, "currency": {"in": ["USD", "EUR"]}},
    "max_total": {"amount": 15_000},
}
SCRIPT = """
for (const args of [{amount: 9000}, {amount: 50000}, {amount: 1, currency: 'BTC'}, {amount: 9000}, {amount: 6000}])
    console.log(await stripe.charges.create({customer: 'c1', ...args}).catch(e => `${e.code}: ${e.message}`));
"""

with nacre.Sandbox({"stripe.charges.create": charge}, grants=[GRANT]) as box:
    print(box.js(SCRIPT).text())
