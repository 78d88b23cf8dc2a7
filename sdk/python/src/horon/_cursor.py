"""How far a subscriber has come. The daemon replays generously after a reconnect; a cursor passes only what is new."""

from .types import Event


class _Replayable:
    """A stream of text that may go back, measured in UTF-8 bytes."""

    def __init__(self) -> None:
        self.position = 0
        self._delivered = 0

    def unseen(self, text: str) -> str:
        whole = text.encode()
        seen = max(self._delivered - self.position, 0)
        self.position += len(whole)
        self._delivered = max(self._delivered, self.position)
        return whole[seen:].decode(errors="ignore")


class Cursor:
    def __init__(self, seq: int) -> None:
        self.seq = seq
        self._reply: str | None = None
        self._deltas: dict[str, _Replayable] = {}
        self._outputs: dict[str, _Replayable] = {}

    def advance(self, event: Event) -> bool:
        """Cuts an event down to its new part, and says whether there is one."""
        if event["seq"] is not None:
            if event["seq"] <= self.seq:
                return False
            self.seq = event["seq"]
        if event["type"] == "reply_started":
            if event["reply"] == self._reply:
                for stream in self._deltas.values():
                    stream.position = 0
                return False
            self._reply, self._deltas = event["reply"], {}
        elif event["type"] == "text_delta" or event["type"] == "reasoning_delta":
            event["text"] = self._deltas.setdefault(event["type"], _Replayable()).unseen(event["text"])
            return bool(event["text"])
        elif event["type"] == "tool_output":
            output = self._outputs.setdefault(event["call"], _Replayable())
            output.position = event["offset"]
            event["text"] = output.unseen(event["text"])
            event["offset"] = output.position - len(event["text"].encode())
            return bool(event["text"])
        elif event["type"] == "tool_finished":
            self._outputs.pop(event["call"], None)
        return True
