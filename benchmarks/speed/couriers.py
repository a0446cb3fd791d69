"""A domain that nothing was tuned on: vans carry parcels between towns, and can break down."""

import random

DOMAIN = """(define (domain couriers)
  (:requirements :typing :probabilistic-effects :negative-preconditions)
  (:types van parcel town)
  (:predicates (at ?v - van ?t - town) (lies ?p - parcel ?t - town) (in ?p - parcel ?v - van)
    (road ?a ?b - town) (broken ?v - van))
  (:action drive :parameters (?v - van ?a ?b - town)
    :precondition (and (at ?v ?a) (road ?a ?b) (not (broken ?v)))
    :effect (and (not (at ?v ?a)) (at ?v ?b) (probabilistic 0.1 (broken ?v))))
  (:action mend :parameters (?v - van) :precondition (broken ?v)
    :effect (probabilistic 0.5 (not (broken ?v))))
  (:action load :parameters (?p - parcel ?v - van ?t - town)
    :precondition (and (at ?v ?t) (lies ?p ?t))
    :effect (probabilistic 0.9 (and (not (lies ?p ?t)) (in ?p ?v))))
  (:action unload :parameters (?p - parcel ?v - van ?t - town)
    :precondition (and (at ?v ?t) (in ?p ?v))
    :effect (and (not (in ?p ?v)) (lies ?p ?t))))
"""


def couriers(vans, parcels, towns, seed=0):
    """The text of the domain and a problem. The towns form a ring, with a short cut from each."""
    rng = random.Random(seed)
    roads = {(a, b) for a in range(towns) for b in ((a + 1) % towns, rng.randrange(towns))}
    init = [f"(road t{a} t{b}) (road t{b} t{a})" for a, b in sorted(roads) if a != b]
    init += [f"(at v{van} t{rng.randrange(towns)})" for van in range(vans)]
    trips = [rng.sample(range(towns), 2) for _ in range(parcels)]
    init += [f"(lies p{parcel} t{start})" for parcel, (start, _) in enumerate(trips)]
    goal = [f"(lies p{parcel} t{end})" for parcel, (_, end) in enumerate(trips)]
    counts = {"van": vans, "parcel": parcels, "town": towns}
    objects = [f"{kind[0]}{n} - {kind}" for kind, count in counts.items() for n in range(count)]
    return (
        f"{DOMAIN}(define (problem couriers-{vans}-{parcels}-{towns}) (:domain couriers)"
        f"(:objects {' '.join(objects)}) (:init {' '.join(init)}) (:goal (and {' '.join(goal)})))"
    )
