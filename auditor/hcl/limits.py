"""Bounds on reading and evaluating, all well above what real configurations need."""

MAX_FILE_BYTES = 32 * 2**20
MAX_PARSE_SECONDS = 10
MAX_NESTING = 200
MAX_TEMPLATE_DEPTH = 32
MAX_MODULE_DEPTH = 32
MAX_MODULE_CALLS = 10_000
MAX_BLOCKS = 200_000
MAX_NEW_INSTANCES = 10_000
"""Of one evaluation, beyond those of the state and the plan. It is a hosted zone's default quota."""
MAX_VALUE_SIZE = 500_000
"""Elements of one value, at every depth."""
CHARACTERS_PER_ELEMENT = 16
MAX_EXPRESSION_STEPS = 500_000
MAX_TOTAL_STEPS = 10_000_000
MAX_REGEX_SECONDS = 0.5
MAX_FRAMES = 5000
"""Laziness makes a chain of references a chain of calls, and nested naming modules outgrow Python's 1,000."""


class LimitError(Exception):
    """An expression went past a bound. The message completes "this expression ..."."""


def check_size(elements: int) -> None:
    if elements > MAX_VALUE_SIZE:
        raise LimitError("builds a value that is too large")


def check_length(characters: int) -> None:
    """For use before a long string is built."""
    check_size(characters // CHARACTERS_PER_ELEMENT)


class Meter:
    """Counts the work of one evaluation, and of the expression in hand."""

    __slots__ = ("allowance", "instances_left", "total")

    def __init__(self, known_instances: int = 0) -> None:
        # Each instance may lie in a module instance of its own.
        self.instances_left = MAX_NEW_INSTANCES + 2 * known_instances
        self.total = 0
        self.allowance = MAX_EXPRESSION_STEPS

    @property
    def exhausted(self) -> bool:
        return self.total > MAX_TOTAL_STEPS

    def spend_on(self, elements: int) -> None:
        """Copying or comparing an element is much quicker than evaluating an expression."""
        self.spend(elements // 4)

    def spend(self, steps: int) -> None:
        self.total += steps
        self.allowance -= steps
        if self.allowance < 0:
            raise LimitError("takes too many steps")
