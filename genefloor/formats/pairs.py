"""Options given as NAME=VALUE."""

from collections.abc import Iterable, Mapping

from genefloor.errors import InputError


def pairs(option: str, texts: Iterable[str] | None, form: str) -> dict[str, str]:
    """The values by name, in the order given. Python can give them as a mapping."""
    if isinstance(texts, Mapping):
        return dict(texts)
    found: dict[str, str] = {}
    for text in [texts] if isinstance(texts, str) else texts or ():
        name, _, value = (part.strip() for part in text.partition("="))
        if not name or not value:
            raise InputError(f"{option} is {text!r}. Write it as {form}.")
        if name in found:
            raise InputError(f"{option} names {name!r} twice. Keep one.")
        found[name] = value
    return found
