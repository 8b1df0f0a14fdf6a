"""Trees, pools and communities."""

import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.data.files import (
    ABUNDANCE,
    TRAITS,
    TREE,
    by_line,
    dropped,
    frame,
    long,
    pools,
    turned,
    upload,
    workbook,
)
from traitlab.data.newick import TreeFile
from traitlab.data.pool_files import read_communities, read_pool
from traitlab.data.report import ChoiceNeeded
from traitlab.errors import InputError

NEXUS = """#NEXUS
[written by a program; on Monday]
BEGIN TAXA; DIMENSIONS NTAX=4; TAXLABELS Poa_alpina 'Carex nigra' Silène_acaulis Geum_rivale; END;
Begin trees;
  {}
  tree STATE_0 [&lnP=-1.5] = [&R] ((1[&rate={{1,2}}]:1,2:1)[&posterior=1]:2,(3:2,4:2):1);
  TREE * 'second (try)' = ((1:5,2:5):1,(3:2,4:2):4);
End;
"""
TRANSLATE = "Translate 1 Poa_alpina, 2 'Carex nigra',\n 3 Silène_acaulis, 4 Geum_rivale\n;"


def tip_lengths(tree):
    return dict(zip(tree.labels, tree.length.tolist(), strict=False))


@pytest.mark.parametrize(
    "text",
    [
        TREE.rstrip(";"),
        TREE.replace("_", " "),
        TREE.replace("Poa_alpina", "'Poa alpina'").replace("Geum_rivale", '"Geum rivale"'),
        "[a; comment's (text)] [&R] " + TREE.replace(":1", "[&&NHX:S=x,y]:1"),
        TREE.replace("):2", ")100:2").replace("):1", ")0.9/95:1").replace(");", ")'the root':0.0;"),
        TREE.replace(":1", ":1.0e+00").replace(":2", ":20E-1"),
        TREE.replace(",", ",\r\n  ").replace(":", " : ").encode("cp1252"),
        TREE.encode("utf-16"),
        NEXUS.format(TRANSLATE),
        NEXUS.format(""),
        TREE + "\n" + TREE.replace(":1", ":7"),
    ],
)
def test_forms_of_one_tree(text):
    tree = pools(text).pools["height"].tree
    assert tip_lengths(tree) == dict(zip(frame(TRAITS).index, [1, 1, 2, 2], strict=True))
    assert tree.depth[:4].tolist() == [3] * 4


def test_another_of_several_trees():
    (assumption,) = [one for one in pools(NEXUS.format("")).report.assumptions if one.choice == "tree_number"]
    assert assumption.alternatives == (1, 2)
    assert pools(NEXUS.format(""), tree_number=2).pools["height"].tree.depth[0] == 6


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("((a,b),c);", "no branch lengths"),
        ("((a:1,b):1,c:2);", "branch to 'b' has no length"),
        ("((a:1,b:1):-1,c:2);", "clade that holds 'a' has length -1"),
        ("((a:1,b:1):1,c:2", "cut short"),
        ("(a:1,b:1)\n(a:1,b:1);", "End each tree with a semicolon"),
        ("(a:1,a:1);", "more than one tip named 'a'"),
        ("(a:1,:1);", "no name"),
        ("(a:one,b:1);", "not valid Newick"),
        ("species,height", "holds no tree"),
    ],
)
def test_bad_trees_are_refused_with_the_cause(text, message):
    with pytest.raises(InputError, match=f"tree.nwk.*{message}"):
        pools(text)


def test_a_rounding_error_below_zero_is_zero():
    assert TreeFile("((a:1,b:1):-1e-12,c:1);", "t").tree().length[3] == 0


def test_a_deep_ladder_reads_in_a_thread_with_a_small_stack():
    ladder = "(" * 3000 + "t0:1" + "".join(f",t{n}:{n}):1" for n in range(1, 3001)) + ";"
    limit, stack = sys.getrecursionlimit(), threading.stack_size(512 * 1024)
    try:
        with ThreadPoolExecutor(2) as threads:
            trees = list(threads.map(lambda _: TreeFile(ladder, "ladder").tree(), range(2)))
    finally:
        threading.stack_size(stack)
    assert [set(tree.depth[:3001]) for tree in trees] == [{3000}, {3000}]
    assert sys.getrecursionlimit() == limit


@given(
    st.data(), st.lists(st.text("ab_'();:,[]\"= é", min_size=1).map("x{}x".format), min_size=2, unique=True)
)
def test_any_labels_and_lengths_survive(data, labels):
    lengths = {label: data.draw(st.floats(0, 1e9)) for label in labels}
    clades = ["'{}':{!r}".format(label.replace("'", "''"), length) for label, length in lengths.items()]
    while len(clades) > 1:
        start = data.draw(st.integers(0, len(clades) - 2))
        clades[start : start + 3] = [f"({','.join(clades[start : start + 3])}):1"]
    assert tip_lengths(TreeFile(clades[0] + ";", "t").tree()) == lengths


