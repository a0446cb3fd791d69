"""Answering the trials that wait for a `BatchPrior`.

Where the prior allows it, a thread evaluates one batch while the search gathers the next. Answers
enter at fixed points, whichever of the two is faster, so runs repeat.
"""

from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from thts.compiled.entries import Entry
from thts.compiled.machine import clock
from thts.compiled.records import Record, Singles, record
from thts.search.guidance.prior_queue import PriorQueue
from thts.search.prior import BatchPrior


@record
class Judgements(Record):
    probabilities: Singles  # [state, action]
    risks: Singles  # [state]


@Entry
def _accept(priors: PriorQueue, judged: Judgements) -> None:
    """They are for the first of the waiting states."""
    states, count = priors.graph.states, len(judged.risks)
    width = len(judged.probabilities) // count
    for index in range(count):
        row = states.rows[priors.waiting[index]]
        for position in range(row.first_preference, row.first_preference + row.preference_count):
            action = states.preferred_action[position]
            states.preference[position] = judged.probabilities[index * width + action]
        row.risk, row.has_prior = judged.risks[index], True
    priors.waiting_count -= count
    for index in range(priors.waiting_count):
        priors.waiting[index] = priors.waiting[count + index]


class BatchServer:
    def __init__(self, prior: BatchPrior) -> None:
        self._prior = prior
        self._thread = ThreadPoolExecutor(1, "thts prior") if prior.overlaps else None
        self._sent: Future[Judgements] | None = None
        self._seconds = 0.0  # of the last batch
        _accept.compile()

    def would_miss(self, deadline: float) -> bool:
        if clock() + self._seconds <= deadline:
            return False
        self._seconds *= 0.9  # so that one slow batch does not end all searching
        return True

    def serve(self, priors: PriorQueue) -> None:
        """Sends off the newly waiting states, and takes in the answers to those sent before."""
        states, new = priors.graph.states, priors.waiting[priors.sent_count : priors.waiting_count]
        words = states.words.reshape(-1, states.word_count)[new]
        if self._thread is None:
            _accept(priors, self._judge(words))
            return
        earlier = self._sent if priors.sent_count else None  # or else its trials were abandoned
        self._sent = self._thread.submit(self._judge, words) if len(words) else None
        if earlier:
            _accept(priors, earlier.result())
        priors.sent_count = len(words)

    def serve_all(self, priors: PriorQueue) -> None:
        while priors.waiting_count:
            self.serve(priors)

    def _judge(self, words: NDArray[np.int64]) -> Judgements:
        started = clock()
        probabilities, risks = self._prior.evaluate(words)
        self._seconds = clock() - started
        return Judgements(probabilities=probabilities, risks=risks)
