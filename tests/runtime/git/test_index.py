import random

from runtime.git.index import PrivateIndex

PATHS = ("a", "a/b", "a/b/c", "d/e", "d/é [1]", "f")


def random_tree(repository, chance):
    paths = [path for path in PATHS if chance.random() < 0.5]
    leaves = [path for path in paths if not any(other.startswith(f"{path}/") for other in paths)]
    modes = ("100644", "100755", "120000")
    entries = {path: repository.write(chance.choice([b"d", b"x"]), chance.choice(modes)) for path in leaves}
    return repository.edit(repository.empty, entries)


def test_a_folder_goes_from_any_tree_to_any_other(repository, tmp_path):
    (top := tmp_path / "top").mkdir()
    trees = type(repository)(repository.git.using(GIT_DIR=repository.git.cwd / ".git"))
    index, chance = PrivateIndex(trees, top, tmp_path / "index", []), random.Random(1)
    for _ in range(25):
        index.force(tree := random_tree(repository, chance))
        assert index.capture(lambda _: True) == index.git("write-tree") == tree
        assert index.untracked_folders() == []


def test_picked_files_follow_the_tree(repository):
    chance = random.Random(2)

    def is_deep(path):
        return "/" in path

    for tree in (random_tree(repository, chance) for _ in range(10)):
        whole = repository.entries(tree)
        assert repository.pick(tree, is_deep) == {path: whole[path] for path in filter(is_deep, whole)}
