"""Which objects are containers, in Put and Insert."""

import math

from gem_core.values import NO_TARGET, Track

MARGIN = 0.005


class Pairing:
    """An item's container is the next object, and is longer than the item.

    Order alone would not do: after a restart between the two, every container would be taken for an item.
    """

    def __init__(self) -> None:
        self._item, self._length = NO_TARGET, 0.0
        self._lost = math.inf

    def take(self, item: Track) -> None:
        """Work on this item begins. It is measured before the fingers have been near it."""
        if item.id != self._item:
            self._item, self._length = item.id, item.length

    def fits(self, container: Track) -> bool:
        """Whether this could be the container of that item."""
        return container.length > self._length - MARGIN

    def lose(self, missed: Track | None = None) -> None:
        """An item will not be placed. By default it is the one that was taken."""
        self._lost = missed.length if missed else self._length

    def orphaned(self, following: Track) -> bool:
        """Whether the next object is a lost item's container, and so to be let go. Ask once for each."""
        lost, self._lost = self._lost, math.inf
        return following.length > lost
