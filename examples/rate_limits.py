"""A rate limit. The refusal says how long to wait, so a script can pace itself."""

import nacre


def geocode(place: str) -> str:
    return place.upper()


SCRIPT = r"""
async function patiently(call) {
    for (;;) {
        try {
            return await call();
        } catch (error) {
            if (error.code !== 'rate') throw error;
            await new Promise(resolve => setTimeout(resolve, Number(error.message.match(/in (\d+) ms/)[1])));
        }
    }
}
const started = performance.now(), places = ['oslo', 'rome', 'lima', 'pune', 'kobe'];
console.log(await Promise.all(places.map(place => patiently(() => geocode({place})))));
console.log('took two windows or more:', performance.now() - started >= 190);
"""

with nacre.Sandbox([geocode], grants=[{"tool": "geocode", "rate": "2/100ms"}]) as box:
    print(box.js(SCRIPT).text())
