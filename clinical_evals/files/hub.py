"""Downloading one commit of a Hugging Face data set."""

import logging
from functools import partial
from pathlib import Path

from clinical_evals.problems import InputError

logger = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 5


def download(repository: str, revision: str | None, files: list[str]) -> Path:
    """Download the files into the Hub's cache, and give their folder, named for the commit."""
    from huggingface_hub import HfApi, snapshot_download
    from huggingface_hub.errors import RevisionNotFoundError

    snapshot = partial(snapshot_download, repo_type="dataset", allow_patterns=files)
    try:
        # Ask first: offline, a download retries for minutes and then silently uses its cache.
        HfApi().dataset_info(repository, revision=revision, timeout=_TIMEOUT_SECONDS)
        return Path(snapshot(repository, revision=revision))
    except RevisionNotFoundError:
        raise InputError(
            f"{repository} has no revision {revision}. Check -T revision=, or leave it out."
        ) from None
    except Exception as error:  # what the Hub client raises depends on its HTTP library
        response = getattr(error, "response", getattr(error.__cause__, "response", None))
        status = getattr(response, "status_code", None)
        cause = f"HTTP {status}" if status else type(error).__name__
    problem = f"Could not get {repository} from the Hugging Face Hub ({cause})."
    if status in (401, 403):
        problem += (
            " Sign in at huggingface.co and accept any terms on the data set's page. Then set "
            "HF_TOKEN to a current token that may read it, from your settings there."
        )
    try:
        folder = Path(snapshot(repository, revision=revision, local_files_only=True))
    except OSError:
        raise InputError(
            f"{problem} There is no cached copy. You can also download it elsewhere and give "
            "-T data=FOLDER, or try the suite with -T data=sample."
        ) from None
    logger.warning(f"{problem} Using the cached copy of commit {folder.name}.")
    return folder
