"""The ways in which an interpreted launch fails."""


class LaunchError(RuntimeError):
    """A launch failed."""


class IllegalAccess(LaunchError):
    """The kernel touched memory outside the tensors that it was given."""


class FailedAssertion(LaunchError):
    """A `tl.device_assert` failed."""


class InvalidKernel(LaunchError):
    """The kernel breaks a rule of the language, so that the compiler would refuse it."""


class NotInterpretable(LaunchError):
    """The kernel may be right, but only a GPU can run it."""


class TooLarge(LaunchError):
    """Interpreting the grid would take too long."""
