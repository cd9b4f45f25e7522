"""A data pipeline. The rows stay in the sandbox's files, and only the summary would reach the model."""

from dataclasses import dataclass

import nacre


@dataclass
class Order:
    region: str
    cents: int


def list_orders(page: int) -> list[Order]:
    """Gives a page of orders, or none past the last page."""
    numbers = range(1000 * page, 1000 * (page + 1)) if page < 3 else ()
    return [Order(("north", "south", "west")[n % 3], n) for n in numbers]


FETCH = """
const orders = [];
for (let page = 0, rows; (rows = await list_orders({page})).length; page++) orders.push(...rows);
await fs.writeFile('orders.json', JSON.stringify(orders));
return `${orders.length} orders`;
"""
SUMMARISE = r"""
jq -r '.[] | [.region, .cents] | @tsv' orders.json |
    awk '{ sum[$1] += $2 } END { for (region in sum) print region "," sum[region] }' | sort > totals.csv
"""

with nacre.Sandbox([list_orders]) as box:
    print(box.js(FETCH).value)
    box.sh(SUMMARISE)
    print(box.files["totals.csv"].decode(), end="")
