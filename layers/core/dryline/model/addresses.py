"""Which address a tool's calls go to, when both the team and a vendor's config give one."""

from collections.abc import Callable, Iterator, Mapping
from urllib.parse import urlsplit

from dryline.model.base import JsonObject, Location
from dryline.model.team import Team
from dryline.model.tools import Endpoint, Tool, endpoint, target_for

_WIRE = ("dialect", "method", "encoding", "timeout_seconds")


class ToolAddresses:
    """Decides each tool's address: the one that its config gives it, unless the team has named another for it."""

    def __init__(self, team: Team, found: Mapping[str, Tool], reveal: Callable[[str], str]) -> None:
        """`found` is what the config says of its tools. `reveal` fills in a URL's secrets, which may set two apart."""
        self._team = team
        self._found = found
        self._reveal = reveal
        self.urls = {
            name: tool.url for name, tool in found.items() if tool.url and f"/hooks/{team.id}/" not in tool.url
        }
        """The config's addresses, less those that only lead back to Dryline."""
        if team.dispatcher.url and team.dispatcher.tools is None and self._dispatcher_repeats_the_config():
            self._team = team.replace(dispatcher=team.dispatcher.replace(tools=self._tools_at_the_dispatcher()))

    def _endpoint(self, url: str) -> Endpoint:
        return endpoint(self._reveal(url))

    def _dispatcher_repeats_the_config(self) -> bool:
        """Whether `dispatcher.url` is just where some of the tools are, and not a service to use in place of theirs."""
        dispatcher = self._team.dispatcher
        if any(map(self._is_at_the_dispatcher, self.urls)):
            return True
        # Dryline 0.1's `init` made one tool's address the dispatcher, and the agent may have lost that tool since. It
        # always wrote a dialect, and copied the addresses of the other tools.
        server = self._endpoint(dispatcher.url or "")[:2]
        return dispatcher.dialect is not None and any(
            self._endpoint(url)[:2] == server or self._endpoint(url) == self._endpoint(self._team.tool(name).url or "")
            for name, url in self.urls.items()
        )

    def _is_at_the_dispatcher(self, name: str) -> bool:
        dispatcher, dialect = self._team.dispatcher, self._found[name].dialect
        there = target_for(name, Tool(dialect=dialect), dispatcher, sandbox=False)
        is_there = there is not None and self._endpoint(there.url) == self._endpoint(self.urls[name])
        return is_there and dispatcher.dialect in (None, dialect)

    def _tools_at_the_dispatcher(self) -> list[str]:
        there = [name for name in self.urls if self._is_at_the_dispatcher(name)]
        there += [name for name, tool in self._found.items() if tool.url and name not in self.urls]
        # A Vapi URL holds no tool's name. If it may be one tool's alone, a tool with no address is not sent there.
        speaks_vapi = self._team.dispatcher.dialect == "vapi"
        is_shared = not speaks_vapi or len(there) > 1
        is_only_server = self.urls.keys() <= {*there}
        return there + [
            name
            for name in {**self._found, **self._team.tools}
            if name not in (*there, *self.urls) and (is_shared or (is_only_server and name not in self._found))
        ]

    def merged_team(self) -> JsonObject:
        """The team as written, with what the config says of its tools beneath the team's own entries."""
        tools = {name: self._beneath(name, tool) for name, tool in self._found.items()}
        for name, own in self._team.tools.items():
            tools[name] = tools.get(name, {}) | own.model_dump(mode="json", exclude_unset=True)
        return self._team.as_written() | {"tools": tools}

    def _beneath(self, name: str, found: Tool) -> JsonObject:
        """`found`, less whatever would overrule the team or keep the tool from its sandbox."""
        kept, own, dispatcher = found.as_written(), self._team.tool(name), self._team.dispatcher
        if found.url is None:
            return kept
        stated = self._team.production(name)
        if stated or (dispatcher.sandbox_url and not own.sandbox_url):
            del kept["url"]
        if stated and self._endpoint(found.url) not in map(
            self._endpoint, (stated.url, own.url or dispatcher.url or "")
        ):
            # Another service: neither the credentials nor the manners of the config's apply to it.
            return {key: value for key, value in kept.items() if key not in (*_WIRE, "headers", "query")}
        is_apart = "url" in kept and dispatcher.url is not None
        if not is_apart:
            kept = {key: value for key, value in kept.items() if not (key in _WIRE and getattr(dispatcher, key))}
        inherits = not is_apart or urlsplit(found.url).hostname == urlsplit(dispatcher.url or "").hostname
        overruled = {header.lower() for header in dispatcher.headers if inherits}
        kept["headers"] = {header: value for header, value in found.headers.items() if header.lower() not in overruled}
        if kept["headers"] and not own.headers:
            kept["sandbox_headers"] = {}  # These credentials were given to production alone.
        return kept

    def problems(self) -> Iterator[tuple[Location, str]]:
        """Where the team would send a test, or a credential, to an address of the config's that it must not reach."""
        team, shared = self._team, self._team.dispatcher.sandbox_url
        writes = {self._endpoint(url): name for name, url in self.urls.items() if team.tool(name).kind == "write"}
        hosts = {self._endpoint(url)[0] for url in self.urls.values()}
        for name, url in self.urls.items():
            here, own, sandbox = self._endpoint(url), team.tool(name), team.sandbox(name)
            if shared and sandbox and not team.production(name) and here in map(self._endpoint, (shared, sandbox.url)):
                yield ("dispatcher", "sandbox_url"), f"the config sends {name} here, so this is a production address"
            if (
                own.kind == "read"
                and team.dispatcher.headers
                and len(hosts) > 1
                and not (sandbox or team.dispatcher.url or own.url)
            ):
                why = "the config's tools are on several hosts, so give a 'url' here, or each tool its own 'headers'"
                yield ("dispatcher", "headers"), why
            stated = self._endpoint(own.url or url)
            if own.kind == "read" and stated != here and stated in writes and not sandbox:
                why = f"the config sends {writes[stated]} here, and {name} elsewhere. Delete this line"
                yield ("tools", name, "url"), why

    def overruled(self) -> list[str]:
        """The tools that go to the dispatcher although the config has another address for them."""
        return [
            name
            for name in self.urls
            if self._team.production(name) and not self._team.tool(name).url and not self._is_at_the_dispatcher(name)
        ]
