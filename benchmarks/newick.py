"""Writing a tree, for the peers and the command line to read."""

from traitlab.data.tree import Tree


def newick(tree: Tree) -> str:
    children: list[list[str]] = [[] for _ in tree.parent]
    for node, parent in enumerate(tree.parent[:-1]):
        clade = tree.labels[node] if node < tree.n_tips else f"({','.join(children[node])})"
        children[parent].append(f"{clade}:{tree.length[node]}")
    return f"({','.join(children[-1])});\n"
