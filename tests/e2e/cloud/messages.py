"""What the services' methods take and give."""

import datetime
import time
from dataclasses import dataclass, field


@dataclass
class Request:
    # As in the discovery document: storage.objects.get
    method: str
    # From the path and from the query.
    given: dict
    repeated: dict
    headers: dict
    body: dict
    media: bytes
    is_from_vm: bool


@dataclass
class Media:
    content: bytes
    status: int = 200
    headers: dict = field(default_factory=dict)


class Refusal(Exception):
    def __init__(self, status, message):
        super().__init__(message)
        self.status = status


def timestamp(seconds=None):
    moment = datetime.datetime.fromtimestamp(seconds or time.time(), datetime.timezone.utc)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def page_of(items, request, size):
    """Returns the items of this page, and the field that names the next. Each item is a pair of a key and a value."""
    size = min(size, int(request.given.get("maxResults") or request.given.get("pageSize") or size))
    rest = [item for item in items if item[0] > bytes.fromhex(request.given.get("pageToken", "")).decode()]
    more = {"nextPageToken": rest[size - 1][0].encode().hex()} if len(rest) > size else {}
    return [value for _, value in rest[:size]], more
