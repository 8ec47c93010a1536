"""Users' regular expressions, on an engine whose time is linear in the text.

Python's own can take years over one sentence, and stops every other thread meanwhile.
"""

from functools import lru_cache

from pydantic_core import SchemaError, SchemaValidator, core_schema


@lru_cache(maxsize=4096)
def compiled(pattern: str) -> SchemaValidator:
    """Raises `ValueError` with the reason."""
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))
    except SchemaError as error:
        raise ValueError(str(error).splitlines()[-1].rpartition("rror: ")[2]) from None


def found_in(pattern: str, text: str) -> bool:
    return compiled(pattern).isinstance_python(text)
