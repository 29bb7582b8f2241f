"""Reading server-sent events as their bytes arrive."""


class EventReader:
    def __init__(self) -> None:
        self._unfinished = bytearray()
        self._name = ""
        self._data: list[str] = []

    def feed(self, chunk: bytes) -> list[tuple[str, str]]:
        """The name and data of each event that `chunk` completes. Feed b"\\n\\n" at the end to flush the last."""
        self._unfinished += chunk
        if b"\n" not in chunk:
            return []
        *lines, self._unfinished = self._unfinished.split(b"\n")
        events = []
        for line in lines:
            field, colon, value = line.decode(errors="replace").removesuffix("\r").partition(":")
            if field == "data":
                self._data.append(value.removeprefix(" "))
            elif field == "event":
                self._name = value.strip()
            elif not field and not colon:
                if self._data:
                    events.append((self._name, "\n".join(self._data)))
                self._name, self._data = "", []
        return events
