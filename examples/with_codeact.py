"""CodeAct: the model answers with fenced code, and needs no tool calling."""

import nacre
from nacre.codeact import Executor
from scripted_models import complete


def refund(order: str, amount: int) -> str:
    """Refunds an order."""
    return f"refunded {amount} for {order}."


executor = Executor(nacre.Sandbox([refund]))
messages = [{"role": "system", "content": executor.prompt}, {"role": "user", "content": "Refund A1 and A2."}]
while (output := executor.reply(text := complete(messages))) is not None:
    messages += [{"role": "assistant", "content": text}, {"role": "user", "content": output}]
print(text)
