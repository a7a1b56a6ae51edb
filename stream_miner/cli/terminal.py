"""Users' text, made safe to print."""


def printable(text: str) -> str:
    """Control characters are spelt out, so that a name cannot move the cursor."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)
