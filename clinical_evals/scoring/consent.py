"""Stopping before a user's own questions go to anyone whom the user has not named."""

from collections.abc import Collection, Iterable, Iterator

from clinical_evals.errors import InputError
from clinical_evals.judging.panel import DEFAULT_JUDGES, Role, bound_models
from clinical_evals.privacy import PRIVATE, has_consent, is_private, is_public
from clinical_evals.scoring.stored import Metadata


def require_consent(
    samples: Iterable[Metadata],
    roles: Collection[Role],
    looks_up: bool,
    named: Collection[str] | None = None,
) -> None:
    """Raise InputError, listing who would get what, unless the user has decided on privacy.

    `named` are the roles whose judges the user chose. By default, they are the run's model roles.
    """
    if is_private() or has_consent() or all(map(is_public, samples)):
        return
    if named is None:
        named = [role for role in roles if bound_models(role)]
    if recipients := list(_unnamed_recipients(roles, named, looks_up)):
        listed = "".join(f"\n- {recipient}" for recipient in recipients)
        raise InputError(
            "These are your own questions, which may be about patients, and nothing has been sent "
            f"yet. Besides the models that you named, text would go to:{listed}\nSet {PRIVATE}=1 "
            f"to send text only to models that you name, or {PRIVATE}=0 to allow this."
        )


def _unnamed_recipients(
    roles: Collection[Role], named: Collection[str], looks_up: bool
) -> Iterator[str]:
    for role in roles:
        if role not in named:
            yield f"{', '.join(DEFAULT_JUDGES[role])} (the default {role}): questions and answers"
    if "fact_checkers" in roles:
        yield "the fact checkers' web search: queries made from the answers"
    if looks_up:
        yield (
            "PubMed, Crossref, doi.org, ClinicalTrials.gov and cited sites: the title, identifiers "
            "or address of whatever an answer cites"
        )
