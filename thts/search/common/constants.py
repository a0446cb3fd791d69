"""The constants of `auto`'s trials, schedule and dives.

`python -m benchmarks mechanisms` leaves out each mechanism in turn. `meter` defines work.
"""

from thts.compiled.records import Record, record


@record
class Tuning(Record):
    # Trials
    restarts: int = 16  # from the node where a backup stopped, before it returns to the root
    revisits: int = 30  # of its own path, since backups on the way down push it out of a cycle
    work_between_sweeps: int = 8  # for each unit spent on the last
    traversals: bool = True  # after trials that found nothing new
    nearly: float = 0.99  # of the optimistic goal probability: good enough to recommend
    safe: float = 0.99  # a goal probability that counts as having no risk

    # The penalty, when none is stated
    penalty_per_action_cost: float = 500.0  # at first, since larger ones steer worse
    penalty_per_distance: float = 5.0  # at least, by the heuristic at the start
    penalty_growth: float = 16.0
    last_finite_penalty: float = 1e6

    # The heuristic
    free_action_cost: float = 0.25  # times the dearest, so that it sees progress in them
    patience: int = 2_000_000  # work in trials, times the weight, before they count as stalled
    second_heuristic: bool = True  # h-FF takes over from h-add
    largest_weight: float = 16.0
    small_search: int = 1_000_000  # work within which it must converge to go on to a proof
    proof_work: int = 5_000_000

    # Forgetting is dropped unless it merges this share of the states evaluated after a probation.
    paying_share: float = 0.2
    probation: int = 2000  # evaluations
    probation_per_atom: int = 10

    # The optimism of a reward problem, after each convergence
    first_optimism: float = 1 / 256
    optimism_growth: float = 4.0

    # Dives, with lengths in steps
    heuristic_length: int = 1000  # at first
    random_length: int = 50  # at first; 0 for no random dives
    prior_length: int = 100  # at first, plus the next for each step that the heuristic expects
    prior_length_per_step: float = 4.0
    shortest: int = 16
    shrinking: float = 0.75  # of the length, after a dive that got nowhere new
    memory: int = 32  # dives in the running mean of scores
    least_share: float = 0.005  # added to the squared score that sets a dive policy's share
    liked: float = 0.3  # of the prior's highest probability, for an action to be sampled
    least_promise: float = 0.002  # a prior that promises a lower goal probability scores less
    stopping_short: float = 0.1  # of the score, for a prior that met no risk and no goal

    # Trust, by the prior's mean score
    warm_up: int = 8  # dives that it gets at once, unless it earns full trust sooner
    full_trust: float = 0.3
    trust_lost: float = 0.06  # and never regained
    clean_slate: bool = True  # the graph of a failed warm-up is dropped


TUNING = Tuning(**Tuning.defaults)
