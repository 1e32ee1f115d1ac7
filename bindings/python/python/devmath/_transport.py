"""What the core asks of the ranks, in calls of mpi4py. The wheel itself links no MPI."""

import functools
import itertools
import sys
from typing import Any

import numpy as np

from ._errors import TypeMismatchError
from ._native import merge_totals


def _merge_elements(earlier: Any, later: Any, element: Any) -> None:
    rows = (np.frombuffer(side, np.int64).reshape(-1, element.Get_size() // 8) for side in (earlier, later))
    for left, right in zip(*rows, strict=True):
        merge_totals(left, right)


@functools.cache
def _merge(mpi: Any) -> Any:
    """mpi4py has room for only a few operations, so all contexts share one."""
    return mpi.Op.Create(_merge_elements, commute=False)


class Transport:
    """A duplicate of a communicator, which lasts until MPI ends. Memory comes as an address."""

    def __init__(self, comm: Any) -> None:
        # Whoever has a communicator has imported it, and importing it here would start MPI.
        mpi: Any = sys.modules.get("mpi4py.MPI")
        if mpi is None or not isinstance(comm, mpi.Intracomm) or comm == mpi.COMM_NULL:
            raise TypeMismatchError(f"Context: `comm` must be one such as mpi4py's COMM_WORLD, not {comm!r}")
        self._mpi, self._comm = mpi, comm.Dup()
        node = self._comm.Split_type(mpi.COMM_TYPE_SHARED)
        self.place = self._comm.rank, self._comm.size, node.rank, mpi.COMM_WORLD.size
        node.Free()
        self._requests: dict[int, Any] = {}
        self._tickets = itertools.count(1)

    def _memory(self, address: int, size: int) -> Any:
        if self._mpi.Is_finalized():
            raise RuntimeError("it has been finalized")
        return self._mpi.buffer.fromaddress(address, size)

    def _ticket(self, request: Any) -> int:
        ticket = next(self._tickets)
        self._requests[ticket] = request
        return ticket

    def reduce(self, addresses: tuple[int, int], count: int, merges: bool, blocks: bool) -> int:
        mpi, sides = self._mpi, [self._memory(address, 8 * count) for address in addresses]
        element = mpi.INT64_T.Create_contiguous(count).Commit() if merges else mpi.INT64_T
        start = self._comm.Allreduce if blocks else self._comm.Iallreduce
        request = start(*([side, element] for side in sides), _merge(mpi) if merges else mpi.SUM)
        if merges:
            element.Free()
        return self._ticket(request)

    def post(self, is_sent: bool, peer: int, tag: int, address: int, size: int) -> int:
        start = self._comm.Isend if is_sent else self._comm.Irecv
        return self._ticket(start([self._memory(address, size), self._mpi.BYTE], peer, tag))

    def wait(self, ticket: int) -> int:
        request, status = self._requests.pop(ticket), self._mpi.Status()
        if request is not None and not self._mpi.Is_finalized():
            request.Wait(status)
            return max(int(status.Get_count(self._mpi.BYTE)), 0)
        return 0

    def probe(self, peer: int, tag: int) -> int:
        status = self._mpi.Status()
        self._comm.Probe(peer, tag, status)
        return int(status.Get_count(self._mpi.BYTE))

    def progress(self) -> int:
        """A probe that finds something may do nothing else, and no rank sends to itself."""
        return int(not self._mpi.Is_finalized() and self._comm.Iprobe(self.place[0], 0))
