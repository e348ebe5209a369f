"""Whether saved results belong to this job, and whether its items leave anything to later ones."""

import sys
from collections.abc import Iterable
from hashlib import sha256
from time import perf_counter, thread_time
from typing import Any

from pymr._base.errors import warn
from pymr._checkpoints.contents import contents_of
from pymr._checkpoints.digests import Digester
from pymr._checkpoints.file import CheckpointFile
from pymr._checkpoints.fingerprint import Fingerprint, name_of
from pymr._guard import generators
from pymr._guard.reseeding import seeded_first
from pymr._guard.writes import first_write
from pymr._jobs.job import Job

_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
_DRAWS = "the function draws from a shared random generator"
_SEED_IT = "With seed=, each item has its own stream."
_DOUBTS = ("dependence", "draws")
_MOST_NAMED = 3
# Looking for changes may take this share of the job, and this many seconds besides.
_LOOKING_SHARE, _LOOKING_ALLOWANCE = 0.01, 0.005
# Results do not wait for a look that takes longer, as it comes too seldom.
_DEAR_SECONDS = 0.005


class Identity:
    """Raises unless the file's results may be used. `description` is for the file.

    With `is_here`, items may run in this process, so that what they change can be seen.
    """

    def __init__(self, file: CheckpointFile, job: Job, key: str | int | None, is_here: bool):
        self._file = file
        self._f = job.f
        self._key = key
        self._is_seeded = job.seeder is not None
        self._started, began = perf_counter(), thread_time()
        self.fingerprint = found = Fingerprint(job.f, self._is_seeded)
        # By the thread's clock, or a busy machine would make results wait for the next look.
        self._look_seconds, self._spent = thread_time() - began, 0.0
        self._is_here = is_here
        reached = [*found.generators, *(generators.shared() if found.may_draw else ())]
        exempt = reached if self._is_seeded else seeded_first(job)
        self._generators = {each: _state_of(each) for each in reached if each not in exempt}
        self._saved = saved = file.job or {}
        self.description: dict[str, Any] = {
            "star": job.star,
            "seed": job.seeder.seed if job.seeder else None,
            "key": saved.get("key") if key is None else key,
            "python": _PYTHON,
            "function": found.parts,
            "classes": saved.get("classes", {}) if key is None else {},
            "dependence": saved.get("dependence"),
            "draws": saved.get("draws", []),
        }
        if saved:
            self._check_the_call()
            self._check_the_function()
        if not is_here:
            self._foresee(found, is_seeded=self._is_seeded or bool(exempt))

    def _check_the_call(self) -> None:
        saved, own, refusal = self._saved, self.description, self._file.refusal
        if saved["star"] != own["star"]:
            raise refusal(f"is from {'`starmap`' if saved['star'] else '`map` or `imap`'}")
        if saved["seed"] != own["seed"]:
            raise refusal(f"has results for seed={saved['seed']}, not seed={own['seed']}")
        if saved["key"] not in (None, own["key"]):
            raise refusal(
                f"has results for checkpoint_key={saved['key']!r}, not {self._key!r}",
                "If they still hold, pass that key.",
            )
        if not set(self._generators.values()).isdisjoint(saved["draws"]):
            raise refusal(
                f"cannot be resumed: {_DRAWS}, and the remaining items would get the draws "
                "that the first ones had",
                "To keep the saved results, seed it differently and pass checkpoint_key=.",
            )

    def _check_the_function(self) -> None:
        saved = self._saved
        if self._key is not None:
            return
        if saved["dependence"]:
            raise self._dependence_error(saved["dependence"])
        if saved["python"] != _PYTHON:
            problem = f"is from Python {saved['python']}, whose code cannot be compared"
            raise self._file.refusal(problem, self._vouch("If its results still hold"))
        self._compare(saved["function"], self.fingerprint.parts)

    def _compare(self, saved: dict[str, str], parts: dict[str, str]) -> None:
        if changed := _differences(saved, parts):
            raise self._file.refusal(
                f"is for another function: {_listed(changed)} changed",
                self._vouch("If its results still hold"),
            )

    def _vouch(self, condition: str) -> str:
        key = self.description["key"]
        return f"{condition}, pass checkpoint_key={'v1' if key is None else key!r} to use them."

    def _dependence_error(self, dependence: str) -> Exception:
        return self._file.refusal(
            f"cannot be resumed: {dependence}, so an item may depend on those before it",
            self._vouch("If no result does"),
        )

    def add_class(self, kind: type) -> Fingerprint:
        """One that the items hold. Its methods are as much part of the job as a helper is."""
        found, name = Fingerprint(kind, self._is_seeded), name_of(kind)
        if self._key is None and name in self._saved.get("classes", {}):
            self._compare(self._saved["classes"][name], found.parts)
        self._update(classes=self.description["classes"] | {name: found.parts})
        return found

    def _update(self, **entries: Any) -> None:
        # A new dict, since a thread may be writing the old one.
        self.description = self.description | entries

    @property
    def has_learnt(self) -> bool:
        """Of something that puts the saved results in doubt."""
        return any(self.description[k] != self._saved.get(k) for k in _DOUBTS if self._saved)

    @property
    def is_watching(self) -> bool:
        """Whether there is anything left to learn of what the items change."""
        return self._is_here and not self.description["dependence"]

    def look(self, is_forced: bool = False) -> bool:
        """For changes, if there is time. Says whether the results so far may be saved."""
        if not (self.is_watching or self._generators):
            return True
        started, is_dear = thread_time(), self._look_seconds > _DEAR_SECONDS
        allowed = _LOOKING_ALLOWANCE + _LOOKING_SHARE * (perf_counter() - self._started)
        if self._spent > allowed and not is_forced:
            return is_dear
        self._look_for_draws()
        if self.is_watching:
            self._look_for_changes(is_dear)
        self._look_seconds = min(self._look_seconds, thread_time() - started)
        self._spent += thread_time() - started
        return True

    def _look_for_draws(self) -> None:
        moved = [each for each, state in self._generators.items() if _state_of(each) != state]
        if moved:
            states = [self._generators.pop(each) for each in moved]
            self._update(draws=[*self.description["draws"], *states])
            self.note_dependence(_DRAWS, _SEED_IT)

    def _look_for_changes(self, is_dear: bool) -> None:
        before, now = self.fingerprint.parts, Fingerprint(self._f, self._is_seeded)
        if changed := _differences(before, now.parts):
            self.note_dependence(f"{_listed(changed)} changed while it ran")
        elif is_dear:
            # One might happen, and be saved, between two looks.
            self._foresee(now, is_seeded=True)

    def _foresee(self, found: Fingerprint, is_seeded: bool) -> None:
        """Reads the code for changes, where they would not be seen."""
        writes = (first_write(function, {}, is_seeded) for function in found.functions)
        if write := next(filter(None, writes), None):
            self.note_dependence(write.replace("it", "the function", 1))

    def note_dependence(self, dependence: str, advice: str = "") -> None:
        if self.description["dependence"]:
            return
        self._update(dependence=dependence)
        # A key vouches for the saved results, but cannot give the rest their own draws.
        if self._key is not None and (self._saved or dependence != _DRAWS):
            return
        if self._saved:
            # Results that were finished out of turn did not see this.
            raise self._dependence_error(dependence)
        warn(
            f"a later call will not simply resume from {self._file.name}: {dependence}. "
            f"{advice or 'If no result depends on that, pass checkpoint_key=.'}",
            RuntimeWarning,
        )


def _state_of(generator: Any) -> str:
    return sha256(Digester(contents_of)(generators.get_state(generator))).hexdigest()[:32]


def _differences(old: dict[str, str], new: dict[str, str]) -> list[str]:
    """Parts come and go with the code that names them, so those are the last to be blamed."""
    altered = [label for label in new if old.get(label, new[label]) != new[label]]
    return altered or sorted(old.keys() ^ new.keys())


def _listed(labels: Iterable[str]) -> str:
    *firsts, last = labels = list(labels)
    if len(labels) > _MOST_NAMED:
        firsts, last = labels[:_MOST_NAMED], f"{len(labels) - _MOST_NAMED} more"
    return f"{', '.join(firsts)} and {last} have" if firsts else f"{last} has"
