"""What is handed to an agent of another deployment is held out of the tree's budget."""

import random
from decimal import Decimal

import pytest

from providers.budget import Inherited, LimitReached, RunBudget, Share
from providers.calls import Usage


def test_a_sibling_here_cannot_spend_a_share_until_it_is_released():
    tree = RunBudget(4, tokens=1000, cost_usd=Decimal(1), depth=2, children_at_once=2)
    sibling, handed = RunBudget(99, parent=tree), tree.hold_share(("a",))
    assert handed == Inherited(("a",), 1, 1, None, 400, Decimal("0.4"))
    for too_much in (Usage(input_tokens=601), Usage(cost_usd=Decimal("0.61"))):
        with pytest.raises(LimitReached):
            sibling.reserve(too_much)
    assert [sibling.take_tool_call() for _ in range(3)] == [True, True, False]
    sibling.take_round()
    sibling.take_round()
    for refused in (sibling.take_round, lambda: sibling.hold_share(())):
        with pytest.raises(LimitReached, match="steps"):
            refused()

    tree.charge(Usage(input_tokens=100), rounds=1, tool_calls=0)
    tree.release(Share.of(handed))
    sibling.take_round()
    sibling.reserve(Usage(input_tokens=900, cost_usd=Decimal(1)))


@pytest.mark.parametrize("seed", range(20))
def test_shares_and_spending_never_add_up_to_more_than_the_limits(seed):
    dice = random.Random(seed)
    budgets = [tree := RunBudget(40, tokens=1000, cost_usd=Decimal(1), children_at_once=3)]
    for _ in range(4):
        budgets.append(RunBudget(99, parent=dice.choice(budgets), children_at_once=2))
    promised, call = Share(), Usage(input_tokens=70, cost_usd=Decimal("0.07"))
    for budget in dice.choices(budgets[1:], k=60):
        try:
            if dice.random() < 0.5:
                promised += Share.of(budget.hold_share(()))
            else:
                budget.take_round()
                budget.reserve(call)
                budget.settle(call, call)
        except LimitReached:
            continue
    assert promised.steps > 0 and promised.steps + tree.rounds <= 40
    assert promised.tokens + tree.spent.input_tokens <= 1000
    assert promised.cost_usd + tree.spent.cost_usd <= 1
