"""When training stops."""

from asnets.epoch import Epoch
from asnets.training_settings import TrainingSettings
from thts.errors import InputError

_MAX_EPOCHS, _PATIENCE = 100, 10  # unless there is a time limit
_FLAWLESS_EPOCHS = 4  # in a row, to stop
_PROGRESS = 0.75  # the share of mistakes must fall to this much of what it was, to count


class Stopping:
    def __init__(self, settings: TrainingSettings) -> None:
        self._max_epochs = settings.max_epochs or (None if settings.seconds else _MAX_EPOCHS)
        self._patience = settings.patience or (None if settings.seconds else _PATIENCE)
        self._mark, self._flawless, self._stale = 0.0, 0, 0

    def reason(self, epoch: Epoch, growing: bool) -> str | None:
        # New examples alone raise the agreement a little, even if no mistake is mended.
        improved = 1 - epoch.agreement < _PROGRESS * (1 - self._mark)
        self._stale = 0 if improved or growing else self._stale + 1
        self._mark = self._mark if self._stale else epoch.agreement
        self._flawless = self._flawless + 1 if epoch.agreement == 1 and not growing else 0
        if self._flawless == _FLAWLESS_EPOCHS:
            return "it makes no mistakes"
        if self._stale == self._patience:
            return "it has stopped improving"
        return "max_epochs was reached" if epoch.epoch == self._max_epochs else None


def out_of_time() -> InputError:
    return InputError(
        "The time ran out before anything was learnt. Give more seconds, or smaller problems. "
        "Loading torch and the problems counts towards them."
    )
