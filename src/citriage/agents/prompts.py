"""Lays untrusted text out for a model."""

import re


def sections(**parts: str | None) -> str:
    """Each part that is not empty, in a tag of its name. No part can close a tag."""
    closing = re.compile(rf"</(?=\s*(?:{'|'.join(parts)})\s*>)", re.IGNORECASE)
    texts = {name: closing.sub("&lt;/", text.strip("\n")) for name, text in parts.items() if text}
    return "\n\n".join(f"<{name}>\n{text}\n</{name}>" for name, text in texts.items())


def clip(text: str, characters: int) -> str:
    """Keeps both ends, where errors stand."""
    if len(text) <= characters:
        return text
    return f"{text[: characters // 2]}\n[...]\n{text[-characters // 2 :]}"
