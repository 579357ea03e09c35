"""The time left in a stage of work, from how quickly its steps have ended so far."""

from dataclasses import dataclass, replace

_STEPS_TO_TELL_PACE = 2


@dataclass(frozen=True)
class StagePace:
    stage: str = ""
    started: float = 0.0
    # Steps that were recalled from an earlier run took no time.
    recalled: int = 0
    done: int = 0
    last_step: float = 0.0

    def starts_anew(self, stage: str, done: int) -> bool:
        return stage != self.stage or done < self.done

    def after(self, stage: str, done: int, now: float) -> "StagePace":
        """The pace once this progress has been reported."""
        if self.starts_anew(stage, done):
            return StagePace(stage, started=now, recalled=done, done=done, last_step=now)
        return replace(self, done=done, last_step=now)

    def time_left(self, total: float, now: float) -> str:
        """The stage's time left in words. It is empty until that is known, and once overdue."""
        timed = self.done - self.recalled
        if timed < _STEPS_TO_TELL_PACE:
            return ""
        seconds_a_step = (self.last_step - self.started) / timed
        seconds = (total - self.done) * seconds_a_step - (now - self.last_step)
        return f"about {seconds:.0f} s left in this stage" if seconds >= 1 else ""

    def in_words(self, total: int, now: float) -> str:
        """The stage, with its steps and its time left where there are any."""
        parts = [f"{self.done} of {total}" if total > 1 else "", self.time_left(total, now)]
        details = ", ".join(filter(None, parts))
        return f"{self.stage} ({details})" if details else self.stage
