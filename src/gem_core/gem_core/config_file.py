"""YAML files as validated, frozen models, with errors that name the line and the cause."""

import re
from pathlib import Path
from typing import Any, TypeVar, cast

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from gem_core.errors import ConfigError

MAX_BYTES, MAX_DEPTH, MAX_VALUES = 100_000, 16, 10_000


class Section(BaseModel):
    """A part of a configuration file. Unknown keys and non-finite numbers are errors."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    @field_validator("*", mode="before")
    @classmethod
    def _no_yes_for_one(cls, value: object, info: ValidationInfo) -> object:
        items = value if isinstance(value, list) else [value]
        if cls.model_fields[str(info.field_name)].annotation is not bool and any(
            type(item) is bool for item in items
        ):
            raise ValueError("a number or a name is needed here, not yes or no")
        return value


S = TypeVar("S", bound=BaseModel)


class _Loader(yaml.SafeLoader):
    """Refuses a key given twice, of which PyYAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(None, None, f"key {key.value!r} is given twice", key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)

    def construct_whole(self, node: yaml.ScalarNode) -> int | str:
        """Digits after a zero stay text. PyYAML would read them as octal, and lose a serial number."""
        return str(node.value) if re.match(r"[-+]?0\d", node.value) else self.construct_yaml_int(node)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_whole)


def _check_size(content: bytes) -> None:
    """Refuse YAML that is nested too deep, or whose aliases stand for too much."""
    opened: list[tuple[str | None, int]] = []
    sizes, count = {}, 0
    for event in yaml.parse(content, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = count - before
        count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(opened) > MAX_DEPTH or count > MAX_VALUES:
            problem = f"nested over {MAX_DEPTH} deep, or more than {MAX_VALUES} values"
            raise yaml.MarkedYAMLError(None, None, problem, cast(yaml.Mark, event.start_mark))


def build(model: type[S], **values: object) -> S:
    """A `model` from settings that a user gave on a command line."""
    try:
        return model(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        where = f"{problem['loc'][0]} {problem['input']!r}: " if problem["loc"] else ""
        raise ConfigError(where + problem["msg"].removeprefix("Value error, ")) from error


def load(model: type[S], path: Path, kind: str) -> S:
    """Read `path` as a `model`. `kind` names the file in errors."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ConfigError(f"{kind} {path}: larger than {MAX_BYTES} bytes")
        _check_size(content := path.read_bytes())
        return model.model_validate(yaml.load(content, _Loader), context={"folder": path.parent})
    except OSError as error:
        raise ConfigError(f"{kind} {path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ConfigError(f"{kind} {path}, line {line}: {error.problem}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise ConfigError(f"{kind} {path}: not YAML text ({str(error).splitlines()[0]})") from error
    except ValidationError as error:
        # A misspelt key also shows up as a missing one; the misspelling is the cause.
        problem = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
        cause = "unknown key" if problem["type"] == "extra_forbidden" else problem["msg"]
        key = ".".join(map(str, problem["loc"])) or "top level"
        line = _line_of(yaml.compose(content, _Loader), problem["loc"])
        raise ConfigError(
            f"{kind} {path}, line {line}: {key}: {cause.removeprefix('Value error, ')}"
        ) from error


def _line_of(node: yaml.Node | None, location: tuple[int | str, ...]) -> int:
    """The line of the deepest key of `location` that the file has."""
    line = 0
    for step in location:
        if isinstance(node, yaml.MappingNode):
            key, node = next((pair for pair in node.value if pair[0].value == step), (None, None))
            line = key.start_mark.line if key else line
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
            node = node.value[step]
            line = node.start_mark.line if node else line
    return line + 1
