import asyncio

import pytest

from drawbridge.app.jobs.shares import FairGate, exceeds_share


@pytest.mark.parametrize(
    ("held", "refused"),
    [
        ({"me": 10}, False),
        ({"me": 11}, True),
        ({"me": 9, "other": 1}, False),
        ({"me": 5, "other": 10}, False),
        ({"me": 6, "other": 10}, True),
        ({"me": 4, "other": 10, "third": 1}, True),
        ({"me": 5, "other": 10, "gone": 0}, False),
    ],
)
def test_shares_of_ten(held, refused):
    assert exceeds_share(held, "me", 10) == refused


def admitted(gate, owners, leaving=()):
    order = []

    async def visit(owner):
        async with gate.enter(owner):
            order.append(owner)
            await asyncio.sleep(0.001)

    async def crowd():
        visits = [asyncio.create_task(visit(owner)) for owner in owners]
        await asyncio.sleep(0)
        for position in leaving:
            visits[position].cancel()
        await asyncio.wait(visits)

    asyncio.run(crowd())
    return "".join(order)


def test_a_gate_serves_owners_in_turn():
    assert admitted(FairGate(1), "AAAABBC") == "ABCABAA"


def test_a_spare_place_is_kept_for_another_owner():
    assert admitted(FairGate(3, per_owner=2), "AAAB") == "AABA"


def test_those_who_leave_hold_no_place():
    assert admitted(FairGate(1), "ABCD", leaving=(0, 1)) == "ACD"
