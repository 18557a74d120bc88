"""Batch. It has the limits and the exit codes that Google documents, and really runs each task's script."""

import itertools
import json
import re
import threading
import uuid

from . import project
from .messages import Refusal, page_of, timestamp
from .vm import Vm

MOST_VMS_OF_A_JOB = 4
ENDED = ("SUCCEEDED", "FAILED", "CANCELLED")
OBSTACLES = {
    "stock-out": "VM in Managed Instance Group meets error: Batch Error: code - CODE_GCE_ZONE_RESOURCE_POOL_EXHAUSTED, "
                 "description - The zone does not have enough resources available to fulfill the request.",
    "cloud-quota": "Quota checking process decides to delay scheduling for the job due to inadequate quotas "
                   "[Quota: NVIDIA_T4_GPUS, limit: 0, usage: 0, wanted: 1.].",
    "silence": "no VM has agent reporting correctly within the time window 1080 seconds."}


def check_limits(name, body):
    (group,) = body["taskGroups"]
    spec, policy = group["taskSpec"], body["allocationPolicy"]["instances"][0]["policy"]
    labels = [part for pair in body.get("labels", {}).items() for part in pair]
    rules = {"job_id": re.fullmatch("[a-z]([a-z0-9-]{0,61}[a-z0-9])?", name),
             "job size": len(json.dumps(body)) <= 1_000_000,
             "labels": all(re.fullmatch("[a-z0-9_-]{0,63}", part) for part in labels),
             "task_count": 1 <= int(group["taskCount"]) <= 100_000,
             "parallelism": group.get("schedulingPolicy") != "IN_ORDER" or group.get("parallelism") == "1",
             "max_retry_count": spec.get("maxRetryCount", 0) <= 10,
             "lifecycle_policies": len(spec.get("lifecyclePolicies", [])) <= 1,
             "max_run_duration": 0 < int(spec["maxRunDuration"][:-1]) <= 14 * 86400,
             "machine_type": policy["machineType"].startswith("n1-") or "accelerators" not in policy}
    for field, holds in rules.items():
        if not holds:
            raise Refusal(400, f"{field} field is invalid.")


class Job:
    def __init__(self, batch, name, request):
        self.batch, self.request_id = batch, request.given.get("requestId")
        self.status = {"state": "QUEUED", "statusEvents": []}
        self.resource = request.body | {"name": name, "uid": str(uuid.uuid4()), "status": self.status,
                                        "createTime": timestamp(), "updateTime": timestamp()}
        (self.group,) = request.body["taskGroups"]
        self.spec = self.group["taskSpec"]
        # A job that has had no VM has no tasks either.
        self.tasks, self.waiting, self.vms = [], [], []

    def note(self, text, state=None):
        self.status["statusEvents"].append({"description": text, "eventTime": timestamp(),
                                            "type": "STATUS_CHANGED" if state else "OPERATIONAL_INFO"})
        self.status["state"] = state or self.status["state"]
        self.resource["updateTime"] = timestamp()

    def move_to(self, state, cause=""):
        self.note(f"Job state is set from {self.status['state']} to {state} for job {self.resource['name']}. {cause}",
                  state)

    def start(self):
        if not self.batch.cloud.project.lets_vms("batch"):
            return self.move_to("FAILED", OBSTACLES["silence"])
        self.move_to("RUNNING")
        self.tasks = [{"state": "PENDING", "statusEvents": []} for _ in range(int(self.group["taskCount"]))]
        self.waiting = [(index, 0) for index in range(len(self.tasks))]
        self.slots = min(int(self.group.get("parallelism", len(self.tasks))), MOST_VMS_OF_A_JOB)
        for _ in range(self.slots):
            threading.Thread(target=self._work, daemon=True).start()

    def _work(self):
        """As Batch does, it gives a VM the next task when one has ended."""
        vm, lock = None, self.batch.cloud.lock
        with lock:
            while self.waiting and self.status["state"] == "RUNNING":
                index, attempt = self.waiting.pop(0)
                if not vm:
                    self.vms.append(vm := Vm(self.batch.cloud, next(self.batch.numbers)))
                self._start_attempt(vm, index, attempt)
                lock.release()
                code = vm.wait(int(self.spec["maxRunDuration"][:-1]))
                lock.acquire()
                self._end_attempt(index, attempt, code)
                if vm.end_code:
                    vm = self._delete(vm)
            if vm:
                self._delete(vm)
            self.slots -= 1
            if not self.slots:
                is_good = all(task["state"] == "SUCCEEDED" for task in self.tasks)
                is_cancelled = self.status["state"] != "RUNNING"
                self.move_to("CANCELLED" if is_cancelled else "SUCCEEDED" if is_good else "FAILED")

    def _delete(self, vm):
        vm.delete()
        self.vms.remove(vm)

    def _start_attempt(self, vm, index, attempt):
        self.tasks[index]["state"] = "RUNNING"
        (script,) = (one["script"]["text"] for one in self.spec["runnables"] if "script" in one)
        variables = {"BATCH_TASK_INDEX": index, "BATCH_TASK_COUNT": len(self.tasks),
                     "BATCH_TASK_RETRY_ATTEMPT": attempt}
        vm.start(script, self.spec["environment"]["variables"] | {key: str(one) for key, one in variables.items()},
                 has_docker=any("container" in one for one in self.spec["runnables"]))

    def _end_attempt(self, index, attempt, code):
        task = self.tasks[index]
        retried = [one["actionCondition"]["exitCodes"] for one in self.spec.get("lifecyclePolicies", [])]
        goes_on = code != 0 and attempt < self.spec.get("maxRetryCount", 0) and all(code in one for one in retried)
        task["state"] = "PENDING" if goes_on else "FAILED" if code else "SUCCEEDED"
        self.waiting[:0] = [(index, attempt + 1)] * goes_on
        # So after a retry that goes well, the last event still has the failure.
        if code:
            task["statusEvents"].append({"eventTime": timestamp(), "taskState": task["state"],
                                         "taskExecution": {"exitCode": code}})

    def cancel(self):
        self.move_to("CANCELLATION_IN_PROGRESS" if self.status["state"] == "RUNNING" else "CANCELLED")
        for vm in self.vms:
            vm.end(50000)


