"""A running gateway, and those who write to its bot."""

import subprocess

from vendors import TOKEN

OWNER, STRANGER = 11, 66


class Gateway:
    def __init__(self, agent):
        self.agent, self.telegram = agent, agent.telegram
        agent.env["TELEGRAM_BOT_TOKEN"] = TOKEN
        agent.configure(users=[OWNER])

    def start(self, *replies, more=()):
        self.agent.model.replies += replies
        self.process = self.agent.start("gateway", *more, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        return self.process.stderr.readline()

    def restart(self):
        self.process.kill()
        self.process.wait()
        self.start()

    def post(self, **update):
        with self.telegram.changed:
            self.telegram.count += 1
            self.telegram.updates.append({"update_id": self.telegram.count, **update})
            self.telegram.changed.notify_all()

    def say(self, text=None, user=OWNER, **more):
        self.post(message={"message_id": 1, "date": 2, "from": {"id": user}, "chat": {"id": user}, "text": text} | more)

    def press(self, question, label, user=OWNER):
        (data,) = [
            row[0]["callback_data"] for row in question["reply_markup"]["inline_keyboard"] if label in row[0]["text"]
        ]
        self.post(callback_query={"id": "1", "from": {"id": user}, "data": data, "message": {"message_id": 1}})

    def sent(self):
        return self.telegram.sent.get(timeout=30)

    def settle(self):
        """Shows that all earlier updates were handled, and brought no message."""
        self.say("/help")
        assert "/new starts" in self.sent()["text"]

    def count(self, method):
        return sum(call[0] == method for call in self.telegram.calls)
