from runtime.engines import plans
from runtime.engines.events import EngineChoice
from runtime.engines.plan_window import PlanWindow
from tests.screens.stage import busy_morning
from tests.screens.test_agents import a_week, engines, steps  # noqa: F401

HOUR = 3600


def some_plans(now):
    plans.record("claude_code", PlanWindow("5h", 0.93, now + 2 * HOUR))
    plans.record("claude_code", PlanWindow("7d", 0.41, now + 80 * HOUR))
    plans.record("codex", PlanWindow("5h", 0.12, now + 4 * HOUR))


def row(screen, words):
    return next(line for line in screen.split("\n") if words in line)


async def test_home_and_agents_show_each_window_until_it_resets(cockpit, stage):
    busy_morning(stage)
    async with cockpit(stage.project) as user:
        some_plans(stage.now)
        home = await user.wait_for("12% resets")
        assert all(words in row(home, "93% resets") for words in ("claude_code", "5h", "7d", "41%"))
        agents = await steps(user, "5", "Spend by model", "93% resets")
        assert "41% resets" in row(agents, "93%")
        stage.now += 3 * HOUR
        assert "93%" not in await user.see() and "41%" in await user.see()


def test_a_models_own_window_holds_for_it_alone(stage):
    plans.record("claude_code", PlanWindow("7d opus", 0.99, stage.now + HOUR))
    plans.record("claude_code", PlanWindow("5h", None))
    (plans._folder() / "broken.json").write_text("{")
    targets = [("opus", "subscription"), ("sonnet", "subscription"), ("opus", "api")]
    found = [plans.has_room(EngineChoice("claude_code", m, billing=b), plans.current()) for m, b in targets]
    assert found == [False, True, True]
