"""A script calls two tools, and one call is refused. Run it with build/venv/bin/python, after `make python`."""

from typing import Literal

import nacre


def get_weather(city: str, unit: Literal["C", "F"] = "C") -> dict[str, float]:
    """Gives the weather now.

    Args:
        city: The city's English name.
    """
    celsius = {"Oslo": 4.0, "Rome": 19.0}[city]
    return {"temperature": celsius if unit == "C" else celsius * 1.8 + 32}


def book_flight(to: str, price: int) -> str:
    """Books a flight, and gives the booking's reference."""
    return f"{to[:3].upper()}-{price}"


GRANTS: list[dict[str, object]] = [
    {"tool": "get_weather"},
    {"tool": "book_flight", "where": {"price": {"le": 300}}, "max_calls": 1},
]

# What a model might write, given box.describe().
SCRIPT = """
const cities = (await fs.readFile('cities.txt', 'utf8')).trim().split('\\n');
const weather = await Promise.all(cities.map(city => get_weather({city})));
const warmest = cities[weather.findIndex(w => w.temperature === Math.max(...weather.map(w => w.temperature)))];
try {
    await book_flight({to: warmest, price: 900});
} catch (error) {
    console.log(`refused (${error.code}): ${error.message}`);
}
return await book_flight({to: warmest, price: 250});
"""

with nacre.Sandbox(tools=[get_weather, book_flight], grants=GRANTS, files={"cities.txt": "Oslo\nRome\n"}) as box:
    result = box.js(SCRIPT)

print(result.text())
print([(call.tool, call.outcome) for call in result.calls])
