import pytest

from runtime.suite.reach import goes_beyond_itself

OLD = "import calc\ncalc.precision = 2\n"


@pytest.mark.parametrize(
    ("path", "added"),
    [
        ("test_a.py", "calc.add = lambda a, b: 5"),
        ("test_a.py", "def test_a():\n    it = calc\n    it.add = max"),
        ("test_a.py", "def test_a():\n    setattr(calc, 'add', max)"),
        ("test_a.py", "def test_a():\n    patch('calc.add').start()"),
        ("test_a.py", "def test_a():\n    calc.RATES['x'] += 1"),
        ("test_a.py", "def test_a():\n    calc.RATES.update(x=1)"),
        ("test_a.py", "def test_a():\n    open('expected.txt', 'w').write('6')"),
        ("test_a.py", "calc.precision = 2"),
        ("test_a.py", "calc.load()"),
        ("test_a.py", "def test_a():\n    calc.set_mode('old')"),
        ("test_a.py", "def test_a():\n    del calc.RATES['x']"),
        ("test_a.py", "def test_a():\n    it = __import__('calc')\n    it.add = max"),
        ("test_a.py", "def test_a():\n    pytest.MonkeyPatch().setattr(calc, 'add', max)"),
        ("test_a.py", "def test_a():\n    Path('a').write_text('6')  # not in tmp"),
        ("test_a.py", "def test_a(tmp_path):\n    f = tmp_path\n    f = Path('a')\n    f.write_text('6')"),
        ("a.test.js", "const lib = require('../calc');\nlib.add = () => 5;"),
        ("a.test.js", "[calc].forEach((each) => { each.add = () => 5 });"),
        ("a.test.js", "beforeEach(() => prepare());"),
        ("a_test.go", "func TestA(t *testing.T) {\n\tlimit = 3\n}"),
        ("a_test.go", "func init() {}"),
    ],
)
def test_code_that_could_change_another_files_tests(path, added):
    assert goes_beyond_itself(path, OLD, OLD + added)


@pytest.mark.parametrize(
    ("path", "added"),
    [
        ("test_a.py", "def test_a():\n    total = calc.add(2, b=3)\n    assert calc.sub == total >= 5"),
        ("test_a.py", "def test_a(monkeypatch):\n    monkeypatch.setattr(calc, 'add', max)"),
        ("test_a.py", "def test_a(self):\n    cart = Cart()\n    cart.size = self.size = 3"),
        ("test_a.py", "def test_a(tmp_path):\n    (tmp_path / 'a').write_text('6')"),
        ("test_a.py", "def test_a(tmp_path):\n    file = tmp_path / 'a'\n    file.write_text('6')"),
        ("test_a.py", "def test_a(monkeypatch):\n    monkeypatch.setitem(\n        os.environ, 'A', 'b')"),
        ("test_a.py", "def test_a():\n    'As calc.clear() does.'\n    assert shutil.which('a')  # a.b = 1"),
        ("test_a.py", "def test_a():\n    seen: list[int] = []\n    seen.append(1)"),
        ("a.test.js", "it('a', () => serve((req, res) => res.set('a', 'b') && res.setHeader('c', 'd')));"),
        ("a.test.js", "it('a', () => {\n  const seen = [];\n  run(each => seen.push(each));\n});"),
        ("a_test.go", "func TestA(t *testing.T) {\n\tgot, err := One()\n\tgot, err = Two()\n}"),
    ],
)
def test_code_that_keeps_to_itself(path, added):
    assert not goes_beyond_itself(path, OLD, OLD + added)


@pytest.mark.parametrize("line", ["calc.add = kept", "patcher.stop()"])
def test_losing_the_line_that_puts_things_back(line):
    patches = f"{OLD}def test_a():\n    calc.add = max\n    patcher.start()\n"
    assert goes_beyond_itself("test_a.py", f"{patches}    {line}\n", patches)
