"""The walk's checks find planted faults, and none in a sound page."""

from benchmarks.walk import checked_tab, keyboard_faults

SOUND = "<p>Plain words</p><button>Press</button><input aria-label=Name>"
PLANTED = {
    "Scrolls sideways": "<div style='width: 50px; overflow: auto'><pre>far too wide</pre></div>",
    "Cut off": "<div style='width: 50px; overflow: hidden; white-space: pre'>far too wide</div>",
    "Shortened": "<pre style='width: 50px; overflow: hidden; text-overflow: ellipsis'>far too wide",
    "A word is broken": "<p style='width: 30px; overflow-wrap: anywhere'>unbroken</p>",
    "Overlapping": "<div>above</div><div style='margin-top: -16px'>below</div>",
    "Faint": "<p style='opacity: .5'>half there</p>",
    "Tab does not reach": "<p style='cursor: pointer'>for a mouse</p>",
    "The focus does not show": "<button style='outline: 0'>Press</button>",
    "No name": "<input>",
}


def test_each_check_finds_its_fault_alone(browser):
    page = checked_tab(browser)

    def faults(body):
        page.goto(f"data:text/html,<main data-testid=stMain>{SOUND}{body}")
        return page.evaluate("[...walk.layout(), ...walk.contrast()]") + keyboard_faults(page)

    assert faults("") == []
    for kind, body in PLANTED.items():
        assert [fault[: len(kind)] for fault in faults(body)] == [kind]
    page.close()
