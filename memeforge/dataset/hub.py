"""Publish a version to the Hugging Face Hub: one commit, then a tag that never moves."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token
from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError, RepositoryNotFoundError
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

from memeforge.dataset.manifest import MANIFEST, Manifest
from memeforge.dataset.reader import Version
from memeforge.dataset.rights import write_published_form
from memeforge.errors import MemeforgeError
from memeforge.files import draft_of

_SHARD = re.compile(r"data/\w+-\d{5}-of-\d{5}\.parquet")
_NAME = r"\w([\w.-]*\w)?"
_REMEDIES = {
    401: "The token was refused. Run `hf auth login`, or set HF_TOKEN.",
    403: "The token may not write there. Check the owner's name and the token's rights.",
    412: "Someone else changed the repository meanwhile. Run the command again.",
    429: "The Hub's rate limit was reached. Run the command again in a few minutes.",
}


@dataclass(frozen=True)
class PublishResult:
    url: str
    tag: str
    commit: str
    private: bool
    already_published: bool
    rows: int
    withheld: dict[str, int]


def publish(version: Version, repo: str, tag: str, public: bool, may_share: bool, meta: Sequence[str]) -> PublishResult:
    """Safe to repeat after a failure at any step."""
    if not re.fullmatch(f"{_NAME}/{_NAME}", repo, re.ASCII) or re.search(r"\.\.|--|\.git$", repo):
        raise MemeforgeError(f"--repo {repo} must be OWNER/NAME, in letters, digits and single . _ - marks.")
    if not re.fullmatch(_NAME, tag, re.ASCII) or ".." in tag or tag == "main":
        raise MemeforgeError(f"{tag!r} cannot be a tag. Give one such as v2 with --tag.")
    if get_token() is None:
        raise MemeforgeError("No Hugging Face token was found. Run `hf auth login`, or set HF_TOKEN.")
    api = HfApi()
    try:
        _check_visibility(api, repo, public)
        with draft_of(version.folder) as draft:
            manifest = write_published_form(version, draft, may_share or not public, meta)
            api.create_repo(repo, repo_type="dataset", private=not public, exist_ok=True)
            _check_visibility(api, repo, public)  # someone may have made it meanwhile
            earlier = _tagged_commit(api, repo, tag, draft)
            commit = earlier or _commit_and_tag(api, repo, tag, draft, manifest)
    except HfHubHTTPError as error:
        status = error.response.status_code
        remedy = _REMEDIES.get(status, f"{error.server_message or 'No reason was given'}. It is safe to try again.")
        raise MemeforgeError(f"The Hub answered {status} for {repo}. {remedy}") from error
    except (
        httpx.TransportError,
        ConnectionError,
        RuntimeError,
    ) as error:  # uploads wrap theirs in RuntimeError
        raise MemeforgeError(f"Publishing to {repo} broke off ({error}). It is safe to try again.") from error
    rows = sum(split.rows for split in manifest.splits.values())
    url = f"{api.endpoint}/datasets/{repo}"
    return PublishResult(url, tag, commit, not public, earlier is not None, rows, manifest.withheld or {})


def _check_visibility(api: HfApi, repo: str, public: bool) -> None:
    try:
        private = api.dataset_info(repo).private
    except RepositoryNotFoundError:
        return
    if not private and not public:
        raise MemeforgeError(f"{repo} is public. Pass --public to publish there, or name another --repo.")
    if private and public:
        raise MemeforgeError(
            f"{repo} is private, and its history may hold rows that must not become public. "
            "Name a new --repo, or leave out --public."
        )


def _tagged_commit(api: HfApi, repo: str, tag: str, draft: Path) -> str | None:
    """The commit of an earlier publication of this very content."""
    tags = {ref.name: ref.target_commit for ref in api.list_repo_refs(repo, repo_type="dataset").tags}
    if tag not in tags:
        return None
    try:
        theirs = api.hf_hub_download(repo, MANIFEST, repo_type="dataset", revision=tag, cache_dir=draft / "theirs")
        if Path(theirs).read_bytes() == (draft / MANIFEST).read_bytes():
            return tags[tag]
    except EntryNotFoundError:
        pass
    raise MemeforgeError(f"{repo} already has a tag {tag} with other content, and tags never move. Give a new --tag.")


def _commit_and_tag(api: HfApi, repo: str, tag: str, draft: Path, manifest: Manifest) -> str:
    head = api.dataset_info(repo).sha
    files = [*manifest.checksums, "README.md", MANIFEST]
    present = api.list_repo_files(repo, repo_type="dataset", revision=head)
    if MANIFEST not in present and any(map(_SHARD.fullmatch, present)):
        raise MemeforgeError(f"{repo} holds a dataset that memeforge did not publish. Name another --repo.")
    stale = [CommitOperationDelete(name) for name in present if _SHARD.fullmatch(name) and name not in files]
    commit = api.create_commit(
        repo,
        [*(CommitOperationAdd(name, draft / name) for name in files), *stale],
        commit_message=f"Publish {tag}",
        repo_type="dataset",
        parent_commit=head,
    )
    api.create_tag(repo, tag=tag, revision=commit.oid, repo_type="dataset")
    return commit.oid
