"""Users' text, made safe to show."""

import unicodedata


def one_line(text: str) -> str:
    """Without line breaks, and without the control characters that could command a terminal."""
    line = " ".join(text.split())
    if line.isprintable():
        return line
    return "".join("\ufffd" if unicodedata.category(c) in ("Cc", "Cs") else c for c in line)
