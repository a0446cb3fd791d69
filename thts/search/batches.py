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
from thts.search.context import Search
from thts.search.prior import BatchPrior


@record
class Judgements(Record):
    probabilities: Singles  # [state, action]
    risks: Singles  # [state]


@Entry
def _accept(search: Search, judged: Judgements) -> None:
    """They are for the first of the waiting states."""
    states, count = search.graph.states, len(judged.risks)
    width = len(judged.probabilities) // count
    for index in range(count):
        row = states.rows[search.waiting[index]]
        for position in range(row.first_preference, row.first_preference + row.preference_count):
            action = states.preferred_action[position]
            states.preference[position] = judged.probabilities[index * width + action]
        row.risk, row.has_prior = judged.risks[index], True
    search.waiting_count -= count
    for index in range(search.waiting_count):
        search.waiting[index] = search.waiting[count + index]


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

    def serve(self, search: Search) -> None:
        """Sends off the newly waiting states, and takes in the answers to those sent before."""
        states, new = search.graph.states, search.waiting[search.sent_count : search.waiting_count]
        words = states.words.reshape(-1, states.word_count)[new]
        if self._thread is None:
            _accept(search, self._judge(words))
            return
        earlier = self._sent if search.sent_count else None  # or else its trials were abandoned
        self._sent = self._thread.submit(self._judge, words) if len(words) else None
        if earlier:
            _accept(search, earlier.result())
        search.sent_count = len(words)

    def serve_all(self, search: Search) -> None:
        while search.waiting_count:
            self.serve(search)

    def _judge(self, words: NDArray[np.int64]) -> Judgements:
        started = clock()
        probabilities, risks = self._prior.evaluate(words)
        self._seconds = clock() - started
        return Judgements(probabilities=probabilities, risks=risks)
