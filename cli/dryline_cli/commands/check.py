from dryline_cli import options


def check(teams: options.Teams, config: options.Config = None, remote: options.Remote = None) -> None:
    """Find mistakes in a team's files before any money is spent."""
    from dryline.errors import BadInput
    from dryline.formats.folder import read_folders
    from dryline.model.validation import raise_problems
    from dryline_cli.output import print_check
    from dryline_cli.progress import open_client

    client, mistakes = open_client(remote), list[str]()
    for folder in read_folders(teams):
        try:
            print_check(folder, found := client.check(folder, config=config))
            mistakes += found.mistakes
        except BadInput as error:
            mistakes += str(error).splitlines()
    raise_problems(mistakes)
