"""Every place in a vendor's schema that can hold text, as the smallest document that has a mark there."""

from collections import Counter, deque
from dataclasses import dataclass

MARK = "marked"
PRODUCTION = f"https://{MARK}.example.com"
UNHEARD_OF = "neverHeardOf"
_CONTEXT = 3  # A schema is visited again wherever the last three steps to it differ.


@dataclass(frozen=True)
class Planting:
    path: tuple[str, ...]
    schema: str
    """The name of the object that has the field."""
    document: dict

    @property
    def field(self):
        return self.path[-1]

    def __str__(self):
        return f"{'.'.join(self.path)} ({self.schema})"


class Walk:
    def __init__(self, schemas):
        self._schemas = schemas

    def choices(self, node, name=""):
        """What a schema may be, with references followed and unions opened."""
        if "$ref" in node:
            name = node["$ref"].rpartition("/")[2]
            yield from self.choices(self._schemas[name], name)
        elif (union := node.get("anyOf") or node.get("oneOf") or node.get("allOf")) and "properties" not in node:
            for each in filter(None, union):  # The SDK lets each enum be anything else too.
                for found, choice in self.choices(each, name):
                    # Vapi's file puts some lists' items beside their `type`.
                    is_item = node.get("type") == "array" and choice.get("type") != "array"
                    yield found, {"type": "array", "items": each} if is_item else choice
        elif node.get("type") != "null":
            yield name, node

    def _contents(self, node, wrap=lambda value: value):
        """The objects and scalars that a field may hold, each with what puts it in its lists and maps."""
        for name, choice in self.choices(node):
            if choice.get("type") == "array":
                yield from self._contents(choice.get("items", {}), lambda value: wrap([value]))
            elif isinstance(choice.get("additionalProperties"), dict) and "properties" not in choice:
                yield from self._contents(choice["additionalProperties"], lambda value: wrap({"en": value}))
            else:
                yield name, choice, wrap

    def smallest(self, node):
        """A value with only what is required, and what tells it from the others of its union."""
        choices = [choice for _, choice in self.choices(node)]
        choice = min(choices, key=lambda each: len(each.get("required", ())), default={})
        if "const" in choice or (choice.get("enum") and choice.get("type") != "array"):
            return choice["const"] if "const" in choice else choice["enum"][0]
        if "properties" in choice:
            wanted = {*choice.get("required", ()), "type", "system_tool_type"}
            return {key: self.smallest(each) for key, each in choice["properties"].items() if key in wanted}
        return {"array": [], "object": {}, "boolean": True, "integer": 5, "number": 5}.get(
            str(choice.get("type")), "plain"
        )

    def fields(self, root):
        """Each `Schema.field` that can be reached."""
        found, waiting = set(), [{"$ref": root}]
        while waiting:
            for name, choice, _ in self._contents(waiting.pop()):
                for key, each in choice.get("properties", {}).items():
                    if f"{name}.{key}" not in found:
                        found.add(f"{name}.{key}")
                        waiting.append(each)
        return found

    def plantings(self, root, needs, is_refused, most_visits):
        """`needs(schema, field)` gives what a config needs beside that field, though the file calls it optional.

        An object that is refused when it holds no mark is given once, and nothing inside it.
        Some schemas hold themselves, so none is visited more than `most_visits` times.
        """
        seen, visits, waiting = set(), Counter(), deque([((), root, self._schemas[root], lambda value: value)])
        while waiting:
            path, name, node, place = waiting.popleft()
            if visits[name] == most_visits:
                continue
            least = self.smallest(node)
            base = least | needs(name, None)
            if is_refused(place(base)):
                yield Planting(path, name, place(base))
                continue
            visits[name] += 1
            yield Planting((*path, UNHEARD_OF), name, place(base | {UNHEARD_OF: MARK}))
            for key, field in node["properties"].items():
                base = least | needs(name, key)
                for inner, choice, wrap in self._contents(field):

                    def put(value, place=place, base=base, key=key, wrap=wrap):
                        return place(base | {key: wrap(value)})

                    here = (*path, key)
                    if choice.get("properties"):
                        visit = here[-_CONTEXT:], inner, tuple(choice["properties"])
                        if visit not in seen:
                            seen.add(visit)
                            waiting.append((here, inner, choice, put))
                    elif choice.keys() & {"enum", "const"} or choice.get("type") in ("boolean", "integer", "number"):
                        continue
                    elif choice.get("type") == "object":
                        yield Planting(here, name, put({UNHEARD_OF: MARK}))
                    else:
                        yield Planting(here, name, put(PRODUCTION if key.lower().endswith("url") else MARK))
