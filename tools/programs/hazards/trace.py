"""Judges the events that one scenario prints. The modes share the placing of drops and the rule of loans, so their
agreement proves nothing about either.

    new ID, use ID, release ID             the life of a resource
    lend PLACE, write PLACE, end PLACE     a loan, and a write that is not made through it
    broken WHAT                            a claim that the scenario found to be false
"""

from collections.abc import Iterator


def overlap(one: str, other: str) -> bool:
    return all(a == b for a, b in zip(one.split("."), other.split("."), strict=False))


def resource_faults(events: list[str]) -> Iterator[tuple[str, str]]:
    alive: set[str] = set()
    for event in events:
        verb, _, subject = event.partition(" ")
        if verb == "new":
            alive.add(subject)
        elif verb == "use" and subject not in alive:
            yield "used after its release", event
        elif verb == "release":
            if subject not in alive:
                yield "released twice", event
            alive.discard(subject)
        elif verb == "broken":
            yield "a false claim", event
    if alive:
        yield "never released", " ".join(sorted(alive))


def loan_faults(events: list[str]) -> Iterator[tuple[str, str]]:
    lent: list[str] = []
    for event in events:
        verb, _, place = event.partition(" ")
        if verb == "lend":
            lent.append(place)
        elif verb == "end":
            lent.remove(place)
        elif verb == "write" and any(overlap(place, other) for other in lent):
            yield "written within a loan", f"{place}, while these are lent: {' '.join(lent)}"
