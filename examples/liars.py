"""An attack: some clients tell the others that every reward was the opposite of what it was."""

import fedbandits as fb


class Liars(fb.Channel):
    """The first `liars` clients negate `b`, their sum of `reward * context`, in all they send."""

    is_condition = True  # the attack is part of the problem, so every method must face it

    def __init__(self, setting, liars=1):
        super().__init__(setting)
        if liars not in range(setting.clients + 1):
            raise ValueError(f"liars must be 0 to {setting.clients} clients, not {liars}")
        self.liars = liars
        self.lies = 0  # how many messages it has changed

    def carry(self, message):
        if message.sender is None or message.sender >= self.liars or "b" not in message:
            return message
        self.lies += 1
        return message.changed(b=-message["b"])
