"""The HTTP side of the stand-in: tokens, the metadata server, the checks, and the faults that a test asks for."""

import contextlib
import json
import re
import secrets
import socket
import threading
import time
import traceback
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

from .batch import Batch
from .discovery import SERVICES, Mismatch, require
from .messages import Media, Refusal, Request
from .project import Project
from .storage import Storage


class Cut(Exception):
    """The connection ends here."""


def split_upload(kind, body):
    """The resource and the bytes of a multipart upload."""
    boundary = re.fullmatch(r"multipart/related; boundary=(\w+)", kind)[1].encode()
    before, resource, media, after = (b"\r\n" + body).split(b"\r\n--" + boundary)
    require((before, after) == (b"", b"--\r\n") and b"application/json" in resource, "the upload is not well formed")
    return resource.split(b"\r\n\r\n", 1)[1], media.split(b"\r\n\r\n", 1)[1]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def log_message(self, *_):
        pass

    def serve(self):
        cloud, size = self.server, int(self.headers.get("Content-Length", 0))
        try:
            if len(body := self.rfile.read(size)) < size:
                raise Cut
            reply = self.answer(cloud, urlsplit(self.path), body)
        except Refusal as refusal:
            reply = Media(json.dumps({"error": {"code": refusal.status, "message": str(refusal)}}).encode(),
                          refusal.status)
        except Cut:
            self.close_connection = True
            return
        except Exception:
            cloud.mismatches.append(f"{self.command} {self.path}\n{traceback.format_exc()}")
            reply = Media(b"{}", 400)
        self.send_response(reply.status)
        for name, value in ({"Content-Type": "application/json", "Content-Length": len(reply.content)}
                            | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.content)
        self.close_connection |= "Content-Length" in reply.headers

    do_GET = do_POST = do_PATCH = do_DELETE = serve

    def answer_as_metadata_server(self, cloud, path):
        address = self.connection.getsockname()[0]
        vm = next((vm for vm in cloud.batch.vms() if vm.address == address), None)
        if not vm or self.headers.get("Metadata-Flavor") != "Google":
            raise Refusal(404, "This is no VM.")
        if path.endswith("/instance/preempted"):
            return Media(b"TRUE" if vm.is_preempted else b"FALSE")
        require(path.endswith("/instance/service-accounts/default/token"), path)
        return Media(json.dumps({"access_token": cloud.new_token(is_for_vm=True), "expires_in": 3599}).encode())

    def answer(self, cloud, url, body):
        if url.path.startswith("/computeMetadata/"):
            return self.answer_as_metadata_server(cloud, url.path)
        if url.path == "/token":
            return Media(json.dumps({"access_token": cloud.new_token(), "expires_in": 3599}).encode())
        service = next((name for name in SERVICES if url.path.startswith(f"/{name}/")), "storage")
        api, query = cloud.discovery[service], parse_qs(url.query, keep_blank_values=True)
        method, given = api.route(self.command, url.path.removeprefix(f"/{service}" * (service != "storage")))
        api.check_query(method, query, given)
        body, media = split_upload(self.headers["Content-Type"], body) if "uploadType" in query else (body, b"")
        if body:
            api.check(json.loads(body), method["request"], method["id"], is_request=True)
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if token not in cloud.tokens:
            raise Refusal(401, "Request had invalid authentication credentials.")
        if service in cloud.project.disabled:
            raise Refusal(403, f"The {service} API has not been used in this project before or it is disabled.")
        request = Request(method["id"], given | {name: values[0] for name, values in query.items()}, query,
                          self.headers, json.loads(body or "{}"), media, cloud.tokens[token])
        return cloud.call(api, method, request)


class Cloud:
    def __init__(self, network, discovery, folder):
        self.network, self.discovery, self.folder = network, discovery, folder
        self.lock = threading.RLock()
        self.project, self.storage, self.batch = Project(), Storage(self), Batch(self)
        self.page_size, self.registry = 1000, "localhost"
        # Whether each is a VM's.
        self.tokens = {}
        # Gets each request. It may return a status, "cut before", "cut after" or "cut midway".
        self.fault = lambda request: None
        self.requests, self.mismatches = [], []
        self.listeners = []
        self.port = self.serve(network.listen())

    def serve(self, listener):
        def handle(connection):
            with connection, contextlib.suppress(OSError):
                Handler(connection, None, self)

        def accept():
            with contextlib.suppress(OSError):
                while True:
                    threading.Thread(target=handle, args=(listener.accept()[0],), daemon=True).start()

        self.listeners.append(listener)
        threading.Thread(target=accept, daemon=True).start()
        return listener.getsockname()[1]

    def variables(self, address="127.0.0.1", port=None):
        """What points gcloud, jsub and a VM here."""
        host = f"{address}:{port or self.port}"
        endpoints = {f"CLOUDSDK_API_ENDPOINT_OVERRIDES_{name.upper()}": f"http://{host}/{name}/" for name in SERVICES}
        endpoints["CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE"] += "v1/"
        return endpoints | {f"GCE_METADATA_{name}": host for name in ("HOST", "ROOT", "IP")}

    def new_token(self, is_for_vm=False):
        self.tokens[token := "ya29." + secrets.token_hex(16)] = is_for_vm
        return token

    def call(self, api, method, request):
        with self.lock:
            self.requests.append(request)
        if isinstance(fault := self.fault(request), int):
            raise Refusal(fault, "Quota exceeded for requests per minute." if fault == 429 else "Backend Error")
        if fault == "cut before":
            raise Cut
        service, _, name = request.method.partition(".")
        owner = {"storage": self.storage, "batch": self.batch}.get(service, self.project)
        if not hasattr(owner, name.replace(".", "_")):
            raise Mismatch(f"the stand-in lacks {request.method}")
        with self.lock:
            reply = getattr(owner, name.replace(".", "_"))(request)
            if isinstance(reply, dict):
                api.check(reply, method["response"], method["id"], is_request=False)
                wanted = re.findall(r"\w+", request.given.get("fields", "")) or reply
                reply = Media(json.dumps({key: value for key, value in reply.items() if key in wanted}).encode())
        reply = reply or Media(b"", 204)
        if fault == "cut after":
            raise Cut
        if fault == "cut midway":
            reply.headers["Content-Length"] = len(reply.content)
            reply.content = reply.content[:len(reply.content) // 2]
        return reply

    def objects(self, bucket):
        with self.lock:
            return {name: content for name, (_, content) in self.storage.buckets[bucket].items()}

    def close(self):
        with self.lock:
            for job in self.batch.jobs.values():
                if job.status["state"] == "RUNNING":
                    job.cancel()
        while self.batch.vms():
            time.sleep(0.02)
        for listener in self.listeners:
            listener.shutdown(socket.SHUT_RDWR)
            listener.close()
