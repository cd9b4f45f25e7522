"""Output arrives while the script runs, and the host can stop it on what it sees."""

import nacre

SCRIPT = 'for ((i = 1; ; i++)); do echo "step $i"; sleep 0.2; done'

with nacre.Sandbox() as box:

    def show(text: nacre.Output) -> None:
        print(f"{text.stream}: {text}", end="", flush=True)
        if "step 3" in text:
            box.cancel()

    print(box.sh(SCRIPT, on_output=show).status)
