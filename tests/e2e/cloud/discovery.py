"""Google's own descriptions of its APIs."""

import base64
import json
import re
from urllib.parse import unquote

SERVICES = ["storage", "batch", "secretmanager", "cloudresourcemanager", "serviceusage", "iam"]
TYPES = {"string": str, "boolean": bool, "integer": int, "number": (int, float), "array": list, "object": dict}
TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z"
FORMATS = {"int64": r"-?\d+", "uint64": r"\d+", "int32": r"-?\d+", "uint32": r"\d+", "google-duration": r"\d+(\.\d+)?s",
           "google-datetime": TIME, "date-time": TIME}


class Mismatch(Exception):
    """A request or a reply is not as the document describes it."""


def require(condition, fault):
    if not condition:
        raise Mismatch(fault)


def methods_in(resource):
    yield from resource.get("methods", {}).values()
    for inner in resource.get("resources", {}).values():
        yield from methods_in(inner)


class Api:
    def __init__(self, document):
        self.document = document
        self.routes = []
        for method in methods_in(document):
            paths = ["/" + document["servicePath"] + method["path"]]
            paths += ["/download" + paths[0]] * method.get("supportsMediaDownload", False)
            if "mediaUpload" in method:
                paths.append(method["mediaUpload"]["protocols"]["simple"]["path"])
            self.routes += [(re.compile(self._pattern(path)), method) for path in paths]

    @staticmethod
    def _pattern(path):
        return re.sub(r"\{(\+?)(\w+)\}", lambda found: f"(?P<{found[2]}>{'[^:]+' if found[1] else '[^/:]+'})", path)

    def route(self, verb, path):
        """Returns the method, and the parameters in the path."""
        for pattern, method in self.routes:
            if method["httpMethod"] == verb and (found := pattern.fullmatch(path)):
                given = {name: unquote(value) for name, value in found.groupdict().items()}
                if all(re.search(method["parameters"][name].get("pattern", ""), given[name]) for name in given):
                    return method, given
        raise Mismatch(f"there is no method for {verb} {path}")

    def check_query(self, method, query, in_path):
        known = self.document["parameters"] | method["parameters"]
        for name, values in query.items():
            require(name in known and known[name]["location"] == "query", f"{method['id']} has no parameter {name}")
            require(len(values) == 1 or known[name].get("repeated"), f"{name} is repeated")
            for value in values:
                is_media = (name, value) == ("alt", "media") and method.get("supportsMediaDownload")
                require(is_media or value in known[name].get("enum", [value]), f"{name}={value}")
                require(re.fullmatch(FORMATS.get(known[name].get("format"), "(?s).*"), value), f"{name}={value}")
        missing = {name for name, one in known.items() if one.get("required")} - query.keys() - in_path.keys()
        require(not missing, f"{method['id']} lacks {missing}")

    def check(self, value, schema, place, is_request):
        require(not (is_request and schema.get("readOnly")), f"{place} is only for replies")
        require(not (is_request and schema.get("deprecated")), f"{place} is deprecated")
        schema = self.document["schemas"][schema["$ref"]] if "$ref" in schema else schema
        require(isinstance(value, TYPES.get(schema["type"], object)), f"{place} must be {schema['type']}: {value!r}")
        require(value in schema.get("enum", [value]), f"{place} cannot be {value!r}")
        if isinstance(value, str):
            require(re.fullmatch(FORMATS.get(schema.get("format"), "(?s).*"), value), f"{place} cannot be {value!r}")
            if schema.get("format") == "byte":
                base64.b64decode(value, validate=True)
        for item in value if schema["type"] == "array" else []:
            self.check(item, schema["items"], place + "[]", is_request)
        for key, item in value.items() if schema["type"] == "object" else []:
            inner = schema.get("properties", {}).get(key, schema.get("additionalProperties"))
            require(inner, f"{place} has no field {key}")
            self.check(item, inner, f"{place}.{key}", is_request)


class Discovery(dict):
    """By the service's name."""

    PACKAGES = ["python=3.12", "google-api-python-client"]

    def __init__(self, environment):
        (folder,) = {path.resolve() for path in environment.glob("lib/*/site-packages/googleapiclient/*/documents")}
        super().__init__({name: Api(json.loads((folder / f"{name}.v1.json").read_text())) for name in SERVICES})
