"""Users' names in formats that keep some names for themselves."""

from collections.abc import Iterable

INDEX = ("chain", "draw")


class Names:
    """Hands out each name once. One that is taken gains an underscore, and after that a number too."""

    def __init__(self, reserved: Iterable[str] = INDEX) -> None:
        self._repeats = dict.fromkeys(reserved, 0)

    def claim(self, wanted: str) -> str:
        name = wanted
        while name in self._repeats:
            repeats = self._repeats[wanted] = self._repeats[wanted] + 1
            name = f"{wanted}_{repeats if repeats > 1 else ''}"
        self._repeats[name] = 0
        return name
