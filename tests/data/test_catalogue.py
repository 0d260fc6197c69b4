"""The real files, from the folder that HGZOO_MIRROR names when the tests start."""

import pytest

import hgzoo
from hgzoo.registry import CATALOGUE
from tests.helpers import MIRROR, needs_mirror

# Nodes, hyperedges, memberships, largest hyperedge, isolated nodes, features and classes;
# then the training, validation and test nodes of the default and of the first published split.
EXPECTED = {
    "cora": ((2708, 1579, 4786, 5, 1274, 1433, 7), (140, 0, 2568), (140, 0, 2568)),
    "citeseer": ((3312, 1079, 3453, 26, 1854, 3703, 6), (120, 0, 3192), (138, 0, 3174)),
    "pubmed": ((19717, 7963, 34629, 171, 15877, 500, 3), (60, 0, 19657), (78, 0, 19639)),
    "ca-cora": ((2708, 1072, 4585, 43, 320, 1433, 7), (140, 0, 2568), (140, 0, 2568)),
    "ca-dblp": ((41302, 22363, 99561, 202, 0, 1425, 6), (1740, 0, 39562), (1740, 0, 39562)),
    "20news": ((16242, 100, 65451, 2241, 0, 100, 4), (80, 0, 16162), (80, 0, 16162)),
    "ntu2012": ((2012, 2012, 10060, 5, 0, 100, 67), (201, 0, 1811), (201, 0, 1811)),
    "mushroom": ((8124, 298, 40620, 1808, 0, 22, 2), (40, 0, 8084), (40, 0, 8084)),
    "planetoid-cora": ((2708, 5278, 10556, 2, 0, 1433, 7), *[(140, 500, 1000)] * 2),
    "planetoid-citeseer": ((3327, 4552, 9104, 2, 48, 3703, 6), *[(120, 500, 1000)] * 2),
    "planetoid-pubmed": ((19717, 44324, 88648, 2, 0, 500, 3), *[(60, 500, 1000)] * 2),
    "twitch": ((16812, 2627, 16356, 41, 456, 7, 2), (40, 0, 16772), (5524, 2910, 8378)),
    "house": ((1290, 341, 11843, 81, 0, 0, 2), (40, 0, 1250), None),
    "senate": ((282, 315, 5408, 31, 0, 0, 2), (40, 0, 242), None),
    "congress": ((1718, 84799, 733994, 25, 0, 0, 2), (40, 0, 1678), None),
    "walmart": ((88860, 69906, 460630, 25, 0, 0, 11), (220, 0, 88640), None),
    "senate-100": ((282, 315, 5408, 31, 0, 100, 2), (141, 70, 71), None),
    "house-100": ((1290, 341, 11843, 81, 0, 100, 2), (645, 322, 323), None),
    "congress-100": ((1718, 84799, 733994, 25, 0, 100, 2), (859, 430, 429), None),
    "walmart-100": ((88860, 69906, 460630, 25, 0, 100, 11), (44430, 22215, 22215), None),
}
ON_OTHER_LEVELS = {
    "cooking": ("hyperedge", 39774, 20),
    "mag-10": ("hyperedge", 51889, 10),
    "stackoverflow-biology": ("membership", 55405, 3),  # 56,257 with repeats
    "stackoverflow-physics": ("membership", 473632, 3),  # 479,809
    "rhg-3": ("hypergraph", 1500, 3),
    "rhg-10": ("hypergraph", 2000, 10),
    "imdb-dir-form": ("hypergraph", 1869, 3),
    "imdb-dir-genre": ("hypergraph", 3393, 3),
    "imdb-dir-genres": ("hypergraph", 1554, 6),
    "imdb-wri-form": ("hypergraph", 374, 4),
    "imdb-wri-genre": ("hypergraph", 1172, 6),
    "steam-player": ("hypergraph", 2048, 2),
    "twitter-friend": ("hypergraph", 1310, 2),
}


def sizes(split):
    return tuple(map(len, split.parts().values()))


def test_only_modelnet_is_untried():
    untried = set(CATALOGUE) - set(EXPECTED) - set(ON_OTHER_LEVELS)
    assert untried == {"modelnet40", "mathoverflow"}  # that has its own


@needs_mirror
@pytest.mark.usefixtures("home")
@pytest.mark.parametrize("name", ON_OTHER_LEVELS)
def test_the_datasets_of_other_levels_have_their_published_sizes(name, monkeypatch):
    monkeypatch.setenv("HGZOO_MIRROR", MIRROR)
    data = hgzoo.load_dataset(name)
    assert (data.level, len(data.labels), data.statistics()["classes"]) == ON_OTHER_LEVELS[name]
    split = data.split()
    if data.level == "membership":
        threads = data.hypergraph.members.rows.numpy()
        assert not set(threads[split.train]) & set(threads[split.test])
        alone = (data.hypergraph.hyperedge_sizes.numpy() == 1)[threads]
        assert (data.labels[alone] == "asker").mean() > 0.9
    else:
        assert not set(data.blocks(split.train)) & set(data.blocks(split.test))


@needs_mirror
@pytest.mark.usefixtures("home")
def test_mathoverflow_has_named_tags(monkeypatch):
    monkeypatch.setenv("HGZOO_MIRROR", MIRROR)
    data = hgzoo.load_dataset("mathoverflow")
    statistics = data.statistics()
    assert [statistics[key] for key in ("nodes", "hyperedges", "classes")] == [73851, 5446, 1441]
    assert (data.task, sizes(data.split())) == ("multi-label", (7385, 0, 66466))
    assert "ag.algebraic-geometry" in data.labels[1]


@needs_mirror
@pytest.mark.usefixtures("home")
@pytest.mark.parametrize("name", EXPECTED)
def test_statistics_and_splits(name, monkeypatch):
    monkeypatch.setenv("HGZOO_MIRROR", MIRROR)
    data, (statistics, default, published) = hgzoo.load_dataset(name), EXPECTED[name]
    assert tuple(data.statistics().values()) == statistics
    assert sizes(data.split()) == default
    assert data.labels_of(data.split().train).min() == 0
    if published:
        assert sizes(data.split("published")) == published
    else:
        with pytest.raises(hgzoo.InputError, match=f"{name} has no published splits"):
            data.split("published")
