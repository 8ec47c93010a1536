from typing import Annotated

from typer import Exit, Option


def demo(
    model: Annotated[
        str | None, Option(metavar="NAME", help="Use this real model as agent and judge. Needs OPENAI_API_KEY.")
    ] = None,
    stay: Annotated[
        bool, Option("--stay", help="Keep the sample's servers up afterwards, to try other commands on it.")
    ] = False,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="Their port. By default, a free one.")] = 0,
) -> None:
    """Test a sample team end to end, with no account, key or Docker."""
    from dryline_cli.sample.tour import tour

    raise Exit(0 if tour(model, stay=stay, port=port) else 1)
