from hypothesis import given, settings
from hypothesis import strategies as st
from textual.app import App

from widgets.picker import Item, Picker

STEPS = st.lists(st.sampled_from([*"jjjkkgG", "pagedown", "pageup", "rename", "wheel", "paint"]), max_size=25)


@given(STEPS)
@settings(max_examples=25)
async def test_rows_kept_from_before_a_scroll_look_as_if_drawn_afresh(steps):
    picker, names = Picker("List", "list"), {str(number): f"item {number}" for number in range(30)}

    def show():
        picker.show(list(names), lambda key: Item(lambda name, _: [[(name, "plain")]], (names[key],)))

    def frame():
        return [list(strip) for strip in picker.render_lines(picker.outer_size.region)]

    async with App().run_test(size=(30, 8)) as pilot:
        await pilot.app.mount(picker)
        show()
        picker.focus()
        await pilot.pause()
        for step in steps:  # several steps may fall between two paints
            if step == "rename":
                names = {key: f"{name}!" if int(key) % 3 else name for key, name in names.items()}
                show()
            elif step == "wheel":
                picker.scroll_to(y=picker.scroll_y + 2, animate=False)
            elif step == "paint":
                frame()
            else:
                await picker.run_action(picker._bindings.get_bindings_for_key(step)[0].action)
        kept = frame()
        picker.refresh()
        assert kept == frame()
