"""Which of the audited model's classes each of another model's stands for."""

from collections.abc import Sequence

from evenhand.data.values import Vocabulary
from evenhand.errors import InputError, listing
from evenhand.records import Scalar
from evenhand.subject.subject import Subject
from evenhand.text.wording import series, spell

_KEY = "compare_classes"


def class_names(subject: Subject, name: str, theirs: Sequence[Scalar]) -> tuple[Scalar, ...]:
    """The audited model's names for the classes of the model `name`. Empty if it needs none.

    Raises:
        InputError: The names could only be guessed, or those that were given do not fit.
    """
    assert subject.model is not None
    ours = subject.rule.classes
    given = subject.definition.compare_classes.get(name)
    if given:
        return _checked(given, name, theirs, ours)
    if theirs and tuple(theirs) == subject.model.own_classes:
        return subject.definition.classes
    if not ours or _speak_for_themselves(theirs, ours):
        return ()
    _require_as_many(name, theirs, ours)
    raise _asking_for_names(name, theirs, ours)


def names_in_words(theirs: Sequence[Scalar], names: Sequence[Scalar]) -> str:
    """Say how the other model's classes were read."""
    pairs = [f"{spell(own)} as '{spell(name)}'" for own, name in zip(theirs, names, strict=True)]
    return f"The other model's classes were read so: {series(pairs, limit=len(pairs))}."


def _speak_for_themselves(theirs: Sequence[Scalar], ours: Sequence[Scalar]) -> bool:
    """Whether the other model's classes can be taken to mean what the audited one's do."""
    vocabulary = Vocabulary(ours)
    are_shared = [vocabulary.find(value) is not None for value in theirs]
    if all(are_shared):
        return True
    # A shared word means the same in both. The 1 of 0 and 1 need not be the 1 of 1 and 2.
    are_words = not any(spell(value).isdigit() for value in theirs)
    return are_words and any(are_shared)


def _checked(
    given: Sequence[Scalar], name: str, theirs: Sequence[Scalar], ours: Sequence[Scalar]
) -> tuple[Scalar, ...]:
    """The given names as the audited model spells them. Each of its classes must come once."""
    _require_as_many(name, theirs, ours)
    vocabulary = Vocabulary(ours)
    indices = [index for index in map(vocabulary.find, given) if index is not None]
    if len(given) != len(ours) or len(set(indices)) != len(ours):
        raise _asking_for_names(name, theirs, ours)
    return tuple(ours[index] for index in indices)


def _require_as_many(name: str, theirs: Sequence[Scalar], ours: Sequence[Scalar]) -> None:
    if theirs and len(theirs) == len(ours):
        return
    problem = (
        f"The classes of {name} ({_listed(theirs)}) cannot be matched one to one with the "
        f"audited model's ({_listed(ours)})."
    )
    raise InputError(f"compare: {problem}", setting=("compare", name), in_form=problem)


def _asking_for_names(name: str, theirs: Sequence[Scalar], ours: Sequence[Scalar]) -> InputError:
    problem = f"{name} has the classes {_listed(theirs)}, and the audited model {_listed(ours)}."
    return InputError(
        f"compare: {problem} Under '{_KEY}', write \"{name}: [...]\" with the audited model's name "
        "for each of its classes, in that order and each once.",
        setting=(_KEY, name),
        in_form=f"{problem} Choose what each of its classes stands for, in that order and each "
        "once.",
    )


def _listed(classes: Sequence[Scalar]) -> str:
    return listing(map(spell, classes), limit=15) or "none stated"
