"""Tiny conda packages."""

import hashlib
import io
import json
import tarfile


def tool(version):
    """The files of a conda package whose one program prints its version."""
    return {"bin/tool": f"#!/bin/sh\necho tool {version}\n",
            "etc/conda/activate.d/tool.sh": 'export HOOKED="yes$NEVER_SET"\n'}


def channel_files(packages, depends=None):
    """The files of a channel, in the folder `channel`, from {"NAME=VERSION[=BUILD]": {path: text}}."""
    index, files = {}, {}
    for spec, contents in packages.items():
        name, version, build = [*spec.split("="), "0"][:3]
        record = {"name": name, "version": version, "build": build, "build_number": int(build[-1]),
                  "depends": (depends or {}).get(spec, []), "noarch": "generic", "subdir": "noarch"}
        members = contents | {"info/index.json": json.dumps(record), "info/files": "\n".join(contents)}
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:bz2") as archive:
            for path, text in members.items():
                member = tarfile.TarInfo(path)
                member.size, member.mode = len(text.encode()), 0o755
                archive.addfile(member, io.BytesIO(text.encode()))
        files[f"channel/noarch/{name}-{version}-{build}.tar.bz2"] = packed.getvalue()
        index[f"{name}-{version}-{build}.tar.bz2"] = record | {
            "size": len(packed.getvalue()), "sha256": hashlib.sha256(packed.getvalue()).hexdigest()}
    return files | {"channel/noarch/repodata.json": json.dumps({"packages": index})}
