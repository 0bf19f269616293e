"""Checks the stand-in's traffic against GitHub's OpenAPI description, from the npm package `@octokit/openapi`."""

import json
import os
import re
import shutil
from functools import cache
from pathlib import Path

from jsonschema import Draft4Validator
from referencing import Registry
from referencing.jsonschema import DRAFT4

FILE = "@octokit/openapi/generated/api.github.com.json"


def npm_file(name):
    """None where its package is not installed under npm's prefix, or that of a folder on PATH."""
    prefixes = [
        os.environ.get("NPM_CONFIG_PREFIX", ""),
        *(Path(folder).parent for folder in os.get_exec_path()),
    ]
    if node := shutil.which("node"):
        prefixes.append(Path(node).resolve().parents[1])
    files = (Path(prefix, "lib/node_modules", name) for prefix in prefixes)
    return next(filter(Path.is_file, files), None)


@cache
def description():
    found = npm_file(FILE)
    return found and json.loads(found.read_bytes(), object_hook=_as_json_schema)


def _as_json_schema(node):
    """OpenAPI 3.0 has `nullable` where JSON Schema has a type."""
    return {"anyOf": [{"type": "null"}, node | {"nullable": None}]} if node.get("nullable") is True else node


def complaints(method, template, query, request, status, reply):
    """What the description has against one exchange. It leaves out most error replies, so those pass."""
    if not description():
        return []
    operation = description()["paths"].get(template, {}).get(method.lower())
    if operation is None:
        return [f"{method} {template} is not an operation"]
    known = {_followed(parameter)["name"] for parameter in operation.get("parameters", ())}
    found = [f"there is no parameter {name}" for name in query if name not in known]
    if request:
        found += _misfits(operation.get("requestBody", {}), request)
    if status < 400:
        described = operation["responses"].get(str(status))
        found += _misfits(_followed(described), reply) if described else [f"it never answers {status}"]
    return [f"{method} {template}: {complaint}" for complaint in found]


def _followed(node):
    if "$ref" not in node:
        return node
    _, _, kind, name = node["$ref"].split("/")
    return description()["components"][kind][name]


def _misfits(message, value):
    schema = message.get("content", {}).get("application/json", {}).get("schema")
    if schema is None or isinstance(value, bytes):
        return []
    absolute = json.loads(re.sub(r'"#/components/', '"github#/components/', json.dumps(schema)))
    errors = Draft4Validator(absolute, registry=_registry()).iter_errors(value)
    return [f"{error.json_path}: {_deepest(error).message[-200:]}" for error in errors]


def _deepest(error):
    return _deepest(error.context[-1]) if error.context else error


@cache
def _registry():
    return Registry().with_resource("github", DRAFT4.create_resource(description())).crawl()