@given(st.integers(0, 300), st.integers(0, 9), st.text("(),:;'[]\" a1=", max_size=3))
def test_a_damaged_tree_is_read_or_refused_but_never_crashes(start, cut, patch):
    for text in (TREE, NEXUS.format(TRANSLATE)):
        at = len(text) - start % len(text)
        try:
            tree = TreeFile(text[:at] + patch + text[at + cut :], "t").tree()
        except InputError:
            continue
        assert np.isfinite(tree.depth).all()


def test_species_missing_from_the_tree_or_the_traits():
    tree = TREE.replace("Geum_rivale", "Geum_rivalis")
    result = pools(tree, TRAITS.replace("1.5", "NA"), ABUNDANCE)
    assert (
        list(result.pools["height"].species) == list(result.communities) == ["Poa alpina", "Silène acaulis"]
    )
    assert dropped(result.report)["Geum_rivalis"].nearest == {"Geum_rivalis": "Geum rivale"}
    shares = {group.names: group.share for group in result.report.dropped if group.table == "communities"}
    assert shares == {("Geum rivale",): 10 / 29, ("Carex nigra",): 8 / 29, ("south", "west"): 0}


def test_one_trait_of_several_with_or_without_a_tree():
    traits = upload(
        "traits.csv", by_line(TRAITS, lambda cells, row: [*cells, ["mass", "0", "2", "", "4"][row]])
    )
    with pytest.raises(ChoiceNeeded, match="trait='height' or trait='mass'"):
        read_pool(None, traits)
    with pytest.raises(InputError, match="holds labels"):
        read_pool(None, traits, trait="form")
    pool = read_pool(None, traits, trait="height", log=True)
    assert (pool.tree, pool.trait["Geum rivale"]) == (None, np.log(12))
    assert {name: pool.tree.n_tips for name, pool in pools(traits=traits).pools.items()} == {
        "height": 4,
        "mass": 3,
    }


def test_a_key_translates_tip_labels():
    key = "tip,species\n" + "".join(f"t{n},{name}\n" for n, name in enumerate(frame(TRAITS).index))
    result = pools("((t3:1,t2:1):2,(t1:2,t0:2):1);", key=key, communities=ABUNDANCE)
    assert tip_lengths(result.pools["height"].tree)["Geum rivale"] == 1
    assert result.communities.to_dict() == frame(ABUNDANCE).to_dict()


def with_site(name, cells):
    return turned(ABUNDANCE + f"{name},{cells}")


@pytest.mark.parametrize("tree", [TREE, None])
@pytest.mark.parametrize(
    "communities",
    [
        ABUNDANCE,
        turned(ABUNDANCE),
        long(ABUNDANCE),
        long(ABUNDANCE).replace("site", "where"),
        with_site("All_islands", "1,1,1,1"),
        with_site("Archipelago", "1,1,1,1"),
        with_site("TOTAL", "6,8,5,10"),
        with_site("together", "6,8,5,10"),
        with_site("family", "Poaceae,Cyperaceae,Rosaceae,Rosaceae"),
        with_site("native", "y,n,y,y"),
        ABUNDANCE + "Source:,field notes,,,",
    ],
)
def test_forms_of_communities(communities, tree):
    assert pools(tree, communities=communities).communities.to_dict() == frame(ABUNDANCE).to_dict()


def test_a_site_that_looks_like_the_pool_can_be_kept():
    assert (
        "All Saints"
        in pools(communities=with_site("All Saints", "1,1,1,1"), keep="All Saints").communities.index
    )


def test_a_site_whose_only_cell_is_a_slip_is_not_taken_for_a_note():
    with pytest.raises(InputError, match=re.escape("row 2, column 2 ('Poa alpina') holds 'about 3'")):
        pools(communities=ABUNDANCE.replace("3,0,1,0", "about 3,,,"))


def test_sites_under_unfamiliar_or_misleading_headers():
    numbered = by_line(ABUNDANCE, lambda cells, row: [str(10 + row) if row else "Aufnahme", *cells[1:]])
    assert list(pools(communities=numbered).communities.index) == ["11", "12", "13", "14", "15"]
    assert pools(communities=turned(ABUNDANCE).replace("north", "Island")).communities.index[0] == "Island"


def test_traits_without_a_header_or_a_tree_keep_their_first_row():
    assert pools(None, TRAITS.split("\n", 1)[1]).pools["column 2"].trait["Poa alpina"] == 0.25


def test_a_plain_list_of_species_is_one_community():
    pool = pools().pools["height"]
    for text in ("species\nPoa alpina\nGeum rivale\n", "Poa_alpina\nGeum_rivale"):
        assert read_communities(upload("list.txt", text), pool).to_numpy().tolist() == [[1, 0, 0, 1]]


def test_traits_and_communities_in_one_workbook():
    book = workbook({"Sheet1": turned(ABUNDANCE), "Sheet2": TRAITS})
    assert pools(TREE, book, book, trait="height").communities.to_dict() == frame(ABUNDANCE).to_dict()


def test_a_trait_that_is_no_name_is_refused():
    with pytest.raises(InputError, match="trait must be a name"):
        read_pool(None, upload("traits.csv", TRAITS), trait=object())
