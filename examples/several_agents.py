"""A lead agent gives each of its agents a child sandbox, which can only be narrower than its own."""

import nacre


def search(query: str) -> list[str]:
    return [f"a page about {query}"]


def publish(text: str) -> str:
    return f"published {text!r}"


GRANTS: list[dict[str, object]] = [{"tool": "search", "max_calls": 3}, {"tool": "publish"}]
TWO_SEARCHES = "for (const query of ['nacre', 'pearls']) console.log(await search({query}).catch(e => e.code))"

with nacre.Sandbox([search, publish], grants=GRANTS, files={"drafts/a.txt": "Pearls", "private.txt": "x"}) as lead:
    # Whatever the children are granted, they share the lead's three searches.
    for _ in range(2):
        with lead.child([{"tool": "search", "max_calls": 100}]) as researcher:
            print(researcher.js(TWO_SEARCHES).stdout, end="")

    with lead.child([{"tool": "publish"}], folder="drafts", read_only=True) as editor:
        print(editor.sh('ls; tool publish --text "$(cat a.txt)"; tool search --query more 2>&1').stdout, end="")
