from tests.python.conftest import python  # noqa: F401
