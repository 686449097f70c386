"""The one error that a user is expected to see."""


class InputError(Exception):
    """Mistakes in a study or its data.

    Each problem says what is wrong, where, and what to do. None quotes a patient's value.
    """

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)
