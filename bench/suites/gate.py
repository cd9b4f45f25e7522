"""One decision of the gate: parsing, schema, conditions, guards and the charge."""

from collections.abc import Iterator

from harness import BUILD, OURS, Row, Sample, output_of, race


def decision(work: str, ancestors: int, guards: int) -> Row:
    def sample() -> Sample:
        return Sample(float(output_of(BUILD / "bench/gate", str(ancestors), str(guards))), None)

    return Row(work, race({OURS: sample}), ceiling=2e-6)


def measure() -> Iterator[Row]:
    yield decision("A decision among 1,000 tools", 0, 0)
    yield decision("The same, with two guards", 0, 1)
    yield decision("The same, in a grandchild", 2, 1)
