"""Which objects are containers, in Put and Insert."""

import math

from gem_core.values import NO_TARGET, Track

MARGIN = 0.005


class Pairing:
    """An item's container is the next object, and is longer than the item.

    Order alone would not do: after a restart between the two, every container would be taken for an item.
    """

    def __init__(self) -> None:
        self._item, self._length, self._container = NO_TARGET, 0.0, NO_TARGET
        self._lost = math.inf  # The length of an item whose container is still to come.

    def take(self, item: Track) -> None:
        """Work on this item begins. It is measured before the fingers have been near it."""
        if item.id != self._item:
            self._item, self._length, self._container = item.id, item.length, NO_TARGET

    def meet(self, container: Track) -> None:
        """The item is being brought to this."""
        self._container = container.id

    def fits(self, container: Track) -> bool:
        """Whether this could be the container of that item."""
        return container.length > self._length - MARGIN

    def miss(self, item: Track) -> None:
        """This item has gone by."""
        self._lost = item.length

    def drop(self) -> int:
        """The item has fallen from the hand. Gives its container's id, if that has come."""
        self._lost = self._length if self._container == NO_TARGET else math.inf
        return self._container

    def orphaned(self, following: Track) -> bool:
        """Whether the next object is a lost item's container, and so to be let go. Ask once for each."""
        lost, self._lost = self._lost, math.inf
        return following.length > lost
