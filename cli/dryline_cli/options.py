"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Team = Annotated[Path, Argument(metavar="TEAM", help="A team folder.", show_default=False)]
Teams = Annotated[list[Path], Argument(metavar="TEAM", help="Team folders.", show_default=False)]
Config = Annotated[str | None, Option(metavar="NAME", help="The config to use, in place of the team's default.")]
JsonFile = Annotated[Path | None, Option("--json", metavar="FILE", help="Write every trial and verdict as JSON.")]
JunitFile = Annotated[Path | None, Option("--junit", metavar="FILE", help="Write JUnit XML, a test for each case.")]
MarkdownFile = Annotated[Path | None, Option("--markdown", metavar="FILE", help="Write a summary for a pull request.")]
HtmlFile = Annotated[Path | None, Option("--html", metavar="FILE", help="Write one page with the conversations.")]
PublicUrl = Annotated[
    str | None, Option(metavar="URL", help="Your tunnel to --port, through which a vendor sends tool calls.")
]
Port = Annotated[int, Option(metavar="N", min=0, max=65535, help="The loopback port behind --public-url.")]
Remote = Annotated[
    str | None, Option(metavar="URL", help="A deployed stack, in place of this machine. The key is DRYLINE_API_KEY.")
]
KeepPersonalData = Annotated[
    bool, Option("--keep-personal-data", help="Leave callers' details as they are, except card data.")
]
MaxCost = Annotated[float | None, Option(metavar="USD", help="Stop at this cost, at most one trial over.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would be tried and its cost, and hold no trial.")]
ResultFile = Annotated[Path | None, Option("--json", metavar="FILE", help="Write the result as JSON.")]
Cases = Annotated[list[str] | None, Option("--case", metavar="ID", help="Use this case. Repeatable.")]
Tags = Annotated[list[str] | None, Option("--tag", metavar="NAME", help="Use the cases with this tag. Repeatable.")]
Suite = Annotated[str | None, Option(metavar="NAME", help="Use this suite of team.yaml.")]
