"""A sandbox for each tenant, all running at once. No script can name another tenant, or see its files."""

import asyncio
from functools import partial

import nacre

INVOICES = {"acme": [120, 80], "globex": [5]}


async def list_invoices(tenant: str) -> list[int]:
    return INVOICES[tenant]


SCRIPT = """
const own = await list_invoices();
const other = await list_invoices({tenant: 'acme'}).catch(error => error.code);
return `own: ${own}; naming a tenant: ${other}`;
"""


async def serve(tenant: str) -> str:
    # What partial() has fixed is not in the tool's schema.
    async with nacre.Sandbox([partial(list_invoices, tenant=tenant)], limits={"cpu_ms": 500, "memory_mb": 32}) as box:
        return f"{tenant}: {(await box.js_async(SCRIPT)).value}"


async def main() -> None:
    print(*await asyncio.gather(*map(serve, INVOICES)), sep="\n")


asyncio.run(main())
