"""YAML that users write."""

from typing import Any

import yaml

from memeforge.errors import MemeforgeError


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        if repeated := [key for key in keys if keys.count(key) > 1]:  # YAML would silently keep the last
            raise yaml.MarkedYAMLError(problem=f"{repeated[0]} is given twice", problem_mark=node.start_mark)
        return super().construct_mapping(node, deep)


class _TextLoader(_Loader):
    yaml_implicit_resolvers = {}  # noqa: RUF012


def parse_yaml(text: str | bytes, origin: str, all_text: bool = False) -> Any:
    """With `all_text`, words such as `no` and `null` stay words."""
    try:
        return yaml.load(text, _TextLoader if all_text else _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise MemeforgeError(f"{origin}, line {line}: not valid YAML: {error.problem}.") from error
    except yaml.YAMLError as error:
        raise MemeforgeError(f"{origin} is not UTF-8 text. Save it as UTF-8.") from error