class Batch:
    def __init__(self, cloud):
        self.cloud, self.jobs, self.numbers = cloud, {}, itertools.count()
        # While this is set, new jobs get no VM. If it is one of OBSTACLES, they say so.
        self.obstacle = None

    def vms(self):
        with self.cloud.lock:
            return [vm for job in self.jobs.values() for vm in job.vms]

    def is_idle(self):
        with self.cloud.lock:
            return all(job.status["state"] in ENDED for job in self.jobs.values()) and not self.vms()

    def end_obstacle(self, gives_up=False):
        with self.cloud.lock:
            self.obstacle = None
            for job in self.jobs.values():
                if job.status["state"] == "QUEUED":
                    job.move_to("FAILED") if gives_up else job.start()

    def _job(self, name):
        if (name := "/".join(name.split("/")[:6])) not in self.jobs:
            raise Refusal(404, f"Resource '{name}' was not found")
        return self.jobs[name]

    def projects_locations_get(self, request):
        if not request.given["name"].endswith("/" + project.REGION):
            raise Refusal(404, "Location is not found.")
        return {"name": request.given["name"], "locationId": project.REGION}

    def projects_locations_jobs_create(self, request):
        name = f"{request.given['parent']}/jobs/{request.given['jobId']}"
        uuid.UUID(request.given["requestId"])
        if "batch.jobs.create" in self.cloud.project.user_lacks:
            raise Refusal(403, f"Permission 'batch.jobs.create' denied on '{name}'")
        check_limits(request.given["jobId"], request.body)
        if name not in self.jobs:
            job = self.jobs[name] = Job(self, name, request)
            if self.obstacle in OBSTACLES:
                job.note(OBSTACLES[self.obstacle])
            if not self.obstacle:
                job.start()
        if self.jobs[name].request_id != request.given["requestId"]:
            raise Refusal(409, f"Resource '{name}' already exists")
        return self.jobs[name].resource

    def projects_locations_jobs_get(self, request):
        return self._job(request.given["name"]).resource

    def projects_locations_jobs_list(self, request):
        jobs, more = page_of([(name, self.jobs[name].resource) for name in sorted(self.jobs)], request,
                             self.cloud.page_size)
        return {"jobs": jobs} | more

    def projects_locations_jobs_cancel(self, request):
        if (job := self._job(request.given["name"])).status["state"] in ENDED:
            raise Refusal(400, "The job cannot be cancelled, since it has finished.")
        job.cancel()
        return {"name": f"{request.given['name'].split('/jobs/')[0]}/operations/{uuid.uuid4()}", "done": False}

    def projects_locations_jobs_taskGroups_tasks_list(self, request):
        names = (f"{request.given['parent']}/tasks/{index}" for index in itertools.count())
        tasks = [(name, {"name": name, "status": task})
                 for name, task in zip(names, self._job(request.given["parent"]).tasks)]
        tasks, more = page_of(sorted(tasks, key=lambda pair: pair[0]), request, self.cloud.page_size)
        return ({"tasks": tasks} if tasks else {}) | more
