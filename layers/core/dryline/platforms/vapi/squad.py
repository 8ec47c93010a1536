"""Gathering every assistant that a call could reach into one squad, with overrides applied."""

from dryline.errors import BadInput
from dryline.formats.messages import objects_in
from dryline.model.base import JsonObject
from dryline.model.values import object_at, text_at
from dryline.platforms.findings import MOST_MEMBERS, only
from dryline.platforms.vapi.api import Stored

APPENDED = "tools:append"
_TOOL_LISTS = ("tools", "functions")


def overridden(base: JsonObject, overrides: JsonObject) -> JsonObject:
    merged = dict(base)
    for key, value in overrides.items():
        if key == APPENDED:
            merged[key] = objects_in(base.get(key), key) + objects_in(value, key)
        elif isinstance(value, dict):
            merged[key] = overridden(object_at(base, key), value)
        elif value is not None:
            merged[key] = value
    return merged


class Squad:
    """Every assistant that a call could reach. A lone one is a squad of one. The first member answers."""

    def __init__(self, stored: Stored, choice: JsonObject) -> None:
        """Gather the members of the assistant or squad that `choice` names, as a call does."""
        self.members: dict[str, JsonObject] = {}
        self._stored = stored
        self._name_of_id: dict[str, str] = {}
        if choice.get("squadId") or choice.get("squad"):
            squad = object_at(choice, "squad") or stored.get("squad", choice["squadId"])
            self._for_all = overridden(object_at(squad, "membersOverrides"), object_at(choice, "squadOverrides"))
            members = objects_in(squad.get("members"), "members")
            if loose := next((key for key in _TOOL_LISTS if squad.get(key) or choice.get(key)), None):
                raise BadInput(f"the squad's '{loose}' belong to no member: move them into one, or into 'tool_files'")
        else:
            self._for_all, members = {}, [choice]
        if not members:
            raise BadInput("the squad has no members")
        for member in members:
            self.join(member)

    def name_of(self, destination: JsonObject) -> str | None:
        """The member that a handoff leads to, if it is one already."""
        name = self._name_of_id.get(text_at(destination, "assistantId") or "") or text_at(destination, "assistantName")
        return name if name in self.members else None

    def join(self, member: JsonObject) -> str:
        assistant, stored_id = object_at(member, "assistant"), text_at(member, "assistantId")
        if not assistant and stored_id is None:
            raise BadInput("expected an 'assistant', 'assistantId', 'squad' or 'squadId'")
        assistant = assistant or self._stored.get("assistant", stored_id, text_at(member, "assistantVersion"))
        assistant = only(member, _TOOL_LISTS) | assistant  # Some exports put these beside the assistant.
        name = text_at(assistant, "name") or f"assistant-{len(self.members) + 1}"
        if name in self.members:
            raise BadInput(f"two assistants are named {name}, and a handoff could not tell them apart")
        if len(self.members) == MOST_MEMBERS:
            raise BadInput(f"handoffs lead to more than {MOST_MEMBERS} assistants")
        assistant = overridden(overridden(assistant, object_at(member, "assistantOverrides")), self._for_all)
        if destinations := member.get("assistantDestinations"):
            assistant = overridden(assistant, {APPENDED: [{"type": "handoff", "destinations": destinations}]})
        self.members[name] = assistant
        if known_id := stored_id or text_at(assistant, "id"):
            self._name_of_id[known_id] = name
        return name
