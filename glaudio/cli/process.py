"""What a command may do to its process, and the library may not."""

import sys

from glaudio.training.heap import keep_freed_pages


def ready_for_models() -> None:
    keep_freed_pages()
    if "" not in sys.path:
        sys.path.append("")  # For a user's decoder, and whatever that imports as it runs.
