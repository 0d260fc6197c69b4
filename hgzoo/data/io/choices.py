"""The choices of some options for reading files, which ``--help`` lists without loading pandas."""

FORMS = (
    *("memberships", "member-lists", "rows", "named-rows", "hyperedge-node", "node-hyperedge"),
    *("incidence", "hmetis", "matrix-market", "gmt", "simplices", "json"),
)
LEVEL_NAMES = ("node", "hyperedge", "membership", "hypergraph")
LIFTS = ("cliques", "neighbourhoods")
DATE_ORDERS = ("dmy", "mdy")
