"""Names that keep tests apart on shared servers."""

import secrets


def unique_name(prefix: str) -> str:
    """Valid as a topic, an unquoted SQL identifier and a directory."""
    return f"{prefix}_{secrets.token_hex(5)}"
