from importlib.metadata import version


def test_the_version_is_that_of_the_installed_package(dryline):
    ran = dryline("--version")

    assert (ran.code, ran.out) == (0, f"dryline {version('dryline')}\n")
