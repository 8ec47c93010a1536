"""Vapi assistants whose tools have addresses of their own, and the folders that `init` makes of them."""

import json
from collections import Counter

from dryline.formats.yaml_text import to_yaml
from tests.platforms.agents import assistant, function


def export_of(urls):
    return assistant(*(function(name, url, parameters=None) for name, url in urls.items()))


def write_export(folder, urls):
    folder.mkdir(exist_ok=True)
    (folder / "agent.json").write_text(json.dumps(export_of(urls)))
    return folder / "agent.json"


def released_team_yaml(urls):
    """What `init` of Dryline 0.1 wrote for these tools: the commonest address became the dispatcher."""
    [(shared, _)] = Counter(urls.values()).most_common(1)
    tools = {
        name: {"kind": "write"} | ({} if url == shared else {"url": url, "dialect": "vapi"})
        for name, url in urls.items()
    }
    return (
        "id: acme\ntimezone: UTC    # The business's own, such as America/Phoenix.\n\n"
        + to_yaml({"dispatcher": {"url": shared, "dialect": "vapi"}})
        + "  # sandbox_url: https://staging.example.com/tools    # Test calls go here, writes too.\n\n"
        + to_yaml({"configs": {"live": {"platform": "vapi", "file": "agent.json"}}, "tools": tools})
    )
