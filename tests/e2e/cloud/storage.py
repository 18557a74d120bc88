"""Cloud Storage."""

import base64
import hashlib
import re
import time
from urllib.parse import quote

from .messages import Media, Refusal, page_of, timestamp
from .project import NAME


class Storage:
    def __init__(self, cloud):
        self.cloud = cloud
        # By bucket: its policy's bindings, and by name each object's resource and bytes.
        self.bindings, self.buckets = {}, {}
        self.generation = 0

    def create_bucket(self, name):
        self.buckets[name] = {}
        self.bindings[name] = [{"role": "roles/storage.legacyObjectOwner", "members": [f"projectEditor:{NAME}"]}]

    def put(self, bucket, name, content, metadata=None, is_composite=False):
        if re.search("[\r\n]", name) or len(name.encode()) > 1024 or name in ("", ".", ".."):
            raise Refusal(400, "The specified object name is not valid.")
        if sum(len(key) + len(value) for key, value in (metadata or {}).items()) > 8192:
            raise Refusal(400, "The total size of custom metadata exceeds the limit.")
        self.generation = max(self.generation + 1, time.time_ns() // 1000)
        resource = {"kind": "storage#object", "bucket": bucket, "name": name, "size": str(len(content)),
                    "generation": str(self.generation), "metageneration": "1", "timeCreated": timestamp(),
                    "updated": timestamp(), "contentType": "application/octet-stream"}
        resource["mediaLink"] = (f"http://127.0.0.1:{self.cloud.port}/download/storage/v1/b/{bucket}/o/"
                                 f"{quote(name, safe='')}?generation={self.generation}&alt=media")
        resource |= {"metadata": metadata} if metadata else {}
        if not is_composite:
            resource["md5Hash"] = base64.b64encode(hashlib.md5(content).digest()).decode()
        self.buckets[bucket][name] = resource, content
        return resource

    def _objects(self, request, key="bucket"):
        if request.given[key] not in self.buckets:
            raise Refusal(404, "The specified bucket does not exist.")
        if request.is_from_vm and not self.cloud.project.lets_vms("storage", self.bindings[request.given[key]]):
            raise Refusal(403, "The service account does not have storage.objects.get access.")
        return self.buckets[request.given[key]]

    def _check_conditions(self, request, found):
        for condition, key in [("ifGenerationMatch", "generation"), ("ifMetagenerationMatch", "metageneration")]:
            if request.given.get(condition) not in (None, found[0][key] if found else "0"):
                raise Refusal(412, "At least one of the pre-conditions you specified did not hold.")

    def _find(self, request, bucket="bucket", name="object"):
        found = self._objects(request, bucket).get(request.given[name])
        if not found or request.given.get("generation") not in (None, found[0]["generation"]):
            raise Refusal(404, f"No such object: {request.given[name]}")
        self._check_conditions(request, found)
        return found

    def objects_insert(self, request):
        assert request.given["uploadType"] == "multipart"
        self._check_conditions(request, self._objects(request).get(request.body["name"]))
        return self.put(request.given["bucket"], request.body["name"], request.media, request.body.get("metadata"))

    def objects_get(self, request):
        resource, content = self._find(request)
        if request.given.get("alt") != "media":
            return resource
        headers = {"X-Goog-Hash": f"md5={resource['md5Hash']}"} if "md5Hash" in resource else {}
        if not (found := re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("Range", ""))):
            return Media(content, 200, headers)
        start, end = int(found[1]), min(int(found[2] or len(content)), len(content) - 1)
        if start >= len(content):
            raise Refusal(416, "Request range not satisfiable")
        return Media(content[start:end + 1], 206, headers | {"Content-Range": f"bytes {start}-{end}/{len(content)}"})

    def objects_list(self, request):
        prefix, delimiter = request.given.get("prefix", ""), request.given.get("delimiter")
        entries = {}
        for name, (resource, _) in self._objects(request).items():
            if name.startswith(prefix):
                end = name.find(delimiter, len(prefix)) + 1 if delimiter else 0
                entries[name[:end] or name] = name[:end] or resource
        found, more = page_of(sorted(entries.items()), request, self.cloud.page_size)
        lists = {"items": [one for one in found if isinstance(one, dict)],
                 "prefixes": [one for one in found if isinstance(one, str)]}
        return {"kind": "storage#objects"} | {key: items for key, items in lists.items() if items} | more

    def objects_delete(self, request):
        del self._objects(request)[self._find(request)[0]["name"]]

    def objects_patch(self, request):
        resource, _ = self._find(request)
        resource |= {"metadata": resource.get("metadata", {}) | request.body["metadata"], "updated": timestamp(),
                     "metageneration": str(int(resource["metageneration"]) + 1)}
        return resource

    def objects_copy(self, request):
        resource, content = self._find(request, "sourceBucket", "sourceObject")
        if request.given.get("sourceGeneration") not in (None, resource["generation"]):
            raise Refusal(404, "No such object")
        return self.put(request.given["destinationBucket"], request.given["destinationObject"], content,
                        resource.get("metadata"))

    def objects_compose(self, request):
        objects, name = self._objects(request, "destinationBucket"), request.given["destinationObject"]
        self._check_conditions(request, objects.get(name))
        if any(part["name"] not in objects for part in request.body["sourceObjects"]):
            raise Refusal(404, "No such object")
        content = b"".join(objects[part["name"]][1] for part in request.body["sourceObjects"])
        return self.put(request.given["destinationBucket"], name, content, request.body["destination"].get("metadata"),
                        is_composite=True)

    def buckets_get(self, request):
        self._objects(request)
        return {"kind": "storage#bucket", "name": request.given["bucket"], "iamConfiguration": {
            "uniformBucketLevelAccess": {"enabled": True}, "publicAccessPrevention": "inherited"},
            "softDeletePolicy": {"retentionDurationSeconds": "604800"}}

    def buckets_getStorageLayout(self, request):
        return {"kind": "storage#storageLayout", "bucket": request.given["bucket"], "locationType": "region"}

    def buckets_getIamPolicy(self, request):
        self._objects(request)
        return {"bindings": self.bindings[request.given["bucket"]]}

    def buckets_testIamPermissions(self, request):
        self._objects(request)
        return {"permissions": sorted(set(request.repeated["permissions"]) - self.cloud.project.user_lacks)}
