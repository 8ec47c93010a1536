from typing import Annotated

from typer import Exit, Option

from dryline.model.limits import DEFAULT_PORT
from dryline_cli import options


def doctor(
    team: options.Team,
    config: options.Config = None,
    audio: Annotated[bool, Option("--audio", help="Test the vendor's WebSocket for audio, in place of text.")] = False,
    public_url: options.PublicUrl = None,
    port: options.Port = DEFAULT_PORT,
    remote: options.Remote = None,
) -> None:
    """Test what Dryline assumes about your vendor, dispatcher and judge.

    It holds one real conversation, and has the judge mark 40 short ones.

    Exits 0 if all that it tried held, 1 if something did not, and 3 if it could not tell.
    """
    from dryline.formats.folder import read_folder
    from dryline_cli.output import print_diagnosis
    from dryline_cli.progress import open_client

    folder = read_folder(team)
    diagnosis = open_client(remote, public_url=public_url, port=port).doctor(folder, config=config, audio=audio)
    print_diagnosis(folder.team.id, diagnosis)
    found = {each.status for each in diagnosis.assumptions}
    raise Exit(1 if "fail" in found else 3 if "error" in found or "pass" not in found else 0)
