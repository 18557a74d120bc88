"""A project's APIs, roles and secrets."""

from .messages import Refusal, timestamp

NAME, NUMBER, REGION = "thesis", "123456789012", "us-east1"
VM_ACCOUNT = f"serviceAccount:{NUMBER}-compute@developer.gserviceaccount.com"
ROLES_FOR = {"storage": {"roles/storage.objectAdmin", "roles/editor"},
             "batch": {"roles/batch.agentReporter", "roles/editor"}, "secrets": {"roles/secretmanager.secretAccessor"}}


class Project:
    def __init__(self):
        self.disabled, self.user_lacks = set(), set()
        self.bindings = [{"role": "roles/editor", "members": [VM_ACCOUNT]}]
        # By id: the secret, its versions and its policy's bindings.
        self.secrets = {}

    def lets_vms(self, use, own_bindings=()):
        return any(one["role"] in ROLES_FOR[use] and VM_ACCOUNT in one["members"]
                   for one in [*self.bindings, *own_bindings])

    def projects_get(self, request):
        if request.given["projectId"] != NAME:
            raise Refusal(403, "The caller does not have permission")
        return {"projectId": NAME, "projectNumber": NUMBER, "lifecycleState": "ACTIVE"}

    def projects_testIamPermissions(self, request):
        return {"permissions": sorted(set(request.body["permissions"]) - self.user_lacks)}

    projects_serviceAccounts_testIamPermissions = projects_testIamPermissions

    def projects_getIamPolicy(self, request):
        return {"bindings": self.bindings}

    def services_batchGet(self, request):
        return {"services": [{"name": name, "state": "DISABLED" if name.split("/")[-1].split(".")[0] in self.disabled
                              else "ENABLED"} for name in request.repeated["names"]]}

    def _secret(self, name):
        if name.split("/")[3] not in self.secrets:
            raise Refusal(404, f"Secret [{name}] not found.")
        return self.secrets[name.split("/")[3]]

    def projects_secrets_create(self, request):
        if (name := request.given["secretId"]) in self.secrets:
            raise Refusal(409, "Secret already exists.")
        self.secrets[name] = request.body, [], []
        return {"name": f"projects/{NUMBER}/secrets/{name}", "createTime": timestamp()}

    def projects_secrets_addVersion(self, request):
        versions = self._secret(request.given["parent"])[1]
        versions.append(request.body["payload"])
        return {"name": f"{request.given['parent']}/versions/{len(versions)}", "state": "ENABLED"}

    def projects_secrets_setIamPolicy(self, request):
        self._secret(request.given["resource"])[2][:] = request.body["policy"]["bindings"]
        return request.body["policy"]

    def projects_secrets_versions_access(self, request):
        _, versions, bindings = self._secret(request.given["name"])
        if request.is_from_vm and not self.lets_vms("secrets", bindings):
            raise Refusal(403, "Permission 'secretmanager.versions.access' denied.")
        return {"name": request.given["name"], "payload": versions[-1]}

    def projects_secrets_delete(self, request):
        self._secret(request.given["name"])
        del self.secrets[request.given["name"].split("/")[3]]
        return {}
