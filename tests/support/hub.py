"""A stand-in for the Hugging Face Hub, enough for the real client to publish and load."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field

from tests.support.servers import Server

_ROUTE = re.compile(
    r"(?:/api)?(?:/datasets|/models)?/(?P<repo>[^/]+/[^/]+?)(?:\.git)?(?:/(?P<verb>[^/]+)(?:/(?P<rest>.*))?)?"
)
_LARGE = (".parquet", ".safetensors")


@dataclass
class Repo:
    private: bool
    commits: dict = field(default_factory=dict)
    tags: dict = field(default_factory=dict)
    head: str = ""
    gated_at: int | None = None  # how many commits it had then

    def commit(self, files):
        self.head = hashlib.sha1(f"{id(self)}/{len(self.commits)}".encode()).hexdigest()
        self.commits[self.head] = files

    def resolve(self, revision):
        return self.head if revision in ("", "main") else self.tags.get(revision, revision)

    @property
    def files(self):
        return self.commits[self.head]


class Hub(Server):
    def __init__(self):
        super().__init__()
        self.repos, self.large_files = {}, {}
        self.refuse = {}  # a status to answer once, by verb

    def environment(self, home):
        return {"HF_ENDPOINT": self.url, "HF_HOME": str(home), "HF_TOKEN": "hf_stand_in", "HF_HUB_DISABLE_XET": "1"}

    def create(self, name, private):
        self.repos[name] = Repo(private)
        self.repos[name].commit({".gitattributes": b"*.parquet filter=lfs"})

    def answer(self, request):
        if request.route == "/api/repos/create":
            return self._create(request, json.loads(request.body))
        if request.route == "/api/validate-yaml":
            return request.reply({})
        if request.route.startswith("/upload/"):
            self.large_files[hashlib.sha256(request.body).hexdigest()] = request.body
            return request.reply()
        route = _ROUTE.fullmatch(request.route)
        if not route or route["repo"] not in self.repos:
            return _absent(request, "RepoNotFound")
        verb, rest, repo = route["verb"] or "revision", route["rest"] or "", self.repos[route["repo"]]
        if verb in self.refuse:
            return request.reply({"error": "refused"}, self.refuse.pop(verb))
        if verb == "info":
            return self._large_file_batch(request)
        revision, _, request.file = rest.partition("/")
        request.repo_name, request.commit = route["repo"], repo.resolve(revision)
        if request.commit not in repo.commits:
            return _absent(request, "RevisionNotFound")
        return getattr(self, f"_{verb.replace('-', '_')}")(request, repo, repo.commits[request.commit])

    def _create(self, request, asked):
        name = f"{asked['organization']}/{asked['name']}"
        existed = name in self.repos
        if not existed:
            self.create(name, private=asked.get("visibility") == "private")
        request.reply({"url": f"{self.url}/datasets/{name}"}, 409 if existed else 200)

    def _large_file_batch(self, request):
        upload = {"upload": {"href": f"{self.url}/upload/file"}}
        request.reply({"objects": [{**wanted, "actions": upload} for wanted in json.loads(request.body)["objects"]]})

    def _revision(self, request, repo, files):
        siblings = [{"rfilename": name} for name in files]
        request.reply(
            {
                "id": request.repo_name,
                "sha": request.commit,
                "private": repo.private,
                "siblings": siblings,
                "gated": bool(repo.gated_at),
            }
        )

    def _settings(self, request, repo, files):
        repo.gated_at = len(repo.commits) if json.loads(request.body)["gated"] else None
        request.reply({})

    def _refs(self, request, repo, files):
        def listed(refs):
            return [{"name": name, "ref": name, "targetCommit": commit} for name, commit in refs.items()]

        request.reply({"branches": listed({"main": repo.head}), "tags": listed(repo.tags), "converts": []})

    def _tree(self, request, repo, files):
        prefix = f"{request.file}/" if request.file else ""
        entries = {}
        for name in (name for name in files if name.startswith(prefix)):
            child, slash, _ = name.removeprefix(prefix).partition("/")
            if slash:
                entries[child] = {"type": "directory", "path": prefix + child, "oid": "0" * 40}
            if not slash or request.query.get("recursive", "").lower() == "true":
                entries[name] = {"type": "file", "path": name, "size": len(files[name]), "oid": _oid(name, files[name])}
        return request.reply(list(entries.values())) if entries else _absent(request, "EntryNotFound")

    def _preupload(self, request, repo, files):
        names = [file["path"] for file in json.loads(request.body)["files"]]
        request.reply(
            {
                "files": [
                    {
                        "path": name,
                        "uploadMode": "lfs" if name.endswith(_LARGE) else "regular",
                        "shouldIgnore": False,
                        "oid": _oid(name, files[name]) if name in files else None,
                    }
                    for name in names
                ]
            }
        )

    def _commit(self, request, repo, files):
        files = dict(files)
        for line in map(json.loads, request.body.splitlines()):
            kind, value = line["key"], line["value"]
            if kind == "header" and value.get("parentCommit", repo.head) != repo.head:
                return request.reply({"error": "stale parent"}, 412)
            if kind == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif kind == "lfsFile":
                files[value["path"]] = self.large_files[value["oid"]]
            elif kind == "deletedFile":
                del files[value["path"]]
        repo.commit(files)
        url = f"{self.url}/datasets/{request.repo_name}/commit/{repo.head}"
        return request.reply({"commitOid": repo.head, "commitUrl": url})

    def _tag(self, request, repo, files):
        tag = json.loads(request.body)["tag"]
        existed = tag in repo.tags
        repo.tags.setdefault(tag, request.commit)
        request.reply({}, 409 if existed else 200)

    def _resolve(self, request, repo, files):
        if request.file not in files:
            return _absent(request, "EntryNotFound")
        data = files[request.file]
        return request.reply(data, headers={"X-Repo-Commit": request.commit, "ETag": f'"{_oid(request.file, data)}"'})


def _oid(name, data):
    large = name.endswith(_LARGE)
    return (hashlib.sha256(data) if large else hashlib.sha1(b"blob %d\0" % len(data) + data)).hexdigest()


def _absent(request, code):
    request.reply({"error": code}, 404, {"X-Error-Code": code})
